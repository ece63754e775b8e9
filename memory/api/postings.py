"""The answers in other channels that cite one channel."""

from collections.abc import Sequence

from memory.channel_view import ChannelView, on_file
from memory.erasure import cascade
from memory.store.derived import postings
from memory.store.provenance import Seen


class CitingAnswers(ChannelView):
    outdated = on_file(postings.outdated)
    delete = on_file(postings.delete)

    def add(self, place: str, parts: Sequence[str], cited: Seen) -> None:
        """Have an answer in the channel `place` taken back once what it cites is erased, as it may be now."""
        with (channel := self._channel).db.transaction():
            postings.add(channel.db, place, parts, cited)
            cascade.need_taking_back(channel)
