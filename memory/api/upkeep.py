"""The work that one channel needs in the background, a piece at a time."""

from datetime import timedelta

from memory.channel import Channel
from memory.erasure import plan as forgetting
from memory.index import embedding_queue
from memory.notes import taking as notes
from memory.notes.model import NoteModel
from memory.notes.taking import MissingNotes
from memory.store import episodes, files
from memory.store.registry import ChannelRecord
from memory.workspace import Workspace


class ChannelUpkeep:
    def __init__(self, workspace: Workspace, record: ChannelRecord) -> None:
        self._workspace = workspace
        self._record = record
        self._unchecked = workspace.channel_skipping_erasures(record)

    @property
    def _current(self) -> Channel:
        return self._workspace.channel(self._record)

    def embed(self, limit: int) -> int:
        """Embed the newest passages that lack a vector, and say how many there were."""
        return embedding_queue.embed_pending(self._unchecked.db, self._workspace.embedder, limit)

    def embedded_by_another_model(self) -> bool:
        return embedding_queue.made_by_another(self._unchecked.db, self._workspace.embedder)

    def missing_notes(self) -> MissingNotes:
        return notes.missing(self._current)

    def queue_all_notes(self) -> None:
        """Close the talk that is still open, and give whatever has failed another attempt."""
        episodes.close_finished(self._current.db, self._workspace.clock(), everything=True)
        notes.retry_now(self._current)

    def take_notes(self, model: NoteModel) -> bool:
        """Do one piece of the note-taking that is due, and say whether there was any."""
        episodes.close_finished(self._current.db, self._workspace.clock())
        return notes.step(self._current, model)

    def age(self, retention: timedelta | None) -> None:
        """Erase what is older than `retention`, and drop the pixels of old pictures."""
        if retention:
            self._workspace.erase(forgetting.expired(self._current, retention))
        files.drop_old_pixels(self._current.db, self._workspace.clock())

    def release(self) -> None:
        """Close the file and free the index, unless it was searched lately."""
        self._workspace.release(self._unchecked)
