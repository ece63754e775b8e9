"""Format 2: commitments, the facts that a channel returns to, and episodes that are noted in two steps."""

from sqlite_utils import Database

from memory.store.schema.migrations import CHANNEL


@CHANNEL()
def m005_notes(db: Database) -> None:
    db.executescript("""
        ALTER TABLE episodes ADD COLUMN written INTEGER NOT NULL DEFAULT 0;  -- and `done` once linked too
        UPDATE episodes SET written = done;
        CREATE INDEX episodes_last ON episodes (last);
        CREATE INDEX episodes_waiting ON episodes (due, last DESC) WHERE NOT done;

        ALTER TABLE facts ADD COLUMN prominent REAL;  -- when last stated, if it recurs or was told to Lore
        UPDATE facts SET prominent = last FROM (
            SELECT topic AS recurring, max(f.time) AS last FROM facts f JOIN messages m ON m.seq = f.message
            GROUP BY topic HAVING count(DISTINCT CAST(f.time / 86400 AS INTEGER)) >= 3 OR max(m.asks)
        ) WHERE topic = recurring;
        CREATE INDEX facts_prominent ON facts (prominent) WHERE replaced_by IS NULL;
        CREATE INDEX facts_binding ON facts (time) WHERE replaced_by IS NULL AND standing;
        CREATE INDEX facts_subject ON facts (subject COLLATE NOCASE, time);

        CREATE TABLE commitments (  -- where each was made. It holds no text, and outlasts redone notes
            number INTEGER PRIMARY KEY AUTOINCREMENT,
            message INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
            start INTEGER NOT NULL,
            stop INTEGER NOT NULL,
            marked_done INTEGER NOT NULL DEFAULT 0
        );
        CREATE INDEX commitments_message ON commitments (message);
        CREATE TABLE commitment_notes (
            commitment INTEGER PRIMARY KEY REFERENCES commitments ON DELETE CASCADE,
            passage INTEGER NOT NULL UNIQUE REFERENCES passages ON DELETE CASCADE,
            due TEXT
        );
        CREATE TABLE fulfilments (  -- which note reports a commitment as done
            commitment INTEGER NOT NULL REFERENCES commitments ON DELETE CASCADE,
            report INTEGER NOT NULL REFERENCES passages ON DELETE CASCADE,
            PRIMARY KEY (commitment, report)
        ) WITHOUT ROWID;
        CREATE INDEX fulfilments_report ON fulfilments (report);
        CREATE INDEX passages_done ON passages (message) WHERE kind = 'done';
        CREATE TRIGGER fulfilment_removed AFTER DELETE ON fulfilments BEGIN
            UPDATE passages SET kind = 'open commitment' WHERE id = (
                SELECT passage FROM commitment_notes JOIN commitments ON number = commitment
                WHERE number = old.commitment AND NOT marked_done
            ) AND NOT EXISTS (SELECT 1 FROM fulfilments WHERE commitment = old.commitment);
        END;
    """)
