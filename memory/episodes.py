"""Episodes: stretches of talk that have ended. Their rows are also the durable queue of note-taking."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from sqlite3 import Row

from memory.database import LISTED, Database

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
    text_bytes: int  # in the waiting ones


def close_finished(db: Database, now: datetime, *, everything: bool = False) -> None:
    """Queue the talk that has gone quiet or grown long, or with `everything` all that has no notes."""
    with db.transaction():
        threads: dict[str | None, list[Row]] = defaultdict(list)
        query = "SELECT seq, time, thread FROM messages WHERE NOT noted AND NOT hidden"
        for row in db.rows(f"{query} ORDER BY time, seq"):
            threads[row["thread"]].append(row)
        for thread, rows in threads.items():
            for stretch in _stretches(rows):
                quiet = stretch[-1]["time"] <= (now - QUIET).timestamp()
                if everything or quiet or len(stretch) == MAX_MESSAGES:
                    _queue(db, stretch, thread)


def claim(db: Database, now: datetime) -> int | None:
    """The newest episode that is due. Claiming counts as an attempt, so a crash cannot loop."""
    due = f"SELECT number FROM episodes WHERE {_WAITING} AND due <= ?2 ORDER BY last DESC LIMIT 1"
    if not db.value(due, None, now):  # saves a write while there is nothing to do
        return None
    update = f"UPDATE episodes SET attempts = attempts + 1, due = ?1 WHERE number = ({due}) RETURNING number"
    number: int | None = db.value(update, now + LEASE, now)
    return number


def release(db: Database, episode: int) -> None:
    """Undo a claim, when the model could not be reached at all."""
    db.run("UPDATE episodes SET attempts = attempts - 1, due = 0 WHERE number = ?", episode)


def finish(db: Database, episode: int) -> bool:
    """False if it was erased in the meantime, or finished by another process."""
    return bool(db.value("UPDATE episodes SET done = 1 WHERE number = ? AND NOT done RETURNING 1", episode))


def retry_now(db: Database) -> None:
    """Give each unfinished episode at least one more attempt, at once."""
    db.run("UPDATE episodes SET attempts = min(attempts, ?), due = 0 WHERE NOT done", MAX_ATTEMPTS - 1)


def backlog(db: Database) -> Backlog:
    waiting, failed = db.rows(
        f"SELECT total({_WAITING}), total(NOT done AND NOT ({_WAITING})) FROM episodes"
    )[0]
    size = db.value(
        "SELECT total(length(CAST(text AS BLOB))) FROM messages WHERE seq IN "
        "(SELECT message FROM inputs WHERE episode IN (SELECT number FROM episodes WHERE NOT done))"
    )
    return Backlog(int(waiting), int(failed), int(size))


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


def _queue(db: Database, stretch: list[Row], thread: str | None) -> None:
    seqs = [row["seq"] for row in stretch]
    first, last = stretch[0]["time"], stretch[-1]["time"]
    episode = db.value("INSERT INTO episodes (first, last) VALUES (?, ?) RETURNING number", first, last)
    db.run("INSERT INTO inputs SELECT ?, value, 1 FROM json_each(?)", episode, seqs)
    db.run(
        "INSERT OR IGNORE INTO inputs SELECT ?, seq, 0 FROM messages WHERE id = ? "
        "AND NOT hidden AND author NOT IN (SELECT id FROM people WHERE role = 'lore')",
        episode,
        thread,
    )
    db.run(f"UPDATE messages SET noted = 1 WHERE seq {LISTED}", seqs)
