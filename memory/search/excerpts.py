"""The matching part of a long paste."""

import re
from collections.abc import Sequence

from memory.language import terms
from memory.store.talk.passages import Kind, Passage

# In letters and digits. People seldom type so much, and a part needs enough around it to be understood.
LONG, EXCERPT = 600, 320
LEAD_IN = 80  # before the first term
STEM = 5  # so many first letters of a word stand for all its forms

_WORD = re.compile(r"[^\W_]+")


def excerpt(passage: Passage, wanted: Sequence[str]) -> Passage:
    """A long message, cut to the stretch with the most terms. With none, any part may be what matched."""
    if len(passage.text) <= LONG or passage.kind is not Kind.MESSAGE:
        return passage
    words = list(_WORD.finditer(passage.text))
    if sum(len(word[0]) for word in words) <= LONG:
        return passage
    stems = {_stem(word) for term in wanted for word in _WORD.findall(term)}
    held = [stems & {_stem(word[0])} for word in words]
    stretches = [_stretch(words, place) for place, found in enumerate(held) if found]
    if not stretches:
        return passage
    first, last = max(stretches, key=lambda ends: len(set().union(*held[ends[0] : ends[1] + 1])))
    last_term = max(place for place in range(first, last + 1) if held[place])
    last = max(last, _stretch(words, last_term)[1])  # what is said of a term tends to follow it
    start = words[first].start() if first else 0
    end = words[last].end() if last < len(words) - 1 else len(passage.text)
    cut = f"{'…' * (start > 0)}{passage.text[start:end]}{'…' * (end < len(passage.text))}"
    return passage._replace(text=cut)


def _stem(word: str) -> str:
    return terms.fold(word)[:STEM]


def _stretch(words: list[re.Match[str]], place: int) -> tuple[int, int]:
    """The first and last word of an excerpt that begins shortly before a word."""
    first = last = place
    letters = len(words[place][0])
    while letters < EXCERPT:
        backwards = first > 0 and (letters < LEAD_IN or last == len(words) - 1)
        first, last = (first - 1, last) if backwards else (first, last + 1)
        letters += len(words[first if backwards else last][0])
    return first, last
