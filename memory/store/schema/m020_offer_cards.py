"""Format 3: the messages that show an offer's card."""

from sqlite_utils import Database

from memory.store.schema.migrations import CHANNEL


@CHANNEL()
def m020_offer_cards(db: Database) -> None:
    db.executescript("ALTER TABLE offers ADD COLUMN cards TEXT NOT NULL DEFAULT '{}';  -- JSON")
