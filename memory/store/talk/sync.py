"""How far a channel has been compared with its platform's history, and what there is to compare.

`synced_until` is also kept in `workspace.db`, so that it can advance without opening each channel's file.
"""

from dataclasses import dataclass
from datetime import datetime

from memory.records import ON_FILE
from memory.store.database import Database, moment


@dataclass(frozen=True)
class ScanPosition:
    cursor: str  # the platform's, for the next page
    reached: datetime  # the oldest time that the scan has seen


@dataclass(frozen=True)
class SyncState:
    synced_until: datetime | None = None  # nothing before this was missed
    last_full_scan: datetime | None = None  # None until the backfill has ended
    scan_position: ScanPosition | None = None  # while a scan of the whole history is under way


def get(db: Database, workspace: Database, channel: int) -> SyncState:
    query = "SELECT key, value FROM state WHERE key IN ('heard', 'swept', 'cursor', 'reached')"
    stored = {key: value for key, value in db.rows(query) if value is not None}
    times = {key: moment(value) for key, value in stored.items() if key != "cursor"}
    position = ScanPosition(stored["cursor"], times["reached"]) if "cursor" in stored else None
    if "heard" in times and (later := workspace.value("SELECT until FROM synced WHERE channel = ?", channel)):
        times["heard"] = moment(later)
    return SyncState(times.get("heard"), times.get("swept"), position)


def save(db: Database, workspace: Database, channel: int, state: SyncState) -> None:
    workspace.run("DELETE FROM synced WHERE channel = ?", channel)
    position = state.scan_position
    db.run(
        "INSERT OR REPLACE INTO state VALUES ('heard', ?), ('swept', ?), ('cursor', ?), ('reached', ?)",
        *(state.synced_until, state.last_full_scan),
        *((position.cursor, position.reached) if position else (None, None)),
    )


def extend(workspace: Database, channels: list[int], until: datetime) -> None:
    workspace.run("INSERT OR REPLACE INTO synced SELECT value, ? FROM json_each(?)", until, channels)


def last_reply(db: Database, thread: str, before: datetime) -> str | None:
    """The id of the last reply before a time, other than Lore's or one to Lore. None without the root."""
    reply: str | None = db.value(
        "SELECT id FROM messages WHERE thread = ?1 AND time < ?2 AND NOT asks AND role IS NOT 'lore' "
        "AND substr(author, 1, instr(author, ':')) = "
        "(SELECT substr(author, 1, instr(author, ':')) FROM messages WHERE id = ?1) "
        "ORDER BY time DESC LIMIT 1",
        *(thread, before),
    )
    return reply


def threads(db: Database, platform: str, since: datetime) -> dict[str, bool]:
    """The threads that began after a time, each with whether its root is stored."""
    rows = db.rows(
        "SELECT m.thread, root.id IS NOT NULL FROM messages m LEFT JOIN messages root ON root.id = m.thread "
        "WHERE m.thread IS NOT NULL AND m.time > ?1 AND m.author LIKE ?2 "
        "AND coalesce(root.time, (SELECT min(time) FROM messages WHERE thread = m.thread)) >= ?1 "
        "GROUP BY m.thread",
        *(since, f"{platform}:%"),
    )
    return {thread: bool(rooted) for thread, rooted in rows}


def outside_threads(db: Database, platform: str) -> list[str]:
    return db.column("SELECT id FROM messages WHERE thread IS NULL AND author LIKE ?", f"{platform}:%")


def in_threads(
    db: Database, platform: str, threads: list[str], roots: list[str], until: datetime
) -> list[int]:
    """The `seq` of the replies in some threads, and of some roots."""
    query = "SELECT seq FROM messages WHERE (thread IN ? OR id IN ?) AND time < ? AND author LIKE ?"
    return db.column(query, threads, roots, until, f"{platform}:%")


def without_file_comments(db: Database, seqs: list[int], unmarked_before: datetime) -> list[int]:
    query = "SELECT seq FROM messages WHERE seq IN ? AND time >= ? AND coalesce(reply_to, '') NOT LIKE ?"
    return db.column(query, seqs, unmarked_before, f"{ON_FILE}%")
