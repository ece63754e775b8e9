"""Format 3: how each file of the library stood when it was read, and a second reading of every document."""

from sqlite_utils import Database

from memory.store.schema.migrations import CHANNEL


@CHANNEL()
def m016_library(db: Database) -> None:
    db.executescript("""
        ALTER TABLE document_paths ADD COLUMN stamp TEXT;  -- the file's size and times
        CREATE INDEX files_name ON files (name COLLATE NOCASE);
        -- The readers are new. A file keeps its text until a sync or an import has its bytes again.
        -- Pictures and recordings would come out the same, and are not worth a download.
        UPDATE files SET read = 0
            WHERE skipped IS NOT 'media' AND NOT EXISTS (
                SELECT 1 FROM json_each('["png", "jpg", "jpeg", "gif", "webp", "heic"]')
                WHERE name LIKE '%.' || value
            );
    """)
