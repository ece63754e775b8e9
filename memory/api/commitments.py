"""What the members of one channel have promised or been asked, and not yet done."""

from memory.channel_view import ChannelView
from memory.erasure import applying
from memory.store.derived import commitments, summary
from memory.store.derived.commitments import MOST, Commitment

__all__ = ["Commitment", "Commitments"]


class Commitments(ChannelView):
    def open(self, limit: int = MOST) -> list[Commitment]:
        """The newest first."""
        return commitments.newest_open(self._channel.db, limit)

    def mark_done(self, number: int) -> bool:
        """False if there is no such commitment, or it was done before."""
        channel = self._channel
        with applying.after_ledger(channel):
            if was_open := commitments.mark_done(channel.db, number):
                summary.mark_outdated(channel.db)
        return was_open
