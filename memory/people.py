"""The people of one channel, under their newest names."""

import json
import re
import unicodedata
from collections.abc import Mapping
from datetime import datetime
from functools import lru_cache

from memory import terms
from memory.database import Database
from memory.records import Author

BY_LORE = "author IN (SELECT id FROM people WHERE role = 'lore')"
_OPENING = re.compile(r"(?:@([^\s:,：，]+)[\s:,：，]+|([^\s:,：，]+)[:,：，]\s*)(?=\S)")


def meet(db: Database, author: Author, time: datetime) -> None:
    """A name that is only the id, as when a platform could not look it up, replaces no other."""
    db.run(
        "INSERT INTO people VALUES (?1, ?2, ?3, ?4) "
        "ON CONFLICT DO UPDATE SET name = ?2, role = ?3, named = ?4 WHERE ?4 >= named AND ?5",
        *(author.id, author.name, author.role, time, author.name.casefold() != _bare(author.id)),
    )


def rename(db: Database, author: Author, time: datetime) -> None:
    db.run(
        "UPDATE people SET name = ?1, named = ?2 WHERE id = ?3 AND name != ?1", author.name, time, author.id
    )


def names(db: Database) -> Mapping[str, str]:
    """By id, in the order they were met, without Lore."""
    known: Mapping[str, str] = json.loads(roster(db))
    return known


def roster(db: Database) -> str:
    """The names as one text, which is quick to read and can key a cache."""
    return str(db.value("SELECT json_group_object(id, name) FROM people WHERE role != 'lore'"))


def called(db: Database, name: str) -> list[str]:
    """The ids of those whom an id, with or without its platform, or a whole name stands for."""
    known, bare = names(db), name.removeprefix("@").casefold()
    if name in known:
        return [name]
    return [author for author, their in known.items() if bare in (their.casefold(), _bare(author))]


def named_in(db: Database, text: str) -> dict[str, str]:
    """Those whom a text names, in its order, each with the words that did."""
    plain = _unaccented(text)
    lowered = plain.lower()
    found: dict[str, tuple[int, int, str, str]] = {}
    for word, form, author in _every_form(roster(db)):
        if word in lowered and author not in found and (at := _pattern(form).search(plain)):
            found[author] = at.start(), -len(form), author, word
    hits = sorted(found.values())
    # "Mei Lin" does not also name Mei Chen.
    longest = {start: length for start, length, _, _ in reversed(hits)}
    return {author: word for start, length, author, word in hits if length == longest[start]}


def unaddressed(db: Database, texts: list[str]) -> list[str]:
    """Without an opening "Mei:" or "@Mei". Ranking knows who is addressed, and a name only blurs a vector."""
    known = {"lore", *map(first_name, names(db).values())}
    openings = (_OPENING.match(text) for text in texts)
    return [
        text[found.end() :] if found and terms.fold(found[1] or found[2]) in known else text
        for text, found in zip(texts, openings, strict=True)
    ]


@lru_cache(maxsize=4096)
def first_name(name: str) -> str:
    return terms.fold(name).strip().partition(" ")[0]


def forget_the_silent(db: Database) -> None:
    db.run(
        "DELETE FROM people WHERE NOT EXISTS (SELECT 1 FROM messages WHERE author = people.id) "
        "AND NOT EXISTS (SELECT 1 FROM facts WHERE author = people.id)"
    )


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
    """Nobody is meant by "the bill", by "in May", or by the "Will" that begins a question."""
    cased = f"(?i:{re.escape(form)})" if form == form.lower() else f"(?<!^){re.escape(form)}"
    not_a_month = r"(?<!\b[Ii]n )" if form.lower() in ("april", "may", "june", "august") else ""
    return re.compile(rf"(?<![A-Za-z0-9])(?<!\b[Tt]he ){not_a_month}{cased}(?![A-Za-z0-9])")


def _unaccented(text: str) -> str:
    return unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text)))


def _bare(author: str) -> str:
    return author.partition(":")[2].casefold()
