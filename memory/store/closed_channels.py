"""The channels that an admin keeps out of every other place."""

from memory.store.database import Database


class ClosedChannels:
    def __init__(self, db: Database) -> None:
        self._db = db

    def numbers(self) -> set[int]:
        return set(self._db.column("SELECT channel FROM closed_channels"))

    def close(self, channel: int) -> None:
        self._db.run("INSERT OR IGNORE INTO closed_channels VALUES (?)", channel)

    def open(self, channel: int) -> None:
        self._db.run("DELETE FROM closed_channels WHERE channel = ?", channel)

    def merge(self, backup: "ClosedChannels") -> None:
        """Close what a backup has closed, so that no restore widens who can see what."""
        ids = backup._db.column("SELECT id FROM channel_ids JOIN closed_channels USING (channel)")
        self._db.run(
            "INSERT OR IGNORE INTO closed_channels SELECT channel FROM channel_ids WHERE id IN ?", ids
        )
