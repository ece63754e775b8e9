"""From what a model found in an episode to the notes, facts and commitments that are kept."""

from dataclasses import dataclass
from datetime import date

from memory.channel import Channel
from memory.erasure.dismissals import Dismissals
from memory.notes import grounding
from memory.notes.model import EpisodeNotes, FoundCommitment, FoundFact, Point
from memory.records import Message
from memory.store.derived import commitments, facts
from memory.store.derived.commitments import Noted
from memory.store.derived.facts import Candidate
from memory.store.talk import messages, passages
from memory.store.talk.passages import Kind, Passage

MAX_POINTS, MAX_FACTS, MAX_COMMITMENTS = 12, 30, 12  # from one episode
MAX_NOTE_CHARS = 2000
MAX_FACT_CHARS = 400  # of a statement or a value: anything longer is a passage, not a fact
MAX_TASK_CHARS = 300  # which fit one passage in any script


@dataclass(frozen=True)
class Lines:
    """What the model was shown, by number."""

    own: dict[int, Passage]
    context: dict[int, Passage]

    @property
    def all(self) -> dict[int, Passage]:
        return self.context | self.own


class Extraction:
    """Stores one episode's findings. It needs a transaction, so that the messages stand still."""

    def __init__(self, channel: Channel, episode: int, lines: Lines) -> None:
        self._channel = channel
        self._episode = episode
        self._lines = lines
        self._dismissals = Dismissals(channel, {line.message for line in lines.all.values()})

    def store(self, notes: EpisodeNotes) -> None:
        for point in notes.points[:MAX_POINTS]:
            self._store_point(point)
        for candidate in list(dict.fromkeys(filter(None, map(self._candidate, notes.facts))))[:MAX_FACTS]:
            facts.write_extracted(self._channel.db, self._episode, candidate)
        for found in list({one.task: one for one in notes.commitments}.values())[:MAX_COMMITMENTS]:
            self._store_commitment(found)

    def _store_point(self, point: Point) -> None:
        own, text = self._lines.own, point.text[:MAX_NOTE_CHARS]
        if point.line in self._lines.context and point.kind != "topic":
            return  # its own episode has that note
        cited = own.get(point.line) or own[max(own)]
        if not self._dismissals.forbid(text, cited.message):
            passages.add(self._channel.db, Kind(point.kind), text, message=cited.seq, episode=self._episode)

    def _candidate(self, found: FoundFact) -> Candidate | None:
        """The fact, if a member states its value in this talk, or accepts it there from another."""
        source, reply = (
            self._message(self._lines.all, found.line),
            self._message(self._lines.own, found.agreed),
        )
        longest = max(len(found.value), len(found.statement), len(found.subject))
        if not source or not found.statement or longest > MAX_FACT_CHARS:
            return None
        accepted = bool(reply and grounding.could_accept(reply, source))
        quote = grounding.stated(self._channel, source, found.value, may_ask=accepted)
        if not quote or not (accepted or found.line in self._lines.own):
            return None
        resolved = self._resolved(source, found)
        return Candidate(
            source.id, quote, found.subject, found.value, resolved, found.statement, found.standing
        )

    def _resolved(self, source: Message, found: FoundFact) -> str | None:
        if found.when == "none":
            return None
        days = grounding.days_meant(self._channel, source, found.value, ahead=found.when == "future")
        return " to ".join(dict.fromkeys(map(str, days))) if days else None

    def _store_commitment(self, found: FoundCommitment) -> None:
        """A promise is its author's, so nobody can commit another. A request must show who is asked."""
        source = self._message(self._lines.own, found.line)
        if not (
            source
            and 0 < len(found.task) <= MAX_TASK_CHARS
            and (quote := grounding.stated(self._channel, source, found.quote, may_ask=bool(found.asked)))
            and not self._dismissals.forbid(found.task, source.id)
        ):
            return
        speakers = [line.author for line in self._lines.all.values()]
        asked = grounding.person_asked(self._channel, source, found.asked, speakers)
        if found.asked and not asked:
            return
        request = self._message(self._lines.all, found.answers)
        answers = request and not asked and grounding.could_accept(source, request)
        noted = Noted(
            found.task, self._due(found), asked, self._lines.all[found.answers].seq if answers else None
        )
        commitments.write(self._channel.db, self._episode, self._lines.own[found.line].seq, quote, noted)

    def _due(self, found: FoundCommitment) -> date | None:
        """The day counts from the nearest message that names it, which may be the request."""
        lines = self._lines.all
        naming = (n for n, line in lines.items() if found.due and found.due in line.text and n <= found.line)
        source = self._message(lines, max(naming, default=0))
        days = source and grounding.days_meant(self._channel, source, found.due, ahead=True)
        return days[-1] if days else None

    def _message(self, lines: dict[int, Passage], number: int) -> Message | None:
        return messages.get(self._channel.db, lines[number].message) if number in lines else None
