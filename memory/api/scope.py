"""What one question may draw on: the channel where it is asked, and any others that its asker may read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from memory import question_reading
from memory.api import help_channels
from memory.api.live_prompt import LivePrompt
from memory.channel_set import ChannelSet
from memory.language.cleaning import safe
from memory.notes.model import NoteRequest
from memory.prompting.prompt import Budget
from memory.prompting.query import query_for
from memory.search import hybrid
from memory.search.query import MAX_QUERY_CHARS, Query, narrowed_query
from memory.search.question import Question
from memory.store.derived.facts import Fact
from memory.store.provenance import Seen
from memory.store.talk.passages import Passage
from memory.store.workspace.registry import ChannelRecord
from memory.thorough import PassPlan
from memory.workspace import Workspace

__all__ = ["Hit", "Scope", "Seen"]


@dataclass(frozen=True)
class Hit:
    record: ChannelRecord
    passage: Passage
    exact: bool = False  # its message holds every term that was looked for
    close: bool = False  # it holds most of them, or is near in meaning


class Scope:
    """Recent talk, the question's files and the summary come from `here` alone. Access is not checked."""

    def __init__(
        self, workspace: Workspace, here: ChannelRecord | None, others: Sequence[ChannelRecord] = ()
    ) -> None:
        self._records = {record.number: record for record in (here, *others) if record}
        self._zones = workspace.zones
        self.here = here
        self.records = list(self._records.values())
        channels = tuple(map(workspace.channel_skipping_erasures, self.records))
        names = {record.number: _name(record) for record in self.records} if self.records != [here] else {}
        self._channels = ChannelSet(
            workspace.clock, workspace.embedder, channels[0] if here else None, channels, names
        )

    @property
    def booked_under(self) -> str:
        """The id of the channel whose spending an answer counts as."""
        return self.records[0].info.id if self.records else ""

    @property
    def must_load(self) -> bool:
        """Whether a search may take seconds, to read indexes into RAM. This does not block."""
        return not all(channel.index for channel in self._channels.searched)

    def reading_request(self, question: Question) -> NoteRequest:
        return question_reading.request_in(self._as_seen_by(question), question)

    def prepare(self, question: Question) -> None:
        """Search the asker's own words while the question is being read. `prompt` reuses the slow parts."""
        channels = self._as_seen_by(question).narrowed_by(question.text)
        hybrid.matched(channels, query_for(channels, replace(question, text=safe(question.text))))

    def prompt(self, question: Question, budget: Budget) -> LivePrompt:
        return LivePrompt(self._as_seen_by(question), question, budget)

    def may_answer(self, question: Question) -> bool:
        return help_channels.may_answer(self._channels, question)

    def helpers(self, question: Question) -> list[str]:
        return help_channels.helpers(self._channels, question)

    def plan_thorough_pass(self, question: Question) -> PassPlan:
        """All that a thorough pass would read for the question."""
        return PassPlan(self._as_seen_by(question), question)

    def search(self, text: str, limit: int) -> list[Hit]:
        """The best passage of each of the best messages."""
        found = hybrid.messages_for(self._channels, text, limit)
        exact = {(one.channel, one.message) for one in found.exact}
        return [
            Hit(self._records[one.channel], one, (one.channel, one.message) in exact, one in found.close)
            for one in found.passages
        ]

    def pins_about(self, text: str) -> list[tuple[ChannelRecord, Fact]]:
        """The pins that bear on a text, which no search of the messages finds."""
        channels = self._channels
        found = hybrid.listed(
            channels.narrowed_by(text), Query(channels.without_names(text[:MAX_QUERY_CHARS])), 1
        )
        return [(self._records[fact.channel], fact) for fact in found.facts if fact.pin]

    def find(self, text: str, person: str, when: str, limit: int) -> list[Hit]:
        """Search as the model's tool does. Raises `LoreError` for an unknown person or time."""
        found = hybrid.listed(self._channels, narrowed_query(self._channels, text, person, when), limit)
        hits = (hit for hit in found.passages if hit not in found.weak and not hit.is_note)
        return [Hit(self._records[hit.channel], hit) for hit in hits]

    def is_intact(self, seen: Mapping[int, Seen]) -> bool:
        """Whether all that an answer saw is within this scope, and none of it has been erased."""
        return self._channels.is_intact(seen)

    def _as_seen_by(self, question: Question) -> ChannelSet:
        """The channels with the asker's clock, by which "today" is understood and every line is dated."""
        return replace(self._channels, clock=partial(self._zones.local, question.asker))


def _name(record: ChannelRecord) -> str:
    return "DM" if record.info.kind == "dm" else record.info.name
