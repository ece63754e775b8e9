"""Format 3: the switch for answers without a mention, and what came of each such question."""

from sqlite_utils import Database

from memory.store.schema.migrations import CHANNEL


@CHANNEL()
def m017_help_channels(db: Database) -> None:
    db.executescript("""
        CREATE TABLE auto_switch (
            only INTEGER PRIMARY KEY CHECK (only = 1),
            is_on INTEGER NOT NULL,
            changed REAL NOT NULL
        );
        ALTER TABLE answers ADD COLUMN auto TEXT;  -- 'silent', 'answered' or 'solved'; NULL if Lore was asked
    """)
