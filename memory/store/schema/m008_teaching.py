"""Format 2: offered pins, the messages behind pins, and a channel's own instructions."""

from sqlite_utils import Database

from memory.store.schema.migrations import CHANNEL


@CHANNEL()
def m008_teaching(db: Database) -> None:
    db.executescript("""
        CREATE TABLE offers (
            id TEXT PRIMARY KEY,
            derivation INTEGER NOT NULL REFERENCES derivations ON DELETE CASCADE,
            author TEXT NOT NULL,
            name TEXT NOT NULL,
            time REAL NOT NULL,
            sources TEXT NOT NULL,  -- a JSON list of message ids
            corrects INTEGER,  -- a fact's number
            sent INTEGER NOT NULL DEFAULT 0,  -- to the admins
            text TEXT NOT NULL
        );
        CREATE INDEX offers_derivation ON offers (derivation);
        CREATE TRIGGER offer_removed AFTER DELETE ON offers BEGIN
            UPDATE derivations SET retired = 1 WHERE number = old.derivation;
        END;
        CREATE TABLE offer_times (author TEXT NOT NULL, time REAL NOT NULL);  -- outlast a withdrawn offer

        CREATE TABLE pin_sources (
            fact INTEGER NOT NULL REFERENCES facts ON DELETE CASCADE,
            message TEXT NOT NULL,  -- its id, since a pin outlasts the retention
            author TEXT NOT NULL,
            url TEXT,
            deleted INTEGER NOT NULL DEFAULT 0  -- and it is not yet settled whether the pin goes too
        );
        CREATE INDEX pin_sources_fact ON pin_sources (fact);
        CREATE INDEX pin_sources_message ON pin_sources (message);
        CREATE TRIGGER pin_source_removed AFTER DELETE ON messages BEGIN
            UPDATE pin_sources SET deleted = 1 WHERE message = old.id;
        END;

        CREATE TABLE cited_facts (
            question INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
            facts TEXT NOT NULL  -- a JSON list of the numbers of those that it cited
        );

        CREATE TABLE instructions (  -- at most one row
            id TEXT PRIMARY KEY,
            derivation INTEGER NOT NULL REFERENCES derivations ON DELETE CASCADE,
            time REAL NOT NULL,
            text TEXT NOT NULL
        );
        CREATE TRIGGER instructions_removed AFTER DELETE ON instructions BEGIN
            UPDATE derivations SET retired = 1 WHERE number = old.derivation;
        END;
    """)
