"""From a question to what is searched for."""

import re

from memory.channel_set import ChannelSet
from memory.language import terms
from memory.prompting.recent import Recent
from memory.search.query import MAX_QUERY_CHARS, Query
from memory.search.question import Question
from memory.store.talk import passages

MAX_SEARCHES = 3
# Enough to name the subject. More of the talk before would drown the question.
CONTEXT_TURNS, CONTEXT_CHARS = 3, 200
# A question with more words than this stands alone, even with an "it" or a "that" in it.
FOLLOW_UP_WORDS = 5

_REFERS_BACK = re.compile(
    r"^\W*(?:and|but|so|what about|how about)\b|\b(?:it|its|that|this|those|these|they|them|he|she|him|her)\b"
    r"|^那|[这那][个些件边里事]|[它他她]|呢[?？]?$",
    re.IGNORECASE,
)


def query_for(channels: ChannelSet, question: Question, talk: Recent | None = None) -> Query:
    """The query for a question.

    A follow-up, such as "And who owns that?", is searched with the turns before it.
    """
    text, context = channels.without_names(question.text[:MAX_QUERY_CHARS]), ""
    if question.earlier and _is_follow_up(text, ongoing=True):
        context = " ".join(turn[:CONTEXT_CHARS] for pair in question.earlier[-2:] for turn in pair)
    elif talk and (question.reply_to or _is_follow_up(text, ongoing=talk.ongoing)):
        before = dict.fromkeys([*talk.anchors, *(turn[0] for turn in talk.turns[:CONTEXT_TURNS])])
        context = " ".join(passage.text[:CONTEXT_CHARS] for passage in before)
    without = own_passages(channels, question)
    reworded = (channels.without_names(one[:MAX_QUERY_CHARS]).strip() for one in question.searches)
    searches = tuple(one for one in dict.fromkeys(reworded) if one and one != text)[:MAX_SEARCHES]
    return Query(text, question.asker.id, context, without, searches, question.people, question.period)


def own_passages(channels: ChannelSet, question: Question) -> tuple[int, ...]:
    """The ids of the question's own words, which no search is to find."""
    own = passages.of_message(channels.here.db, question.message or "") if channels.here else []
    return tuple(passage.id for passage in own if not passage.file_name)


def _is_follow_up(text: str, *, ongoing: bool) -> bool:
    """Whether the text says too little to stand alone, or points back while the talk is still going on."""
    words = len(terms.query_terms(text)) / (2 if terms.CJK_RUN.search(text) else 1)
    refers_back = bool(_REFERS_BACK.search(text))
    if ongoing:
        return words <= 1 or (refers_back and words <= FOLLOW_UP_WORDS)
    return refers_back and words <= 1
