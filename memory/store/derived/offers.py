"""Pins that somebody has offered, and that no admin has yet agreed to. No prompt or search reads them."""

import json
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from memory.records import Author
from memory.store.database import Database, moment

OFFER_LIFE = timedelta(days=7)
RATE_PERIOD = timedelta(hours=1)


@dataclass(frozen=True)
class Offer:
    id: str
    author: Author  # who offers it
    time: datetime
    text: str
    sources: tuple[str, ...] = ()  # the ids of the messages whose words it holds
    corrects: int | None = None  # the number of the fact that it would replace
    answer: int | None = None  # the number of the answer that it corrects
    answered_in: int | None = None  # the number of that answer's channel, if it is another
    sent: bool = False  # to the admins
    cards: dict[str, str] = field(
        default_factory=dict
    )  # the messages that show it, each with whose DM it is in


def write(db: Database, offer: Offer, derivation: int) -> None:
    db.run(
        "INSERT INTO offers "
        "(id, derivation, author, name, time, sources, corrects, answer, answered_in, text) "
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        *(offer.id, derivation, offer.author.id, offer.author.name, offer.time),
        *(list(offer.sources), offer.corrects, offer.answer, offer.answered_in, offer.text),
    )
    db.run("INSERT INTO offer_times VALUES (?, ?)", offer.author.id, offer.time)


def every(db: Database) -> list[Offer]:
    """The oldest first, with any that have lapsed and are not yet deleted."""
    return [
        Offer(
            id=row["id"],
            author=Author(row["author"], row["name"]),
            time=moment(row["time"]),
            text=row["text"],
            sources=tuple(json.loads(row["sources"])),
            corrects=row["corrects"],
            answer=row["answer"],
            answered_in=row["answered_in"],
            sent=bool(row["sent"]),
            cards=json.loads(row["cards"]),
        )
        for row in db.rows("SELECT * FROM offers ORDER BY time")
    ]


def still_open(db: Database, now: datetime) -> dict[str, Offer]:
    return {offer.id: offer for offer in every(db) if now < offer.time + OFFER_LIFE}


def mark_sent(db: Database, offer: str) -> bool:
    """True only the first time."""
    return bool(db.value("UPDATE offers SET sent = 1 WHERE id = ? AND NOT sent RETURNING 1", offer))


def add_card(db: Database, offer: str, message: str, reader: str) -> None:
    """A card that the whole channel sees has an empty `reader`."""
    db.run(
        "UPDATE offers SET cards = json_patch(cards, json_object(?, ?)) WHERE id = ?", message, reader, offer
    )


def made_lately(db: Database, author: str, now: datetime) -> int:
    query = "SELECT count(*) FROM offer_times WHERE author = ? AND time > ?"
    return int(db.value(query, author, now - RATE_PERIOD))


def delete(db: Database, ids: list[str]) -> None:
    db.run("DELETE FROM offers WHERE id IN ?", ids)


def delete_old_times(db: Database, now: datetime) -> None:
    db.run("DELETE FROM offer_times WHERE time <= ?", now - RATE_PERIOD)
