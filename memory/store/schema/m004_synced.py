"""Format 2: how long each channel has been heard without a break, kept outside the channel's file."""

from sqlite_utils import Database

from memory.store.schema.migrations import WORKSPACE


@WORKSPACE()
def m004_synced(db: Database) -> None:
    db.executescript("""
        CREATE TABLE synced (
            channel INTEGER PRIMARY KEY REFERENCES channels ON DELETE CASCADE,
            until REAL NOT NULL
        );
    """)
