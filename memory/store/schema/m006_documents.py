"""Format 2: a file's parts, why it was skipped, and several pictures to a file."""

from sqlite_utils import Database

from memory.store.schema.migrations import CHANNEL


@CHANNEL()
def m006_documents(db: Database) -> None:
    db.executescript("""
        ALTER TABLE files ADD COLUMN parts TEXT NOT NULL DEFAULT '[]';  -- in JSON, each [start, place, table]
        ALTER TABLE files ADD COLUMN unread INTEGER NOT NULL DEFAULT 0;
        ALTER TABLE files ADD COLUMN skipped TEXT;
        -- What format 1 could not read is tried again when a sync next sees it.
        UPDATE files SET read = 0
            WHERE text = '' AND (message, id) NOT IN (SELECT message, file FROM pictures);

        ALTER TABLE pictures RENAME TO single_pictures;
        CREATE TABLE pictures (
            number INTEGER PRIMARY KEY AUTOINCREMENT,
            message INTEGER NOT NULL,
            file TEXT NOT NULL,
            part INTEGER NOT NULL,  -- counts from 0
            width INTEGER NOT NULL,
            height INTEGER NOT NULL,
            described INTEGER NOT NULL DEFAULT 0,
            attempts INTEGER NOT NULL DEFAULT 0,
            due REAL NOT NULL DEFAULT 0,
            data BLOB NOT NULL,
            UNIQUE (message, file, part),
            FOREIGN KEY (message, file) REFERENCES files (message, id) ON DELETE CASCADE
        );
        INSERT INTO pictures (message, file, part, width, height, described, attempts, data)
            SELECT i.message, i.file, 0, width, height, f.text != '', attempts, data
            FROM single_pictures i JOIN files f ON f.message = i.message AND f.id = i.file ORDER BY i.rowid;
        DROP TABLE single_pictures;
    """)
