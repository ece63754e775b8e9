"""Format 3: what a gap follows on from, the answer that an offer corrects, and later talk about pins."""

from sqlite_utils import Database

from memory.store.schema.migrations import CHANNEL


@CHANNEL()
def m019_gaps_and_stale_pins(db: Database) -> None:
    db.executescript("""
        -- The earlier message without which its question cannot be understood.
        ALTER TABLE answers ADD COLUMN follows INTEGER REFERENCES messages ON DELETE SET NULL;
        CREATE INDEX answers_follows ON answers (follows) WHERE follows IS NOT NULL;
        ALTER TABLE offers ADD COLUMN answer INTEGER;  -- the number of the one that it corrects
        ALTER TABLE offers ADD COLUMN answered_in INTEGER;  -- that answer's channel, if it is another
        CREATE TABLE pin_checks (
            pin INTEGER NOT NULL REFERENCES facts ON DELETE CASCADE,
            fact INTEGER NOT NULL REFERENCES facts ON DELETE CASCADE,  -- said later, about the same thing
            agrees INTEGER NOT NULL,
            PRIMARY KEY (pin, fact)
        ) WITHOUT ROWID;
        CREATE INDEX pin_checks_fact ON pin_checks (fact);
    """)
