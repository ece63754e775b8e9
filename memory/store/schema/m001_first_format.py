"""Format 1: channels, the ledger and spending; messages, files, episodes, facts, passages and vectors."""

from sqlite_utils import Database

from memory.store.schema.migrations import CHANNEL, WORKSPACE


@WORKSPACE()
def m001_workspace(db: Database) -> None:
    db.executescript("""
        CREATE TABLE channels (
            number INTEGER PRIMARY KEY AUTOINCREMENT,  -- names its file
            id TEXT NOT NULL UNIQUE,
            name TEXT NOT NULL,
            kind TEXT NOT NULL,
            shared INTEGER NOT NULL,
            standing TEXT NOT NULL DEFAULT 'imported',
            presence TEXT NOT NULL DEFAULT 'present',
            announced INTEGER NOT NULL DEFAULT 0
        );
        CREATE TABLE channel_ids (  -- present and former
            id TEXT PRIMARY KEY,
            channel INTEGER NOT NULL REFERENCES channels ON DELETE CASCADE
        );
        CREATE TABLE ledger (
            number INTEGER PRIMARY KEY AUTOINCREMENT,
            channel TEXT NOT NULL,  -- '' for every channel
            mark TEXT NOT NULL,
            target TEXT NOT NULL,
            time REAL NOT NULL,
            UNIQUE (target, mark, channel, time)
        );
        CREATE INDEX ledger_channel ON ledger (channel, number);
        CREATE TABLE calls (
            number INTEGER PRIMARY KEY AUTOINCREMENT,
            time REAL NOT NULL,
            purpose TEXT NOT NULL,
            channel TEXT NOT NULL,
            model TEXT NOT NULL,
            input INTEGER NOT NULL,
            output INTEGER NOT NULL,
            cache_read INTEGER NOT NULL,
            cache_write INTEGER NOT NULL,
            usd REAL NOT NULL
        );
        CREATE INDEX calls_time ON calls (time, purpose, usd);
        CREATE TABLE factors (model TEXT PRIMARY KEY, cjk REAL NOT NULL, other REAL NOT NULL);
        CREATE TABLE done (deed TEXT PRIMARY KEY) WITHOUT ROWID;  -- what must happen only once
    """)


@CHANNEL()
def m001_channel(db: Database) -> None:
    db.executescript("""
        CREATE TABLE state (key TEXT PRIMARY KEY, value) WITHOUT ROWID;
        INSERT INTO state VALUES ('ledger', 0), ('erasures', 0), ('purged', 0), ('removals', 0);

        CREATE TABLE people (
            id TEXT PRIMARY KEY,
            name TEXT NOT NULL,
            role TEXT NOT NULL,
            named REAL NOT NULL
        );
        CREATE TABLE messages (
            seq INTEGER PRIMARY KEY AUTOINCREMENT,
            id TEXT NOT NULL UNIQUE,
            author TEXT NOT NULL REFERENCES people,
            time REAL NOT NULL,
            edited REAL,
            thread TEXT,
            reply_to TEXT,
            url TEXT,
            forwards TEXT NOT NULL,  -- a JSON list of author ids
            asks INTEGER NOT NULL,  -- is addressed to Lore
            hidden INTEGER NOT NULL DEFAULT 0,
            noted INTEGER NOT NULL,
            text TEXT NOT NULL
        );
        CREATE INDEX messages_time ON messages (time);
        CREATE INDEX messages_thread ON messages (thread, time);
        CREATE INDEX messages_reply ON messages (reply_to) WHERE reply_to IS NOT NULL;
        CREATE INDEX messages_author ON messages (author, time);
        CREATE INDEX messages_unnoted ON messages (time) WHERE NOT noted;
        CREATE INDEX messages_hidden ON messages (seq) WHERE hidden;
        CREATE TABLE files (
            message INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
            id TEXT NOT NULL,
            name TEXT NOT NULL,
            read INTEGER NOT NULL,
            text TEXT NOT NULL,
            UNIQUE (message, id)
        );
        CREATE INDEX files_id ON files (id);
        CREATE TABLE pictures (
            message INTEGER NOT NULL,
            file TEXT NOT NULL,
            width INTEGER NOT NULL,
            height INTEGER NOT NULL,
            attempts INTEGER NOT NULL DEFAULT 0,
            data BLOB NOT NULL,
            UNIQUE (message, file),
            FOREIGN KEY (message, file) REFERENCES files (message, id) ON DELETE CASCADE
        );

        CREATE TABLE episodes (
            number INTEGER PRIMARY KEY AUTOINCREMENT,
            first REAL NOT NULL,
            last REAL NOT NULL,
            done INTEGER NOT NULL DEFAULT 0,
            attempts INTEGER NOT NULL DEFAULT 0,
            due REAL NOT NULL DEFAULT 0
        );
        CREATE TABLE inputs (  -- all that an episode's model call sees
            episode INTEGER NOT NULL REFERENCES episodes ON DELETE CASCADE,
            message INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
            own INTEGER NOT NULL,  -- or else it is the thread's root
            PRIMARY KEY (episode, message)
        ) WITHOUT ROWID;
        CREATE INDEX inputs_message ON inputs (message);
        CREATE TABLE facts (
            number INTEGER PRIMARY KEY AUTOINCREMENT,
            pin TEXT UNIQUE,
            episode INTEGER REFERENCES episodes ON DELETE CASCADE,
            message INTEGER REFERENCES messages ON DELETE CASCADE,
            author TEXT NOT NULL REFERENCES people,
            time REAL NOT NULL,
            subject TEXT NOT NULL,
            value TEXT NOT NULL,
            resolved TEXT,
            statement TEXT NOT NULL,
            standing INTEGER NOT NULL,
            topic TEXT NOT NULL,  -- shared by facts that replace or repeat each other
            sense TEXT NOT NULL,  -- shared by facts that repeat each other
            replaces INTEGER,
            replaced_by INTEGER  -- or repeated by; NULL while it is current
        );
        CREATE INDEX facts_episode ON facts (episode);
        CREATE INDEX facts_message ON facts (message);
        CREATE INDEX facts_author ON facts (author);
        CREATE INDEX facts_topic ON facts (topic);
        CREATE INDEX facts_key ON facts (pin IS NULL, NOT standing, time DESC) WHERE replaced_by IS NULL;

        CREATE TABLE passages (  -- all that can be searched
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            kind TEXT NOT NULL,
            message INTEGER REFERENCES messages ON DELETE CASCADE,
            episode INTEGER REFERENCES episodes ON DELETE CASCADE,
            fact INTEGER REFERENCES facts ON DELETE CASCADE,
            file TEXT,
            addressee TEXT,
            question INTEGER NOT NULL,
            dated INTEGER NOT NULL,  -- names a time
            embedded INTEGER NOT NULL DEFAULT 0,
            text TEXT NOT NULL
        );
        CREATE INDEX passages_message ON passages (message);
        CREATE INDEX passages_episode ON passages (episode) WHERE episode IS NOT NULL;
        CREATE INDEX passages_fact ON passages (fact) WHERE fact IS NOT NULL;
        CREATE INDEX passages_unembedded ON passages (id) WHERE NOT embedded;
        CREATE VIRTUAL TABLE keywords USING fts5 (terms, tokenize = 'porter unicode61', columnsize = 0);
        CREATE TABLE vectors (
            number INTEGER PRIMARY KEY AUTOINCREMENT,
            passage INTEGER NOT NULL UNIQUE REFERENCES passages ON DELETE CASCADE,
            vector BLOB NOT NULL  -- float16
        );
        CREATE TRIGGER passage_removed AFTER DELETE ON passages BEGIN
            DELETE FROM keywords WHERE rowid = old.id;
            UPDATE state SET value = value + 1 WHERE key = 'removals';
        END;
    """)
