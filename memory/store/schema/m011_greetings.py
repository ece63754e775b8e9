"""Format 3: which reach each channel was last greeted with."""

from sqlite_utils import Database

from memory.store.schema.migrations import WORKSPACE


@WORKSPACE()
def m011_greetings(db: Database) -> None:
    # Earlier formats did not record it, so the narrowest is assumed.
    db.execute("ALTER TABLE channels ADD COLUMN greeted_reach INTEGER NOT NULL DEFAULT 0")
