"""Episodes: stretches of talk that have ended. Their rows are also the durable queue of note-taking."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from sqlite3 import Row

from memory.store import provenance
from memory.store.database import Database, moment

QUIET = timedelta(minutes=30)
MAX_MESSAGES = 60
MAX_ATTEMPTS = 3
# How long a claim holds, which is also the pause before a retry.
LEASE = timedelta(minutes=10)

_WAITING = f"NOT done AND attempts < {MAX_ATTEMPTS}"


@dataclass(frozen=True)
class Backlog:
    episodes: int
    failed: int


def close_finished(db: Database, now: datetime, *, everything: bool = False) -> None:
    """Queue the talk that has gone quiet or grown long, or with `everything` all that has no notes."""
    with db.transaction():
        for stretch in _unnoted(db):
            quiet = stretch[-1]["time"] <= (now - QUIET).timestamp()
            if everything or quiet or len(stretch) == MAX_MESSAGES:
                _queue(db, stretch)


def claim(db: Database, now: datetime) -> int | None:
    """Take the newest episode that is due, untried ones first.

    That counts as an attempt, so no crash can loop.
    """
    due = f"SELECT number FROM episodes WHERE {_WAITING} AND due <= ?2 ORDER BY due, last DESC LIMIT 1"
    if not db.value(due, None, now):  # saves a write while there is nothing to do
        return None
    update = f"UPDATE episodes SET attempts = attempts + 1, due = ?1 WHERE number = ({due}) RETURNING number"
    number: int | None = db.value(update, now + LEASE, now)
    return number


def release(db: Database, episode: int, now: datetime) -> None:
    """Undo a claim, when the model could not be reached. The others go first, in case this one is why."""
    db.run("UPDATE episodes SET attempts = attempts - 1, due = ? WHERE number = ?", now, episode)


def give_up(db: Database, episode: int) -> None:
    db.run("UPDATE episodes SET attempts = ? WHERE number = ?", MAX_ATTEMPTS, episode)


def exists(db: Database, episode: int) -> bool:
    return bool(db.value("SELECT 1 FROM episodes WHERE number = ?", episode))


def finish(db: Database, episode: int) -> bool:
    """Mark an episode as done. False if it was erased in the meantime, or finished by another process."""
    return bool(db.value("UPDATE episodes SET done = 1 WHERE number = ? AND NOT done RETURNING 1", episode))


def retry_now(db: Database) -> None:
    """Give each unfinished episode at least one more attempt, at once."""
    db.run("UPDATE episodes SET attempts = min(attempts, ?), due = 0 WHERE NOT done", MAX_ATTEMPTS - 1)


def that_saw(db: Database, seqs: list[int]) -> list[int]:
    return db.column("SELECT DISTINCT episode FROM inputs WHERE message IN ?", seqs)


def delete(db: Database, numbers: list[int]) -> None:
    """Delete episodes with their notes and facts. A trigger has their messages taken up again."""
    db.run("DELETE FROM episodes WHERE number IN ?", numbers)


def next_due(db: Database) -> datetime | None:
    """When the next episode can be claimed, or the next open one will have gone quiet."""
    times = [stretch[-1]["time"] + QUIET.total_seconds() for stretch in _unnoted(db)]
    times += db.column(f"SELECT due FROM episodes WHERE {_WAITING} ORDER BY due LIMIT 1")
    return moment(min(times)) if times else None


def start_of_straddling(db: Database, time: datetime, not_before: datetime) -> datetime | None:
    """When the earliest of the episodes began that were going on at a time."""
    query = "SELECT min(first) FROM episodes WHERE first < ?1 AND last >= ?1 AND first >= ?2"
    return moment(first) if (first := db.value(query, time, not_before)) else None


def backlog(db: Database) -> Backlog:
    waiting, failed = db.rows(
        f"SELECT total({_WAITING}), total(NOT done AND NOT ({_WAITING})) FROM episodes"
    )[0]
    return Backlog(int(waiting), int(failed))


def without_notes(db: Database) -> tuple[int, int]:
    """How many episodes lack notes, be they queued, failed or still open, and the bytes of their text."""
    size = db.value(
        "SELECT total(length(CAST(text AS BLOB))) FROM messages WHERE NOT hidden AND (NOT noted OR seq IN "
        "(SELECT message FROM inputs WHERE episode IN (SELECT number FROM episodes WHERE NOT done)))"
    )
    return db.value("SELECT count(*) FROM episodes WHERE NOT done") + len(_unnoted(db)), int(size)


def _unnoted(db: Database) -> list[list[Row]]:
    threads: dict[str | None, list[Row]] = defaultdict(list)
    query = "SELECT seq, time, thread FROM messages WHERE NOT noted AND NOT hidden ORDER BY time, seq"
    for row in db.rows(query):
        threads[row["thread"]].append(row)
    return [stretch for rows in threads.values() for stretch in _stretches(rows)]


def _stretches(rows: list[Row]) -> Iterator[list[Row]]:
    stretch: list[Row] = []
    for row in rows:
        if stretch and (
            len(stretch) == MAX_MESSAGES or row["time"] - stretch[-1]["time"] >= QUIET.total_seconds()
        ):
            yield stretch
            stretch = []
        stretch.append(row)
    yield stretch


def _queue(db: Database, stretch: list[Row]) -> None:
    seqs = [row["seq"] for row in stretch]
    first, last = stretch[0]["time"], stretch[-1]["time"]
    episode = db.value("INSERT INTO episodes (first, last) VALUES (?, ?) RETURNING number", first, last)
    db.run("INSERT INTO inputs SELECT ?, value, 1 FROM json_each(?)", episode, seqs)
    db.run(
        "INSERT OR IGNORE INTO inputs SELECT ?, seq, 0 FROM messages WHERE id = ? "
        "AND NOT hidden AND role IS NOT 'lore'",
        episode,
        stretch[0]["thread"],
    )
    db.run("UPDATE messages SET noted = 1 WHERE seq IN ?", seqs)
    inputs = db.rows(
        "SELECT seq, revision FROM inputs JOIN messages ON seq = message WHERE episode = ?", episode
    )
    derivation = provenance.record(db, provenance.Seen(frozenset(map(tuple, inputs))))
    db.run("UPDATE episodes SET derivation = ? WHERE number = ?", derivation, episode)
