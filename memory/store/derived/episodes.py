"""Episodes: stretches of talk that have ended. Their rows are also the durable queue of note-taking."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from memory.store import provenance
from memory.store.database import Database, moment
from memory.store.derived import stretches, summary
from memory.store.derived.stretches import MAX_MESSAGES, QUIET, Stretch
from memory.store.marks import CLOCK_SKEW
from memory.store.talk import pictures

MAX_ATTEMPTS = 3
# How long a claim holds, which is also the pause before a retry.
LEASE = timedelta(minutes=10)
CURRENT = timedelta(days=2)  # talk that ended earlier is backlog
# The talk before an episode that is read with it. In a thread it may be of any age.
CONTEXT_MESSAGES, CONTEXT_WITHIN = 6, timedelta(days=3)

_WAITING = f"NOT done AND attempts < {MAX_ATTEMPTS}"
# With the time as ?1, and as ?2 whether the backlog is meant.
_QUEUED = f"{_WAITING} AND (+last < ?1 - {CURRENT.total_seconds()}) = ?2"
# No lease is that long, so a clock that was ahead has set it.
_DUE = f"iif(due > ?1 + {(LEASE + CLOCK_SKEW).total_seconds()}, ?1, due)"
SAMPLED_MESSAGES, SAMPLED_EPISODES = 20_000, 500
_BYTES = "length(CAST(text AS BLOB))"


@dataclass(frozen=True)
class Backlog:
    episodes: int
    failed: int


def close_finished(db: Database, now: datetime, *, everything: bool = False) -> None:
    """Queue the talk that has gone quiet or grown long, or with `everything` all that has no notes."""
    with db.transaction():
        for stretch in stretches.unnoted(db):
            if everything or _quiet_at(stretch, now) <= now or len(stretch) >= MAX_MESSAGES:
                _queue(db, stretch)


def claim(db: Database, now: datetime, *, backlog: bool) -> int | None:
    """Take the newest episode that is due, of current talk or of the backlog, untried ones first.

    That counts as an attempt, so no crash can loop.
    """
    due = f"SELECT number FROM episodes WHERE {_QUEUED} AND {_DUE} <= ?1 ORDER BY due, last DESC LIMIT 1"
    if not db.value(due, now, backlog):  # saves a write while there is nothing to do
        return None
    update = f"UPDATE episodes SET attempts = attempts + 1, due = ?3 WHERE number = ({due}) RETURNING number"
    number: int | None = db.value(update, now, backlog, now + LEASE)
    return number


def release(db: Database, episode: int, now: datetime) -> None:
    """Undo a claim, when the model could not be reached. The others go first, in case this one is why."""
    db.run("UPDATE episodes SET attempts = attempts - 1, due = ? WHERE number = ?", now, episode)


def give_up(db: Database, episode: int) -> None:
    db.run("UPDATE episodes SET attempts = ? WHERE number = ?", MAX_ATTEMPTS, episode)


def is_unwritten(db: Database, episode: int) -> bool:
    return bool(db.value("SELECT 1 FROM episodes WHERE number = ? AND NOT written", episode))


def mark_written(db: Database, episode: int) -> bool:
    """False if the episode was erased in the meantime, or written by another process."""
    update = "UPDATE episodes SET written = 1 WHERE number = ? AND NOT written RETURNING 1"
    return bool(db.value(update, episode))


def finish(db: Database, episode: int) -> None:
    db.run("UPDATE episodes SET done = 1 WHERE number = ?", episode)


def retry_now(db: Database) -> None:
    """Give each unfinished episode at least one more attempt, at once."""
    db.run("UPDATE episodes SET attempts = min(attempts, ?), due = 0 WHERE NOT done", MAX_ATTEMPTS - 1)


def that_saw(db: Database, seqs: list[int]) -> list[int]:
    return db.column("SELECT DISTINCT episode FROM inputs WHERE message IN ?", seqs)


def delete(db: Database, numbers: list[int]) -> None:
    """Delete episodes with their notes and facts. A trigger has their messages taken up again."""
    db.run("DELETE FROM episodes WHERE number IN ?", numbers)


def next_claim(db: Database, now: datetime, *, backlog: bool) -> datetime | None:
    """When the next episode of current talk, or of the backlog, can be claimed."""
    return db.time(f"SELECT min({_DUE}) FROM episodes WHERE {_QUEUED}", now, backlog)


def next_quiet(db: Database, now: datetime) -> datetime | None:
    """When the next open stretch of talk will have gone quiet."""
    return min((_quiet_at(stretch, now) for stretch in stretches.unnoted(db)), default=None)


def newest_notes(db: Database, limit: int) -> dict[int, int]:
    """The passage ids of the newest episodes' notes, each with its episode."""
    query = (
        "SELECT id, number FROM episodes CROSS JOIN passages ON episode = number ORDER BY last DESC LIMIT ?"
    )
    return dict(map(tuple, db.rows(query, limit)))


def start_of_straddling(db: Database, time: datetime, not_before: datetime) -> datetime | None:
    """When the earliest of the episodes began that were going on at a time."""
    query = "SELECT min(first) FROM episodes WHERE first < ?1 AND last >= ?1 AND first >= ?2"
    return db.time(query, time, not_before)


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
    return db.value("SELECT count(*) FROM episodes WHERE NOT done") + len(stretches.unnoted(db)), int(size)


def _quiet_at(stretch: Stretch, now: datetime) -> datetime:
    """Talk that a wrong clock has dated in the future is not waited for."""
    last = moment(stretch[-1].time)
    return now if last > now + CLOCK_SKEW else last + QUIET


def _context(db: Database, stretch: Stretch) -> list[int]:
    """The roots of a stretch's threads, and the talk just before it.

    Only messages, and none of Lore's: they are made from nothing, so an erasure goes no further than this.
    """
    first, visible = stretch[0], "NOT hidden AND role IS NOT 'lore'"
    roots = list({message.thread for message in stretch if message.thread})
    since = 0 if first.thread else first.time - CONTEXT_WITHIN.total_seconds()
    return db.column(f"SELECT seq FROM messages WHERE id IN ? AND {visible}", roots) + db.column(
        "SELECT seq FROM messages WHERE thread IS ?1 AND time BETWEEN ?2 AND ?3 AND (time < ?3 OR seq < ?4) "
        f"AND {visible} ORDER BY time DESC, seq DESC LIMIT ?5",
        *(first.thread, since, first.time, first.seq, CONTEXT_MESSAGES),
    )


def _queue(db: Database, stretch: Stretch) -> None:
    seqs = [message.seq for message in stretch]
    first, last = stretch[0].time, stretch[-1].time
    episode = db.value("INSERT INTO episodes (first, last) VALUES (?, ?) RETURNING number", first, last)
    db.run("INSERT INTO inputs SELECT ?, value, 1 FROM json_each(?)", episode, seqs)
    db.run(
        "INSERT OR IGNORE INTO inputs SELECT ?, value, 0 FROM json_each(?)", episode, _context(db, stretch)
    )
    db.run("UPDATE messages SET noted = 1 WHERE seq IN ?", seqs)
    inputs = db.rows(
        "SELECT seq, revision FROM inputs JOIN messages ON seq = message WHERE episode = ?", episode
    )
    derivation = provenance.record(db, provenance.Seen(frozenset(map(tuple, inputs))))
    db.run("UPDATE episodes SET derivation = ? WHERE number = ?", derivation, episode)


@dataclass(frozen=True)
class NotesOutlook:
    episodes: int  # that are queued or still open
    text_bytes: int  # of those
    images: int
    summary_due: bool
    failed: bool  # notes or the summary were given up


def outlook(db: Database) -> NotesOutlook:
    queued, last = backlog(db), summary.get(db)
    unqueued, size = _unqueued(db)
    return NotesOutlook(
        episodes=queued.episodes + unqueued,
        text_bytes=round(size + queued.episodes * _mean_queued_bytes(db)),
        images=pictures.count_undescribed(db),
        summary_due=last.due,
        failed=bool(queued.failed) or (last.outdated and not last.due),
    )


def _unqueued(db: Database) -> tuple[int, float]:
    """How many episodes the talk that is in none yet will make, and its bytes."""
    sampled, size, count = db.rows(
        f"""
        WITH sample AS (
            SELECT time, thread, {_BYTES} AS size FROM messages WHERE NOT noted AND NOT hidden
            ORDER BY time DESC LIMIT ?1
        ), marked AS (
            SELECT *, coalesce(time - lag(time) OVER (PARTITION BY thread ORDER BY time) >= ?2, 1) AS opens
            FROM sample
        ), numbered AS (SELECT *, sum(opens) OVER (ORDER BY thread, time) AS talk FROM marked)
        SELECT total(said), total(size), total((said + ?3 - 1) / ?3)
        FROM (SELECT count(*) AS said, total(size) AS size FROM numbered GROUP BY talk)
        """,
        *(SAMPLED_MESSAGES, stretches.QUIET.total_seconds(), stretches.MAX_MESSAGES),
    )[0]
    if sampled < SAMPLED_MESSAGES:
        return int(count), size
    scale = db.value("SELECT count(*) FROM messages WHERE NOT noted") / sampled
    return round(count * scale), size * scale


def _mean_queued_bytes(db: Database) -> float:
    query = (
        f"SELECT total({_BYTES}) / max(1, count(DISTINCT episode)) "
        "FROM inputs JOIN messages ON seq = message AND own "
        "WHERE episode IN (SELECT number FROM episodes WHERE NOT done ORDER BY random() LIMIT ?)"
    )
    return float(db.value(query, SAMPLED_EPISODES))
