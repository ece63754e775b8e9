"""The model's tools. They are bound to the question's channels, which are never an argument."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from memory.channel_set import ChannelSet
from memory.errors import LoreError, StorageError
from memory.language import terms
from memory.language.quoting import quoted
from memory.language.tokens import Factors
from memory.prompting import texts
from memory.prompting.packing import Packer
from memory.prompting.query import own_passages
from memory.prompting.read_tool import stretch_around
from memory.prompting.renderer import PromptRenderer
from memory.prompting.table_tool import TableTool
from memory.search import hybrid, matching
from memory.search.hybrid import Results
from memory.search.query import Query, narrowed_query
from memory.search.question import Question
from memory.store.derived.facts import Fact
from memory.store.talk.passages import Passage

ROUNDS = 3
TOOL_ALLOWANCE = 6000  # tokens, for all the rounds' calls and results together
SMALLEST_ROUND = 1000  # with less left, the model's thinking might leave no room for results
SMALLEST_RESULT = 200  # holds the frame and any mistake's explanation
FRAME = 30  # tokens around a result
FACTS_SHARE = 0.25  # of a result
HITS = 60
NEAR_MISSES = 8  # the most that are offered where a word occurs nowhere
MAX_SHOWN_NUMBERS = 12
CALL_TOKENS = 40  # of a call, as its result repeats it
MORE_TOKENS = 22  # for saying how many more match
ABSENT_TOKENS = 30  # for the words that occur nowhere


@dataclass(frozen=True)
class ToolCall:
    id: str
    tool: str
    arguments: Mapping[str, object]


def tool_definitions() -> str:
    """The tools as the model is told of them, in JSON."""
    return texts.load("tools.json")


class ToolRunner:
    def __init__(
        self, channels: ChannelSet, question: Question, renderer: PromptRenderer, factors: Factors
    ) -> None:
        self.rounds = 0
        self.spent = 0
        self._channels = channels
        self._question = question
        self._renderer = renderer
        self._factors = factors
        self._tables = TableTool(channels, renderer, factors)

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
        """The call again, and then what it found, numbered on from the prompt's lines."""
        repeated = f"{call.tool} {json.dumps(call.arguments, ensure_ascii=False)}"
        heading = f"For {self._factors.clip(quoted(repeated), CALL_TOKENS)}\n"
        room -= self._factors.count(heading)
        try:
            match call.tool:
                case "search":
                    return heading + self._search(call.arguments, room)
                case "read":
                    return heading + self._read(call.arguments, room)
                case "table":
                    return heading + self._tables.result(self._line(call.arguments), call.arguments, room)
            raise LoreError("Call search with a query, a person or a time, or read with a line.")
        except StorageError:
            raise
        except LoreError as mistake:
            return f"{heading}{mistake}"

    def _search(self, arguments: Mapping[str, object], room: float) -> str:
        """New hits without padding, and what else there is. The same call again gives the next ones."""
        query = narrowed_query(
            self._channels, *(str(arguments.get(name) or "") for name in ("query", "person", "when"))
        )
        query = replace(query, without=own_passages(self._channels, self._question))
        renderer, packer = self._renderer, Packer(self._renderer, self._factors)
        found = hybrid.listed(self._channels, query, HITS + len(renderer.cited))
        hits, lacking = _without_padding(found), self._lacking(query, found)
        shown = [renderer.number(hit) for hit in hits if renderer.has(hit)][:MAX_SHOWN_NUMBERS]
        new = [hit for hit in hits if not renderer.has(hit)][: NEAR_MISSES if lacking else None]
        remarks = lacking + (f"Already shown: lines {', '.join(map(str, shown))}.\n" if shown else "")
        room -= MORE_TOKENS + self._factors.count(remarks)
        lines = renderer.facts(
            packer.facts([one for one in found.facts if not renderer.has(one)], room * FACTS_SHARE)
        )
        lines += renderer.talk(packer.talk(new, room - self._factors.count(lines)))
        if (more := found.matches - sum(map(renderer.has, found.exact))) > 0:
            remarks += f"{more} more match in full. Repeat the call for the next, or narrow it.\n"
        return remarks + lines or "Nothing was found."

    def _lacking(self, query: Query, found: Results) -> str:
        """The remark on a phrase, or on words, that no message holds."""
        nobody = f"No message{' by that person' * bool(query.only_by)}{' of that time' * bool(query.only_in)}"
        if query.phrase and not found.matches:
            return f"{nobody} holds that phrase.\n"
        words = (
            word
            for word in query.text.split()
            if (own := matching.terms_of(word)) and found.absent.issuperset(own)
        )
        absent = self._factors.clip(quoted(", ".join(words)), ABSENT_TOKENS)
        return absent and f"{nobody} holds: {absent}\n"

    def _line(self, arguments: Mapping[str, object]) -> Passage | Fact:
        line, cited = str(arguments.get("line")), self._renderer.cited
        if not (line.isdecimal() and len(line) < 9 and 1 <= int(line) <= len(cited)):
            raise LoreError("There is no line with that number.")
        return cited[int(line) - 1]

    def _read(self, arguments: Mapping[str, object], room: float) -> str:
        item, direction = self._line(arguments), str(arguments.get("direction"))
        read = self._channels.read(
            lambda one: stretch_around(one, item, direction, self._renderer, self._factors, room),
            self._channels.numbered([item.channel]),
        )
        return read.get(item.channel, "That channel cannot be read now.")


def _without_padding(found: Results) -> list[Passage]:
    """The hits that match by themselves, and the replies to the questions among those."""
    hits = [hit for hit in found.passages if hit not in found.weak]
    asking = [hit for hit in hits if hit not in found.beside and terms.is_question(hit.text)]
    return [hit for hit in hits if hit not in found.beside or any(_answers(hit, one) for one in asking)]


def _answers(reply: Passage, question: Passage) -> bool:
    follows = reply.previous == question.seq or reply.parent == question.message
    return follows and reply.channel == question.channel
