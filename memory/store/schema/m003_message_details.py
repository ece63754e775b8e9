"""Format 2: a message's thread title, link previews and reactions, and a passage's place in its file."""

from sqlite_utils import Database

from memory.store.schema.migrations import CHANNEL


@CHANNEL()
def m003_message_details(db: Database) -> None:
    db.executescript("""
        ALTER TABLE messages ADD COLUMN title TEXT;
        ALTER TABLE messages ADD COLUMN preview TEXT NOT NULL DEFAULT '';
        ALTER TABLE messages ADD COLUMN reactions TEXT;  -- a JSON list of [emoji, count]
        ALTER TABLE passages ADD COLUMN place TEXT;  -- such as 'page 3'
    """)
