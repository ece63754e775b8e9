"""Finding people's names in text. A roster is a JSON object of names by id, which can key a cache."""

import json
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from memory.language import terms

_OPENING = re.compile(r"(?:@([^\s:,：，]+)[\s:,：，]+|([^\s:,：，]+)[:,：，]\s*)(?=\S)")


def named_in(roster: str, text: str) -> dict[str, str]:
    """The ids of the people whom a text names, in its order, each with the name as it was matched."""
    plain = _unaccented(text)
    lowered = plain.lower()
    found: dict[str, tuple[int, int, str, str]] = {}
    for word, form, author in _every_form(roster):
        if word in lowered and author not in found and (at := _pattern(form).search(plain)):
            found[author] = at.start(), -len(form), author, word
    hits = sorted(found.values())
    # "Mei Lin" does not also name Mei Chen.
    longest = {start: length for start, length, _, _ in reversed(hits)}
    return {author: word for start, length, author, word in hits if length == longest[start]}


def unaddressed(names: Iterable[str], texts: list[str]) -> list[str]:
    """The texts without an opening "Mei:" or "@Mei".

    Ranking has its own signal for who is addressed, and a name only blurs a vector.
    """
    known = {"lore", *map(first_name, names)}
    openings = (_OPENING.match(text) for text in texts)
    return [
        text[found.end() :] if found and terms.fold(found[1] or found[2]) in known else text
        for text, found in zip(texts, openings, strict=True)
    ]


@lru_cache(maxsize=4096)
def first_name(name: str) -> str:
    return terms.fold(name).strip().partition(" ")[0]


@lru_cache(maxsize=32)
def _every_form(roster: str) -> list[tuple[str, str, str]]:
    return [
        (form.lower(), form, author) for author, name in json.loads(roster).items() for form in _forms(name)
    ]


@lru_cache(maxsize=4096)
def _forms(name: str) -> tuple[str, ...]:
    """The whole name, the first and the last. Those that are likely to be words too keep their capital."""
    whole = _unaccented(name).lower().split()
    forms = [" ".join(whole), *whole[:1], *(last.title() for last in whole[1:][-1:])]
    return tuple(form.title() if form in terms.STOP_WORDS else form for form in forms if len(form) > 1)


def _pattern(form: str) -> re.Pattern[str]:
    """Match a name, but not in "the bill", "in May", or the "Will" that begins a question."""
    cased = f"(?i:{re.escape(form)})" if form == form.lower() else f"(?<!^){re.escape(form)}"
    not_a_month = r"(?<!\b[Ii]n )" if form.lower() in ("april", "may", "june", "august") else ""
    return re.compile(rf"(?<![A-Za-z0-9])(?<!\b[Tt]he ){not_a_month}{cased}(?![A-Za-z0-9])")


def _unaccented(text: str) -> str:
    return unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text)))
