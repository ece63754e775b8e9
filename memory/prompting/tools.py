"""The model's tools. They are bound to the question's channels, which are never an argument."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from memory.channel_set import ChannelSet
from memory.errors import LoreError, StorageError
from memory.language.quoting import quoted
from memory.language.tokens import Factors
from memory.prompting import texts
from memory.prompting.packing import Packer
from memory.prompting.read_tool import stretch_around
from memory.prompting.renderer import PromptRenderer
from memory.search import across
from memory.search.narrowing import narrowed_query
from memory.search.question import Question
from memory.store.talk.passages import Passage

ROUNDS = 3
TOOL_ALLOWANCE = 6000  # tokens, for all the rounds' calls and results together
SMALLEST_ROUND = 1000  # with less left, the model's thinking might leave no room for results
SMALLEST_RESULT = 200  # holds the frame and any mistake's explanation
FRAME = 30  # tokens around a result
FACTS_SHARE = 0.25  # of a result
HITS = 60
NEAR_MISSES = 8  # the most that are offered where nothing holds the words
MAX_SHOWN_NUMBERS = 12
CALL_TOKENS = 40  # of a call, as its result repeats it
REMARKS = 45  # tokens for what a search says about its results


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
        renderer, packer = self._renderer, Packer(self._renderer, self._factors)
        found = across.search(self._channels, query, HITS + len(renderer.cited))
        asked = [hit for hit in found.passages if self._is_the_question(hit)]
        hits = [hit for hit in found.passages if hit not in found.weak and hit not in asked]
        unmatched = bool(query.wording.strip()) and found.matches <= len(asked)
        shown = [renderer.number(hit) for hit in hits if renderer.has(hit)][:MAX_SHOWN_NUMBERS]
        new = [hit for hit in hits if not renderer.has(hit)][: NEAR_MISSES if unmatched else None]
        room -= REMARKS + self._factors.count(str(shown))
        lines = renderer.facts(
            packer.facts([one for one in found.facts if not renderer.has(one)], room * FACTS_SHARE)
        )
        lines += renderer.talk(packer.talk(new, room - self._factors.count(lines)))
        more = max(found.matches - len(asked), len(hits)) - sum(map(renderer.has, hits))
        remarks = [
            "No message holds all these words." + " The closest follow." * bool(lines) if unmatched else "",
            f"Already shown: lines {', '.join(map(str, shown))}." if shown else "",
            f"About {more} more match. Repeat the call for the next, or narrow it."
            if more > 0 and not unmatched
            else "",
        ]
        return "".join(f"{remark}\n" for remark in remarks if remark) + lines or "Nothing was found."

    def _read(self, arguments: Mapping[str, object], room: float) -> str:
        line, cited = str(arguments.get("line")), self._renderer.cited
        if not (line.isdecimal() and len(line) < 9 and 1 <= int(line) <= len(cited)):
            raise LoreError("There is no line with that number.")
        item, direction = cited[int(line) - 1], str(arguments.get("direction"))
        read = self._channels.read(
            lambda one: stretch_around(one, item, direction, self._renderer, self._factors, room),
            self._channels.numbered([item.channel]),
        )
        return read.get(item.channel, "That channel cannot be read now.")

    def _is_the_question(self, passage: Passage) -> bool:
        here = self._channels.here
        asked = here and (here.number, self._question.message)
        return (passage.channel, passage.message) == asked and not passage.file_name
