"""From a question to what is searched for."""

from memory.channel_set import ChannelSet
from memory.search.query import MAX_QUERY_CHARS, Query
from memory.search.question import Question
from memory.store.talk import passages

MAX_SEARCHES = 3


def query_for(channels: ChannelSet, question: Question) -> Query:
    """Where no reading gives searches, the message that a question replies to stands in."""
    text = channels.without_names(question.text[:MAX_QUERY_CHARS])
    answered = passages.of_message(channels.here.db, question.reply_to or "") if channels.here else []
    given = question.searches or [one.text for one in answered[:1]]
    reworded = (channels.without_names(one[:MAX_QUERY_CHARS]).strip() for one in given)
    searches = tuple(one for one in dict.fromkeys(reworded) if one and one != text)[:MAX_SEARCHES]
    without = own_passages(channels, question)
    # In a help channel a name is a signature or a "cc", and the answer is in other people's words.
    return Query(
        text,
        question.asker.id,
        without,
        searches,
        question.people,
        question.period,
        impersonal=question.overheard,
    )


def own_passages(channels: ChannelSet, question: Question) -> tuple[int, ...]:
    """The ids of the question's own words, which no search is to find."""
    own = passages.of_message(channels.here.db, question.message or "") if channels.here else []
    return tuple(passage.id for passage in own if not passage.file_name)
