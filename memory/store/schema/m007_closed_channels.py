"""Format 2: the channels that an admin keeps out of answers elsewhere."""

from sqlite_utils import Database

from memory.store.schema.migrations import WORKSPACE


@WORKSPACE()
def m007_closed_channels(db: Database) -> None:
    db.execute("CREATE TABLE closed_channels (channel INTEGER PRIMARY KEY REFERENCES channels)")
