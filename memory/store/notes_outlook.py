"""What is still to come of a channel's notes, judged from a sample, so that a long history is no slower."""

from dataclasses import dataclass

from memory.store import episodes, files, stretches, summary
from memory.store.database import Database

SAMPLED_MESSAGES, SAMPLED_EPISODES = 20_000, 500
_BYTES = "length(CAST(text AS BLOB))"


@dataclass(frozen=True)
class NotesOutlook:
    episodes: int  # that are queued or still open
    text_bytes: int  # of those
    images: int
    summary_due: bool
    failed: bool  # notes or the summary were given up


def outlook(db: Database) -> NotesOutlook:
    backlog, last = episodes.backlog(db), summary.get(db)
    unqueued, size = _unqueued(db)
    return NotesOutlook(
        episodes=backlog.episodes + unqueued,
        text_bytes=round(size + backlog.episodes * _mean_queued_bytes(db)),
        images=files.count_undescribed(db),
        summary_due=last.due,
        failed=bool(backlog.failed) or (last.outdated and not last.due),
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
