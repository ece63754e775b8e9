"""Format 3: the answers in other channels that cite this one. They are known by their ids alone."""

from sqlite_utils import Database

from memory.store.schema.migrations import CHANNEL


@CHANNEL()
def m015_postings(db: Database) -> None:
    db.executescript("""
        CREATE TABLE postings (
            number INTEGER PRIMARY KEY AUTOINCREMENT,
            derivation INTEGER REFERENCES derivations ON DELETE SET NULL,  -- until what it cites is erased
            channel TEXT NOT NULL,  -- in which it was posted
            parts TEXT NOT NULL  -- a JSON list of the ids of its messages
        );
        CREATE INDEX postings_derivation ON postings (derivation);
    """)
