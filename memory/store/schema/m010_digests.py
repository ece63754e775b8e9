"""Format 2: when digests are sent, and to whom."""

from sqlite_utils import Database

from memory.store.schema.migrations import WORKSPACE


@WORKSPACE()
def m010_digests(db: Database) -> None:
    db.executescript("""
        CREATE TABLE digests (
            channel INTEGER UNIQUE REFERENCES channels,  -- where it is posted
            person TEXT UNIQUE,  -- or else to whom it is sent
            minute INTEGER,  -- of the local day. NULL once it is off, so that no restore brings it back
            weekday INTEGER,  -- 0 for Monday, and NULL for every day
            changed REAL NOT NULL,
            tried REAL NOT NULL,  -- no time up to this one is due
            covered REAL NOT NULL,  -- the next digest begins here
            failures INTEGER NOT NULL DEFAULT 0,  -- in a row
            CHECK ((channel IS NULL) != (person IS NULL))
        );
    """)
