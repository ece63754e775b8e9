"""The model's tools. They are bound to the question's channels, which are never an argument."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from memory.channel import Channel
from memory.channel_set import ChannelSet
from memory.language.periods import periods_in
from memory.language.tokens import Factors
from memory.prompting import texts
from memory.prompting.packing import Packer
from memory.prompting.renderer import PromptRenderer
from memory.search import across
from memory.search import hybrid as search
from memory.search.matching import MAX_QUERY_CHARS, Query
from memory.search.question import Question
from memory.store import passages
from memory.store.facts import Fact
from memory.store.passages import Passage

ROUNDS = 3
TOOL_ALLOWANCE = 6000  # tokens, for all the rounds' calls and results together
SMALLEST_ROUND = 1000  # with less left, the model's thinking might leave no room for results
SMALLEST_RESULT = 120  # holds the frame and any mistake's explanation
FRAME = 30  # tokens around a result
FACTS_SHARE = 0.25  # of a result
HITS = 60
REACH = 12  # passages on either side of a line
NOTHING = "Nothing more was found."


@dataclass(frozen=True)
class ToolCall:
    id: str
    tool: str
    arguments: Mapping[str, object]


def tool_definitions() -> str:
    """The tools as the model is told of them, in JSON."""
    return texts.load("tools.json")


class _Mistake(Exception):
    """What was wrong with a call, in words for the model."""


class ToolRunner:
    def __init__(
        self, channels: ChannelSet, question: Question, renderer: PromptRenderer, factors: Factors
    ) -> None:
        self.rounds = 0
        self.spent = 0
        self._channels = channels
        self._question = question
        self._script = renderer
        self._factors = factors

    @property
    def over(self) -> bool:
        return self.rounds == ROUNDS or TOOL_ALLOWANCE - self.spent < SMALLEST_ROUND

    def round(self, calls: Sequence[ToolCall], written: int) -> dict[str, str]:
        """Each call's result by its id, or none if the allowance is gone. `written` is what asking took."""
        left = TOOL_ALLOWANCE - self.spent - written
        if self.over or not calls or left < SMALLEST_RESULT * len(calls):
            return {}
        self.rounds += 1
        room = left if self.rounds == ROUNDS else left / 2  # the next search may be the better one
        results = {call.id: self._result(call, room / len(calls) - FRAME) for call in calls}
        self.spent += written + sum(math.ceil(self._factors.count(text)) + FRAME for text in results.values())
        return results

    def _result(self, call: ToolCall, room: float) -> str:
        """New lines that fit in `room`, numbered on from the prompt's."""
        try:
            found = self._read(call.arguments) if call.tool == "read" else self._search(call)
        except _Mistake as mistake:
            return str(mistake)
        renderer, packer = self._script, Packer(self._script, self._factors)
        facts = [fact for fact in found.facts if not renderer.has(fact)]
        talk = [p for p in found.passages if not renderer.has(p) and not self._is_the_question(p)]
        lines = renderer.facts(packer.facts(facts, room * FACTS_SHARE))
        lines += renderer.talk(packer.talk(talk, room - self._factors.count(lines)))
        return lines or NOTHING

    def _is_the_question(self, passage: Passage) -> bool:
        here = self._channels.here
        asked = here and (here.number, self._question.message)
        return (passage.channel, passage.message) == asked and not passage.file_name

    def _search(self, call: ToolCall) -> search.Found:
        query, person, when = (
            str(call.arguments.get(name) or "")[:MAX_QUERY_CHARS] for name in ("query", "person", "when")
        )
        if call.tool != "search" or not (query or person or when):
            raise _Mistake("Call search with a query, a person or a time, or read with a line.")
        authors = across.people_called(self._channels, person) if person else []
        if person and not authors:
            raise _Mistake("Nobody of that name has written here.")
        periods = periods_in(when, self._channels.clock())
        if when and not periods:
            raise _Mistake('Give the time like "2026-03-14", "March 2026" or "from March 1 to March 14".')
        narrowed = Query(query, only_by=tuple(authors), only_in=tuple(periods))
        return across.search(self._channels, narrowed, HITS)

    def _read(self, arguments: Mapping[str, object]) -> search.Found:
        line, cited = arguments.get("line"), self._script.cited
        if not isinstance(line, int) or not 1 <= line <= len(cited):
            raise _Mistake("There is no line with that number.")
        item = cited[line - 1]
        found = self._channels.read(lambda one: _around(one, item), self._channels.numbered([item.channel]))
        return search.Found(found.get(item.channel, []))


def _around(channel: Channel, item: Passage | Fact) -> list[Passage]:
    db = channel.db
    centres = [item] if isinstance(item, Passage) else passages.of_message(db, item.message or "")[:1]
    return [near for centre in centres for near in passages.around(db, centre, REACH)]
