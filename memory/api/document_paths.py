"""Where a channel's imported documents were read from."""

from memory.api.memory import Memory
from memory.store.talk import documents
from memory.store.workspace.registry import ChannelRecord


class DocumentPaths:
    def __init__(self, memory: Memory, record: ChannelRecord) -> None:
        self._db = memory._workspace.channel(record).db

    def of_messages_beginning(self, prefix: str) -> dict[str, str]:
        """Each path with its message's id."""
        return documents.paths_of_messages_beginning(self._db, prefix)

    def set(self, path: str, message: str, *, former: list[str]) -> None:
        """Record that a path holds this document now, and that the `former` paths no longer do."""
        with self._db.transaction():
            documents.delete_paths(self._db, [path, *former])
            documents.add_path(self._db, path, message)
