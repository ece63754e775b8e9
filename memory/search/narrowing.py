"""A query from the arguments that a model or another program gives: words, a phrase, a person and a time."""

import re

from memory.channel_set import ChannelSet
from memory.errors import LoreError
from memory.language.periods import periods_meant
from memory.search import across
from memory.search.matching import MAX_QUERY_CHARS, Query

_PHRASE = re.compile(r'["“「]([^"”」]*\w[^"”」]*)["”」]')


def narrowed_query(channels: ChannelSet, text: str, person: str, when: str) -> Query:
    """Words in double quotes are an exact phrase. Raises `LoreError` with what to give instead."""
    text, person, when = (one[:MAX_QUERY_CHARS].strip() for one in (text, person, when))
    if not (text or person or when):
        raise LoreError("Call search with a query, a person or a time.")
    authors = across.people_called(channels, person) if person else []
    if person and not authors:
        raise LoreError("Nobody of that name has written here.")
    periods = periods_meant(when, channels.clock())
    if when and not periods:
        raise LoreError('Give the time like "2024", "2024-02", "2024-03-14" or "2024-03 to 2024-06".')
    if phrase := _PHRASE.search(text):
        text = f"{text[: phrase.start()]} {text[phrase.end() :]}".strip()
    return Query(text, only_by=tuple(authors), only_in=tuple(periods), phrase=phrase[1] if phrase else "")
