"""The instructions that an admin has given one channel."""

from dataclasses import dataclass
from datetime import datetime

from memory.store.database import Database, moment


@dataclass(frozen=True)
class Instructions:
    id: str
    derivation: int  # by which the replies that followed them are found
    time: datetime
    text: str


def get(db: Database) -> Instructions | None:
    rows = db.rows("SELECT id, derivation, time, text FROM instructions")
    return next((Instructions(one, number, moment(time), text) for one, number, time, text in rows), None)


def write(db: Database, new: Instructions) -> None:
    db.run("INSERT INTO instructions VALUES (?, ?, ?, ?)", new.id, new.derivation, new.time, new.text)


def delete(db: Database) -> None:
    db.run("DELETE FROM instructions")
