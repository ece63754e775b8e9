"""The composer: memory, in layers, within a budget. Models attend most to a prompt's start and end."""

import json
import math
from dataclasses import dataclass, replace
from typing import Any

from memory.channel_set import ChannelSet
from memory.erasure import applying
from memory.errors import LoreError
from memory.language.cleaning import safe
from memory.language.quoting import quoted
from memory.language.tokens import picture_tokens
from memory.prompting import recent, texts
from memory.prompting.packing import PATIENCE, Packer
from memory.prompting.prompt import Budget, Layer, Prompt
from memory.prompting.query import MAX_SEARCHES, query_for
from memory.prompting.renderer import PromptRenderer
from memory.prompting.subjects import subject_of
from memory.prompting.table_tool import table_rows_among
from memory.prompting.tools import tool_definitions
from memory.records import Picture, Role
from memory.search import hybrid, loading
from memory.search.hybrid import SHORT_LINE, Results
from memory.search.question import Question
from memory.store import provenance
from memory.store.derived import facts, summary
from memory.store.derived.facts import Fact
from memory.store.provenance import Seen
from memory.store.talk import passages, pictures
from memory.store.talk.passages import Passage

MIN_ROOM = 120  # tiktoken's tokens for the time, the asker and the start of a question
ENVELOPE = 12  # tokens for roles and the seams between blocks
ASKER_TOKENS = 20  # so that no name can crowd out its question
MAX_KEY_FACTS = 100  # more than their cap holds at any usual budget
MAX_FILE_NAME = 80
QUOTES = 5
COVERAGE_SHARE = 0.05  # of what is left; in a tight budget a line of talk is worth more
TABLE_TOOL_SHARE = 0.3  # of the room; the question may take the rest
REMARK_SLACK = 10  # tokens, since a remark is counted before its figures are known
EARLIER_TOKENS = 300  # of an earlier question or answer, so that a long one leaves room for the others


@dataclass(frozen=True)
class LayerSpec:
    """A layer's name, heading and cap."""

    name: str
    share: float  # its cap, of the room that the instructions leave
    heading: str
    cut: str  # what goes when it is over its cap


# In the prompt's order. Recall is filled last, so it gets whatever the others leave unused.
KEY_FACTS = LayerSpec("key facts", 0.15, "# Key facts\n", "whole, from the back")
SUMMARY = LayerSpec("summary", 0.08, "# Summary\n  ", "its end")
PICTURES = LayerSpec("pictures", 0.4, "", "descriptions stand in")
DOCUMENT = LayerSpec("document", 0.85, "# Asked about\n", "its end, but for matching parts")
FINDINGS = LayerSpec("findings", 0.95, "# Found by readers\n", "repeats, then the least important")
RECALL = LayerSpec("recall", 1.0, "# Recalled\n", "least worth per token")
RECENT = LayerSpec(
    "recent talk", 1.0, "# Recent talk\n", "oldest, least important"
)  # its strategy narrows it
BEARING = LayerSpec("bearing facts", 0.6, "# Facts that bear on the question\n", "least relevant")
QUESTION = LayerSpec("question", 0.7, "# Question\n", "its end")


def compose(channels: ChannelSet, question: Question, budget: Budget) -> Prompt:
    if channels.here:
        applying.apply_ledger(channels.here)
    draft = _Draft(channels, replace(question, text=safe(question.text)), budget)
    while (prompt := draft.written()).tokens > budget.tokens:  # the lines' counts add up only roughly
        draft.trim(prompt.tokens - budget.tokens)
    return prompt


def check_budget(budget: Budget) -> None:
    if not fits(budget):
        raise LoreError(
            f"A budget of {budget.tokens} tokens is too small for the instructions and a question. "
            f"Set LORE_BUDGET or --budget to at least {_smallest(budget)}."
        )


def fits(budget: Budget) -> bool:
    return budget.tokens >= _smallest(budget)


def _smallest(budget: Budget) -> int:
    fixed = max(_fixed_part(budget, dm=True, alone=alone)[-1] for alone in (True, False))
    return math.ceil(fixed + MIN_ROOM * budget.factors.other)


def _fixed_part(budget: Budget, *, dm: bool, alone: bool) -> tuple[list[object], str, float]:
    """The tools, the instructions, and their tokens."""
    tools = json.loads(tool_definitions()) if budget.strategy.full else []
    if alone:
        role = {"whose": "this chat channel's", "unable": "see other channels or change memory"}
        setting = texts.load("dm.txt") if dm else ""
    else:
        role, setting = {"whose": "a team's", "unable": "change memory"}, texts.load("across.txt")
    parts = [texts.load("answer.txt").format(**role), setting, budget.operator_instructions]
    instructions = "\n".join(filter(None, parts))
    tokens = ENVELOPE + budget.factors.count_recurring(f"{json.dumps(tools)}\n{instructions}")
    if tokens + MIN_ROOM * budget.factors.other > budget.tokens:  # the question needs the room more
        return [], instructions, ENVELOPE + budget.factors.count(f"[]\n{instructions}")
    return tools, instructions, tokens


class _Draft:
    """Chooses each layer's content, beginning with those that must not depend on the question."""

    def __init__(self, channels: ChannelSet, question: Question, budget: Budget) -> None:
        check_budget(budget)
        self.channels, self.question, self.factors = channels, question, budget.factors
        self.here = here = channels.here
        self.strategy = strategy = budget.strategy
        self.tools, self.instructions, self.fixed = _fixed_part(
            budget, dm=question.dm, alone=bool(channels.alone)
        )
        self.room = self.left = budget.tokens - self.fixed
        self.packer = Packer(self._renderer(), self.factors)
        self.caps: dict[LayerSpec, float] = {}
        self.offered: dict[LayerSpec, int] = {}

        self.key_facts = self._facts(
            KEY_FACTS, facts.key(here.db, MAX_KEY_FACTS) if here and strategy.full else []
        )
        kept = summary.get(here.db) if here and strategy.summary else summary.Summary()
        self.summary = self._clipped(SUMMARY, kept.text or "")
        self.unnumbered = (
            kept.seen | provenance.of_messages(here.db, [question.message or ""]) if here else Seen()
        )
        self.subject = subject = subject_of(channels, question, strategy)
        self.asked = self._clipped(QUESTION, question.text or "(only a mention)", self._frame())
        talk = recent.gather(here if subject.wants_recent_talk else None, question, strategy)
        self.pictures = self._pictures(talk.messages_with_pictures(question))
        subject.pictures = len(self.pictures)
        self.found = self._search()
        self.asked = self._coverage() + self.asked
        self.bearing = self._facts(BEARING, self.found.facts)
        self.subject_layer = {one.name: one for one in (DOCUMENT, FINDINGS)}[subject.layer]
        further = subject.further(self.left) if strategy.full else []
        self.remarks = self._make_room_for_remark()
        self.of_subject = self._of_subject()
        self.earlier = self._earlier()
        self.recent = self._recent(list(filter(subject.admits, talk.ranked)))
        shown, recalled = {one.key for one in self.recent}, dict.fromkeys([*self.found.passages, *further])
        unseen = [passage for passage in recalled if passage.key not in shown and subject.admits(passage)]
        self.recall = self.packer.talk(unseen, self._open(RECALL, len(unseen)))
        if self._offer_table_tool():
            self.recall = self.packer.talk(unseen, self._open(RECALL, len(unseen)))

    def written(self) -> Prompt:
        renderer = self._renderer()
        contents = {
            KEY_FACTS: renderer.facts(self.key_facts),
            SUMMARY: self.summary,
            PICTURES: "".join(caption for caption, _ in self.pictures),
            self.subject_layer: renderer.talk(self.of_subject),
            RECALL: renderer.talk(self.recall),
            RECENT: renderer.talk(self.recent) + "".join(reversed(self.earlier)),
            BEARING: renderer.facts(self.bearing),
            QUESTION: self._remark(renderer.passages) + self.asked,
        }
        texts = {spec: content and spec.heading + content for spec, content in contents.items()}
        counts = {spec: self.factors.count(text) for spec, text in texts.items()}
        counts[PICTURES] += sum(picture_tokens(picture) for _, picture in self.pictures)
        stable = texts[KEY_FACTS] + texts[SUMMARY]
        body = texts[self.subject_layer] + texts[RECALL] + texts[RECENT] + texts[BEARING] + texts[QUESTION]
        return Prompt(
            tools=self.tools,
            instructions=self.instructions,
            stable=stable,
            pictures=self.pictures,
            body=body,
            renderer=renderer,
            layers=self._layers(counts),
            text="\n".join([json.dumps(self.tools), self.instructions, stable + texts[PICTURES], body]),
            tokens=math.ceil(self.fixed + sum(counts.values())),
            clipped=self.offered[QUESTION] > 1,
            best=[*self.bearing, *self._quotable(renderer)[:QUOTES]],
            unnumbered={self.here.number: self.unnumbered} if self.here else {},
            subject=self.subject,
        )

    def trim(self, excess: int) -> None:
        layers: list[list[Any]] = [
            self.recall,
            self.recent,
            self.earlier,
            self.bearing,
            self.of_subject,
            self.pictures,
            self.key_facts,
        ]
        if not any(layers):
            raise LoreError("The budget is too small for this question. Raise LORE_BUDGET or --budget.")
        del next(filter(None, layers))[-math.ceil(excess / SHORT_LINE / self.factors.other) :]

    def _offer_table_tool(self) -> bool:
        """Only where a table is asked about or matches the question, since the tool costs tokens."""
        matching = {passage.key for passage in self.found.passages if passage not in self.found.weak}
        shown = [*self.of_subject, *(one for one in (*self.recall, *self.recent) if one.key in matching)]
        if not (self.tools and table_rows_among(self.channels, shown)):
            return False
        tool = json.loads(texts.load("table_tool.json"))
        cost = self.factors.count_recurring(json.dumps(tool))
        if fits := cost < self.room * TABLE_TOOL_SHARE:
            self.tools, self.fixed, self.left = [*self.tools, tool], self.fixed + cost, self.left - cost
        return fits

    def _renderer(self) -> PromptRenderer:
        renderer = PromptRenderer(self.channels)
        renderer.name(self.question.asker)  # met first, so that the asker has one label in every draft
        return renderer

    def _open(self, spec: LayerSpec, offered: int, share: float = 1.0) -> float:
        """The room for a layer's content, under its heading."""
        self.caps[spec], self.offered[spec] = min(self.left, self.room * spec.share * share), offered
        return self.caps[spec] - self.factors.count(spec.heading)

    def _spend(self, spec: LayerSpec, content: str) -> None:
        self.left -= self.factors.count(content and spec.heading + content)

    def _facts(self, spec: LayerSpec, ranked: list[Fact]) -> list[Fact]:
        chosen = self.packer.facts(ranked, self._open(spec, len(ranked)))
        self._spend(spec, self.packer.renderer.facts(chosen))
        return chosen

    def _make_room_for_remark(self) -> bool:
        """False where a tiny budget has none. The reader is told all the same."""
        cost = self.factors.count(self.subject.remark([]))
        if fits := cost + REMARK_SLACK < self.left:
            self.left -= cost
        return fits

    def _remark(self, shown: list[Passage]) -> str:
        remark = self.subject.remark(shown) if self.remarks else ""
        return remark and f"{remark}\n"

    def _of_subject(self) -> list[Passage]:
        room = self._open(self.subject_layer, self.subject.offered)
        chosen = self.subject.choose(self.found, self.packer, room)
        self._spend(self.subject_layer, self.packer.renderer.talk(chosen))
        return chosen

    def _earlier(self) -> list[str]:
        """The newest exchanges that fit, newest first. They are in no channel, so they have no numbers."""
        room, chosen = self._open(RECENT, 0, self.strategy.recent_share), []
        for pair in reversed(self.question.earlier):
            asked, answered = (
                self.factors.clip(quoted(safe(t)), min(EARLIER_TOKENS, room / 2.5)) for t in pair
            )
            exchange = f"(asked just before) {asked}\n(your answer) {answered}\n"
            room -= self.factors.count(exchange)
            if room < 0:
                break
            chosen.append(exchange)
        return chosen

    def _recent(self, ranked: list[Passage]) -> list[Passage]:
        earlier = "".join(self.earlier)
        offered = len(ranked) + len(self.question.earlier)
        room = self._open(RECENT, offered, self.strategy.recent_share) - self.factors.count(earlier)
        patience = PATIENCE if self.strategy.weighs else 0  # a window has no holes
        chosen = self.packer.talk(ranked, room, patience=patience)
        self._spend(RECENT, self.packer.renderer.talk(chosen) + earlier)
        return chosen

    def _clipped(self, spec: LayerSpec, text: str, frame: str = "") -> str:
        whole = quoted(text)
        kept = self.factors.clip(whole, self._open(spec, bool(whole)) - self.factors.count(f"{frame} \n"))
        content = f"{frame}{kept}\n" if frame or kept else ""
        self.offered[spec] += bool(content) and kept != whole  # what was cut off counts as one more piece
        self._spend(spec, content)
        return content

    def _frame(self) -> str:
        renderer = self.packer.renderer
        task = self.subject.task(renderer)
        asker = self.factors.clip(renderer.name(self.question.asker), ASKER_TOKENS * self.factors.other)
        return f"{renderer.time_line()}\n{task}Asked by {asker}: "

    def _coverage(self) -> str:
        """Which dates memory covers, and which searches need no repeating, if there is room to say so."""
        times = [time.astimezone(self.packer.renderer.now.tzinfo) for time in loading.covered(self.channels)]
        line = f"Memory covers {min(times).date()} to {max(times).date()}.\n" if times else ""
        if line and self.tools and (searches := self.question.searches[:MAX_SEARCHES]):
            line += f"Already searched, in all of it: {quoted(safe('; '.join(searches)))}\n"
        if (cost := self.factors.count(line)) > self.left * COVERAGE_SHARE:
            return ""
        self.left -= cost
        self.caps[QUESTION] += cost
        return line

    def _pictures(self, messages: list[str]) -> list[tuple[str, Picture]]:
        found = []
        if self.here:
            illustrated = pictures.among(self.here.db, messages)
            self.unnumbered |= provenance.of_messages(self.here.db, illustrated)
            found = pictures.of_messages(self.here.db, illustrated)
        room, chosen = self._open(PICTURES, len(found)), []
        for author, name, picture in found:
            caption = f"# Image from {self.packer.renderer.name(author)}\n  {quoted(name[:MAX_FILE_NAME])}\n"
            cost = picture_tokens(picture) + self.factors.count(caption)
            if cost <= room:
                chosen.append((caption, picture))
                room -= cost
                self.left -= cost
        return chosen

    def _search(self) -> Results:
        channels, question = self.channels, self.question
        room = self.left / self.factors.other
        if self.strategy.recall == "hybrid" or self.subject.task(self.packer.renderer):
            return self.subject.search(channels, question, room)
        if self.strategy.recall == "nearest":
            return hybrid.nearest(channels, query_for(channels, question), room)
        return Results([])

    def _quotable(self, renderer: PromptRenderer) -> list[Passage]:
        found = self.found
        ranked = [p for p in found.passages if p not in found.weak] if found.passages else self.recent
        ranked = [*self.of_subject, *ranked]
        evidence = [
            p for p in ranked if renderer.has(p) and p.author.role is not Role.LORE and not p.asks_lore
        ]
        return passages.distinct(evidence)

    def _layers(self, counts: dict[LayerSpec, float]) -> list[Layer]:
        kept = {
            KEY_FACTS: len(self.key_facts),
            SUMMARY: int(bool(self.summary)),
            PICTURES: len(self.pictures),
            **({self.subject_layer: len(self.of_subject)} if self.subject.offered else {}),
            RECALL: len(self.recall),
            RECENT: len(self.recent) + len(self.earlier),
            BEARING: len(self.bearing),
            QUESTION: 1,
        }
        layers = [Layer("instructions", math.ceil(self.fixed), math.ceil(self.fixed), 1)]
        for spec, count in kept.items():
            tokens, cap, left_out = (
                math.ceil(counts[spec]),
                math.ceil(self.caps[spec]),
                self.offered[spec] - count,
            )
            layers.append(Layer(spec.name, tokens, cap, count, left_out, spec.cut if left_out else ""))
        return layers
