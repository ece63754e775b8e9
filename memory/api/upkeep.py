"""The work that one channel needs in the background, a piece at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from memory import forgetting
from memory.channel_view import ChannelView, on_channel
from memory.erasure import taught
from memory.erasure.applying import AGE_EVERY
from memory.erasure.purge import purge_if_due
from memory.forgetting import Plan
from memory.index import embedding_queue
from memory.notes import taking
from memory.notes.taking import MissingNotes, Piece
from memory.store import provenance
from memory.store.derived import episodes
from memory.store.talk import messages, pictures
from memory.store.workspace.agenda import Job

__all__ = ["Aged", "ChannelUpkeep", "MissingNotes", "Piece"]


@dataclass(frozen=True)
class Aged:
    held: bool  # an expiry waits for an admin
    again: datetime | None


class ChannelUpkeep(ChannelView):
    missing_notes = on_channel(taking.missing)
    take_notes = on_channel(taking.do)
    next_notes_due = on_channel(taking.next_due)
    purge_if_due = on_channel(purge_if_due)

    def embed(self, limit: int) -> int:
        """Embed the newest passages that lack a vector, and say how many there were."""
        if done := embedding_queue.embed_pending(self._channel.db, self._workspace.embedder, limit):
            self._workspace.agenda.add(self.record.number, [Job.EMBED])  # another model's may be due again
        return done

    def embedded_by_another_model(self) -> bool:
        return embedding_queue.made_by_another(self._channel.db, self._workspace.embedder)

    def queue_all_notes(self) -> None:
        """Close the talk that is still open, and give whatever has failed another attempt."""
        episodes.close_finished(self._channel.db, self._workspace.clock(), everything=True)
        taking.retry_now(self._channel)

    def claim_notes(self, busy: Sequence[Piece], *, backlog: bool, backlog_stalled: bool) -> Piece | None:
        """The next piece of the backlog, or else of current work, beside the channel's `busy` ones."""
        episodes.close_finished(self._channel.db, self._workspace.clock())
        return taking.claim(self._channel, busy, backlog=backlog, backlog_stalled=backlog_stalled)

    def age(self, retention: timedelta | None) -> Aged:
        """Erase what is older than `retention`, unless that is unusually much, and drop what has served."""
        channel, now = self._channel, self._workspace.clock()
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
