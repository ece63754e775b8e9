"""What the members of one channel have taken on, and not yet done."""

from dataclasses import dataclass
from datetime import date

from memory.channel_view import ChannelView
from memory.erasure import applying
from memory.records import Author, Source
from memory.store.derived import commitments, summary
from memory.store.derived.commitments import NotedCommitment
from memory.store.provenance import Seen


@dataclass(frozen=True)
class Commitment:
    number: int  # stays the same when its notes are taken again
    owner: Author
    text: str  # a model's sentence, which names the owner
    due: date | None
    source: Source
    seen: Seen  # by whoever is shown it


class Commitments(ChannelView):
    def open(self, limit: int) -> list[Commitment]:
        """The newest first."""
        db = self._channel.db
        return [self._commitment(one) for one in commitments.newest_open(db, limit)]

    def mark_done(self, number: int) -> bool:
        """False if there is no such commitment, or it was done before."""
        channel = self._channel
        with applying.after_ledger(channel):
            if was_open := commitments.mark_done(channel.db, number):
                summary.mark_outdated(channel.db)
        return was_open

    def _commitment(self, noted: NotedCommitment) -> Commitment:
        note, zone = noted.note, self._workspace.clock().tzinfo
        source = Source(note.author.name, note.time.astimezone(zone), note.message, note.url)
        return Commitment(noted.number, note.author, note.text, noted.due, source, note.seen)
