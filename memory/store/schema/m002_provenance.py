"""Format 2: what each derived text saw, the links between facts, and the agenda of background work."""

from pathlib import Path

from sqlite_utils import Database

from memory.store.schema.migrations import CHANNEL, WORKSPACE


@WORKSPACE()
def m002_agenda(db: Database) -> None:
    db.executescript("""
        ALTER TABLE channels ADD COLUMN has_file INTEGER NOT NULL DEFAULT 0;
        CREATE TABLE agenda (
            job TEXT NOT NULL,
            channel INTEGER NOT NULL REFERENCES channels ON DELETE CASCADE,
            due REAL NOT NULL DEFAULT 0,
            planned REAL NOT NULL DEFAULT 0,  -- when `due` was worked out
            taken INTEGER NOT NULL DEFAULT 0,
            PRIMARY KEY (job, channel)
        ) WITHOUT ROWID;
        CREATE TABLE job_settings (job TEXT PRIMARY KEY, setting TEXT NOT NULL) WITHOUT ROWID;
        INSERT INTO agenda (job, channel)
            SELECT value, number FROM channels, json_each('["embed", "notes", "purge", "age"]');
        CREATE TRIGGER channel_changed AFTER UPDATE OF standing, presence, shared ON channels BEGIN
            INSERT INTO agenda (job, channel) VALUES ('notes', new.number)
                ON CONFLICT DO UPDATE SET due = 0, taken = 0;
        END;
    """)
    folder = Path(db.execute("PRAGMA database_list").fetchone()[2]).parent / "channels"
    for file in folder.glob("*.db"):
        db.execute("UPDATE channels SET has_file = 1 WHERE number = ?", [file.stem])


@CHANNEL()
def m002_provenance(db: Database) -> None:
    db.executescript("""
        CREATE TABLE derivations (  -- a model call whose result is kept. Its text refers here, and cascades
            number INTEGER PRIMARY KEY AUTOINCREMENT,
            retired INTEGER NOT NULL DEFAULT 0  -- its own text is gone, but later ones may have seen it
        );
        CREATE INDEX derivations_retired ON derivations (number) WHERE retired;
        CREATE TABLE saw (
            kind TEXT NOT NULL,  -- of the source: 'message', 'fact', 'note' or 'derivation'
            source INTEGER NOT NULL,
            derivation INTEGER NOT NULL REFERENCES derivations ON DELETE CASCADE,
            revision INTEGER NOT NULL DEFAULT 0,  -- of a message
            PRIMARY KEY (kind, source, derivation)
        ) WITHOUT ROWID;
        CREATE INDEX saw_derivation ON saw (derivation);

        ALTER TABLE messages ADD COLUMN role TEXT;  -- NULL from format 1, where it is its author's
        ALTER TABLE messages ADD COLUMN revision INTEGER NOT NULL DEFAULT 0;
        ALTER TABLE messages ADD COLUMN erased_below INTEGER NOT NULL DEFAULT 0;  -- the revisions
        ALTER TABLE messages ADD COLUMN derivation INTEGER REFERENCES derivations ON DELETE CASCADE;
        UPDATE messages SET role = 'lore' WHERE author IN (SELECT id FROM people WHERE role = 'lore');
        CREATE INDEX messages_derivation ON messages (derivation) WHERE derivation IS NOT NULL;
        CREATE INDEX messages_by_lore ON messages (derivation) WHERE role = 'lore';
        CREATE TRIGGER reply_removed AFTER DELETE ON messages WHEN old.derivation IS NOT NULL BEGIN
            UPDATE derivations SET retired = 1 WHERE number = old.derivation;
        END;
        CREATE TABLE updates (  -- bots' messages whose earlier revisions are still to be erased
            message INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
            first REAL NOT NULL,
            last REAL NOT NULL
        );

        ALTER TABLE episodes ADD COLUMN derivation INTEGER REFERENCES derivations ON DELETE CASCADE;
        INSERT INTO derivations (number) SELECT number FROM episodes;
        UPDATE episodes SET derivation = number;
        INSERT INTO saw (kind, source, derivation) SELECT 'message', message, episode FROM inputs;
        CREATE INDEX episodes_derivation ON episodes (derivation);
        CREATE TRIGGER episode_removed BEFORE DELETE ON episodes BEGIN
            UPDATE messages SET noted = 0
                WHERE seq IN (SELECT message FROM inputs WHERE episode = old.number AND own);
            UPDATE derivations SET retired = 1 WHERE number = old.derivation;
        END;

        CREATE TABLE summary (
            derivation INTEGER PRIMARY KEY REFERENCES derivations ON DELETE CASCADE,
            text TEXT NOT NULL
        );
        INSERT INTO derivations (retired) SELECT 0 FROM state WHERE key = 'summary' AND value != '';
        INSERT INTO summary SELECT (SELECT max(number) FROM derivations), value FROM state
            WHERE key = 'summary' AND value != '';
        INSERT INTO saw (kind, source, derivation)
            SELECT 'derivation', e.derivation, s.derivation FROM episodes e, summary s WHERE e.done;
        INSERT INTO saw (kind, source, derivation)
            SELECT 'note', p.id, s.derivation FROM passages p, summary s WHERE p.episode IS NOT NULL;
        DELETE FROM state WHERE key = 'summary';
        CREATE TRIGGER summary_removed AFTER DELETE ON summary BEGIN
            INSERT INTO state VALUES ('summary_tries', 0) ON CONFLICT DO UPDATE SET value = 0;
            UPDATE derivations SET retired = 1 WHERE number = old.derivation;
        END;
        INSERT INTO state VALUES ('purged_at', 0), ('purge_by', 0);
    """)


@CHANNEL()
def m002_fact_links(db: Database) -> None:
    db.executescript("""
        CREATE TABLE quotes (  -- where each extracted fact's value stands. It outlasts redone notes
            fact INTEGER PRIMARY KEY,
            message INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
            start INTEGER NOT NULL,
            stop INTEGER NOT NULL
        );
        CREATE INDEX quotes_message ON quotes (message);
        INSERT INTO quotes
            SELECT f.number, m.seq, instr(m.text, f.value) - 1, instr(m.text, f.value) - 1 + length(f.value)
            FROM facts f JOIN messages m ON m.seq = f.message;
        CREATE TABLE fact_links (  -- each link is stored both ways
            one INTEGER NOT NULL REFERENCES quotes ON DELETE CASCADE,
            other INTEGER NOT NULL REFERENCES quotes ON DELETE CASCADE,
            same INTEGER NOT NULL,  -- or else one replaces the other
            PRIMARY KEY (one, other)
        ) WITHOUT ROWID;
        CREATE INDEX fact_links_other ON fact_links (other);
        -- Format 1 kept only the groups, so each fact is linked to those just before it in its own.
        INSERT OR IGNORE INTO fact_links
            SELECT f.number, other.number, f.sense = other.sense FROM (
                SELECT number, sense, json_array(
                    lag(number) OVER (PARTITION BY topic ORDER BY time, number),
                    lag(number, 2) OVER (PARTITION BY topic, subject ORDER BY time, number),
                    lag(number) OVER (PARTITION BY topic, sense ORDER BY time, number)
                ) AS earlier FROM facts WHERE pin IS NULL
            ) f, json_each(f.earlier) JOIN facts other ON other.number = json_each.value;
        INSERT OR IGNORE INTO fact_links SELECT other, one, same FROM fact_links;
        CREATE TABLE stale_topics (topic TEXT PRIMARY KEY) WITHOUT ROWID;  -- empty between transactions
        CREATE TRIGGER fact_removed AFTER DELETE ON facts BEGIN
            INSERT INTO stale_topics VALUES (old.topic) ON CONFLICT DO NOTHING;
        END;
    """)
