"""From a question to what is searched for."""

from memory.channel_set import ChannelSet
from memory.search.query import MAX_QUERY_CHARS, Query
from memory.search.question import Question
from memory.store.talk import passages

MAX_SEARCHES = 3
CONTEXT_CHARS = 200  # enough to name the subject; more would drown the question


def query_for(channels: ChannelSet, question: Question) -> Query:
    """A reply is searched with the message that it replies to."""
    text = channels.without_names(question.text[:MAX_QUERY_CHARS])
    answered = passages.of_message(channels.here.db, question.reply_to or "") if channels.here else []
    context = answered[0].text[:CONTEXT_CHARS] if answered else ""
    without = own_passages(channels, question)
    reworded = (channels.without_names(one[:MAX_QUERY_CHARS]).strip() for one in question.searches)
    searches = tuple(one for one in dict.fromkeys(reworded) if one and one != text)[:MAX_SEARCHES]
    return Query(text, question.asker.id, context, without, searches, question.people, question.period)


def own_passages(channels: ChannelSet, question: Question) -> tuple[int, ...]:
    """The ids of the question's own words, which no search is to find."""
    own = passages.of_message(channels.here.db, question.message or "") if channels.here else []
    return tuple(passage.id for passage in own if not passage.file_name)
