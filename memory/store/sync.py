"""How far a channel has been compared with its platform's history."""

from dataclasses import dataclass
from datetime import datetime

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


def get(db: Database) -> SyncState:
    query = "SELECT key, value FROM state WHERE key IN ('heard', 'swept', 'cursor', 'reached')"
    stored = {key: value for key, value in db.rows(query) if value is not None}
    times = {key: moment(value) for key, value in stored.items() if key != "cursor"}
    position = ScanPosition(stored["cursor"], times["reached"]) if "cursor" in stored else None
    return SyncState(times.get("heard"), times.get("swept"), position)


def save(db: Database, state: SyncState) -> None:
    position = state.scan_position
    db.run(
        "INSERT OR REPLACE INTO state VALUES ('heard', ?), ('swept', ?), ('cursor', ?), ('reached', ?)",
        *(state.synced_until, state.last_full_scan),
        *((position.cursor, position.reached) if position else (None, None)),
    )
