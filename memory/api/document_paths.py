"""Where a channel's imported documents were read from."""

from memory.api.memory import Memory
from memory.store import document_paths
from memory.store.registry import ChannelRecord


class DocumentPaths:
    def __init__(self, memory: Memory, record: ChannelRecord) -> None:
        self._db = memory._workspace.channel(record).db

    def of_messages_beginning(self, prefix: str) -> dict[str, str]:
        """Each path with its message's id."""
        return document_paths.of_messages_beginning(self._db, prefix)

    def set(self, path: str, message: str, *, former: list[str]) -> None:
        """Record that a path holds this document now, and that the `former` paths no longer do."""
        with self._db.transaction():
            document_paths.delete(self._db, [path, *former])
            document_paths.add(self._db, path, message)
