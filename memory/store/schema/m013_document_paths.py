"""Format 3: where each imported document was read from, which tells files of one name apart."""

from sqlite_utils import Database

from memory.store.schema.migrations import CHANNEL


@CHANNEL()
def m013_document_paths(db: Database) -> None:
    db.executescript("""
        CREATE TABLE document_paths (  -- copies of one file share a message
            path TEXT PRIMARY KEY,
            message INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE
        );
        CREATE INDEX document_paths_message ON document_paths (message);
    """)
