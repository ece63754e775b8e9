"""Format 2: the answers that were given, and their ratings. Neither holds any text."""

from sqlite_utils import Database

from memory.store.schema.migrations import CHANNEL


@CHANNEL()
def m009_answers(db: Database) -> None:
    db.executescript("""
        CREATE TABLE answers (
            number INTEGER PRIMARY KEY AUTOINCREMENT,
            time REAL NOT NULL,
            question INTEGER REFERENCES messages ON DELETE SET NULL,  -- while it can be shown as a gap
            unanswered INTEGER NOT NULL  -- memory held nothing on it
        );
        CREATE INDEX answers_time ON answers (time);
        CREATE INDEX answers_question ON answers (question) WHERE question IS NOT NULL;
        CREATE TABLE ratings (
            answer INTEGER NOT NULL REFERENCES answers ON DELETE CASCADE,
            ballot TEXT NOT NULL,  -- the same for one person and answer, and of no use to find the person
            helpful INTEGER NOT NULL,
            PRIMARY KEY (answer, ballot)
        ) WITHOUT ROWID;
    """)
