"""A look ahead at the pictures that wait for a description, without claiming one."""

from datetime import datetime, timedelta

from memory.store.database import Database, moment
from memory.store.files import MAX_ATTEMPTS

LONGEST_WAIT = timedelta(hours=2)  # more than any lease or pause


def next_posted(db: Database, now: datetime) -> datetime | None:
    """When the picture that `files.claim` would take was posted."""
    posted = db.value(
        "SELECT m.time FROM pictures i CROSS JOIN messages m ON m.seq = i.message "
        "WHERE NOT (i.described OR m.hidden) AND i.attempts < ? AND i.due <= ? "
        "ORDER BY i.attempts, i.message DESC LIMIT 1",
        *(MAX_ATTEMPTS, now),
    )
    return None if posted is None else moment(posted)


def drop_misdated_leases(db: Database, now: datetime) -> None:
    """End the waits that a clock which was ahead has set."""
    if db.value("SELECT 1 FROM pictures WHERE NOT described AND due > ?", now + LONGEST_WAIT):
        db.run("UPDATE pictures SET due = 0 WHERE due > ?", now + LONGEST_WAIT)
