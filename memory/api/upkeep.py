"""The work that one channel needs in the background, a piece at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from memory import forgetting
from memory.channel import Channel
from memory.erasure import taught
from memory.erasure.applying import AGE_EVERY
from memory.erasure.purge import purge_if_due
from memory.forgetting import Plan
from memory.index import embedding_queue
from memory.notes import taking
from memory.notes.model import NoteModel
from memory.notes.taking import MissingNotes, Piece
from memory.store import provenance
from memory.store.derived import episodes
from memory.store.talk import messages, pictures
from memory.store.workspace.agenda import Job
from memory.store.workspace.registry import ChannelRecord
from memory.workspace import Workspace

__all__ = ["Aged", "ChannelUpkeep", "MissingNotes", "Piece"]


@dataclass(frozen=True)
class Aged:
    held: bool  # an expiry waits for an admin
    again: datetime | None


class ChannelUpkeep:
    def __init__(self, workspace: Workspace, record: ChannelRecord) -> None:
        self._workspace = workspace
        self._record = record
        self._unchecked = workspace.channel_skipping_erasures(record)

    @property
    def _current(self) -> Channel:
        return self._workspace.channel(self._record)

    def begin(self, job: Job) -> None:
        """Take a job off the agenda, once any writer that put it there has committed."""
        with self._unchecked.db.transaction():
            self._workspace.agenda.take(self._record.number, job)

    def finish(self, job: Job, again: datetime | None) -> None:
        """Say when a job that was begun is next due, if ever."""
        self._workspace.agenda.finish(self._record.number, job, again)

    def embed(self, limit: int) -> int:
        """Embed the newest passages that lack a vector, and say how many there were."""
        if done := embedding_queue.embed_pending(self._unchecked.db, self._workspace.embedder, limit):
            self._workspace.agenda.add(self._record.number, [Job.EMBED])  # another model's may be due again
        return done

    def embedded_by_another_model(self) -> bool:
        return embedding_queue.made_by_another(self._unchecked.db, self._workspace.embedder)

    def missing_notes(self) -> MissingNotes:
        return taking.missing(self._current)

    def queue_all_notes(self) -> None:
        """Close the talk that is still open, and give whatever has failed another attempt."""
        episodes.close_finished(self._current.db, self._workspace.clock(), everything=True)
        taking.retry_now(self._current)

    def claim_notes(self, busy: Sequence[Piece], *, backlog: bool, backlog_stalled: bool) -> Piece | None:
        """The next piece of the backlog, or else of current work, beside the channel's `busy` ones."""
        episodes.close_finished(self._current.db, self._workspace.clock())
        return taking.claim(self._current, busy, backlog=backlog, backlog_stalled=backlog_stalled)

    def take_notes(self, piece: Piece, model: NoteModel) -> bool:
        """Do a claimed piece. False if nothing was left of it to do."""
        return taking.do(self._current, piece, model)

    def next_notes_due(self, *, backlog: bool) -> datetime | None:
        return taking.next_due(self._unchecked, backlog=backlog)

    def purge_if_due(self) -> datetime | None:
        """Apply the ledger, and purge unless that may wait. Returns when to look again."""
        return purge_if_due(self._unchecked)

    def age(self, retention: timedelta | None) -> Aged:
        """Erase what is older than `retention`, unless that is unusually much, and drop what has served."""
        channel, now = self._current, self._workspace.clock()
        self._workspace.ledger.delete_future_expiries()
        plan = forgetting.expired(channel, retention) if retention else Plan()
        if not (held := forgetting.is_unusual_expiry(channel, plan)):
            self._workspace.erase(plan.entries)
        pictures.drop_old_pixels(channel.db, now)
        provenance.delete_unused(channel.db)
        oldest = messages.oldest_time(channel.db)
        times = [pictures.next_pixels_due(channel.db), oldest + retention if oldest and retention else None]
        times.append(taught.delete_lapsed_offers(channel))
        due = min(filter(None, times), default=None)
        return Aged(held, due and max(due, now + AGE_EVERY))
