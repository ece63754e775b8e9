"""The composer: memory, in layers, within a budget. Models attend most to a prompt's start and end."""

import json
import math
from dataclasses import replace
from typing import Any

from memory import facts, files, importance, prompts, recent, search
from memory.channel import Channel
from memory.errors import LoreError
from memory.facts import Fact
from memory.masking import mask
from memory.packing import PATIENCE, Packer
from memory.passages import Passage
from memory.prompt import Budget, Layer, Prompt
from memory.question import Question
from memory.records import Picture, Role
from memory.script import Script, quoted
from memory.tokens import picture_tokens

# Each layer's cap, as a share of the room that the instructions leave. Recall gets whatever is unused.
KEY_FACTS_SHARE = 0.15
SUMMARY_SHARE = 0.08
QUESTION_SHARE = 0.5
PICTURES_SHARE = 0.4
BEARING_FACTS_SHARE = 0.3

MIN_ROOM = 200  # for the time, the asker and the start of a question
ENVELOPE = 12  # tokens for roles and the seams between blocks
MAX_KEY_FACTS = 100
SHORT_LINE = 17  # tokens; enough hits are fetched to fill the room with such lines
QUOTES = 5

HEADINGS = {
    "key facts": "# Key facts\n",
    "summary": "# Summary\n",
    "recall": "# Recalled messages\n",
    "recent talk": "# Recent talk\n",
    "bearing facts": "# Facts that bear on the question\n",
}
CUT_BY = {
    "key facts": "whole, from the back",
    "summary": "its end",
    "pictures": "descriptions stand in",
    "recall": "lowest scores",
    "recent talk": "oldest, least important",
    "bearing facts": "least relevant",
    "question": "its end",
}


def compose(channel: Channel, question: Question, budget: Budget) -> Prompt:
    draft = _Draft(channel, replace(question, text=mask(question.text)), budget)
    prompt = draft.written()
    while prompt.tokens > budget.tokens:  # the sum of the lines' counts is close, not exact
        draft.trim()
        prompt = draft.written()
    return prompt


def check(budget: Budget) -> None:
    """Raise if the budget cannot hold the instructions, in a channel or in a DM."""
    _fixed_part(budget, dm=True)


def fits(budget: Budget) -> bool:
    try:
        check(budget)
    except LoreError:
        return False
    return True


def _fixed_part(budget: Budget, *, dm: bool) -> tuple[list[object], str, float]:
    """The tools, the instructions and the room that they leave."""
    tools = json.loads(prompts.load("tools.json")) if budget.strategy.full else []
    parts = [prompts.load("answer.txt"), prompts.load("dm.txt") if dm else "", budget.operator_instructions]
    instructions = "\n".join(filter(None, parts))
    room = budget.tokens - ENVELOPE - budget.factors.count(f"{json.dumps(tools)}\n{instructions}")
    if room < MIN_ROOM:
        raise LoreError(
            f"A budget of {budget.tokens} tokens is too small for the instructions and a question. "
            f"Set LORE_BUDGET or --budget to at least {math.ceil(budget.tokens - room + MIN_ROOM)}."
        )
    return tools, instructions, room


class _Draft:
    """Chooses each layer's content, those that must not depend on the question first."""

    def __init__(self, channel: Channel, question: Question, budget: Budget) -> None:
        self.channel, self.question, self.budget = channel, question, budget
        self.factors, strategy = budget.factors, budget.strategy
        self.tools, self.instructions, self.room = _fixed_part(budget, dm=question.dm)
        self.left = self.room
        self.packer = Packer(Script(channel), self.factors)
        self.caps: dict[str, float] = {}
        self.offered: dict[str, int] = {}

        key_facts = facts.current(channel.db, MAX_KEY_FACTS) if strategy.full else []
        self.key_facts = self._facts("key facts", key_facts, KEY_FACTS_SHARE)
        self.summary = self._clipped(
            "summary", (strategy.summary and channel.get("summary")) or "", SUMMARY_SHARE
        )
        self.asked = self._asked()
        talk = recent.gather(channel, question, strategy)
        self.pictures = self._pictures(talk.messages_with_pictures(question))
        found = self._search(talk)
        self.bearing = self._facts("bearing facts", found.facts, BEARING_FACTS_SHARE)
        patience = PATIENCE if strategy.weighs else 0  # a window has no holes
        self.recent = self._talk("recent talk", talk.ranked, strategy.recent_share, patience)
        shown = set(self.recent)
        self.recall = self._talk("recall", [p for p in found.passages if p not in shown], 1.0, PATIENCE)
        strong = [p for p in found.passages if p.id in found.strong or not found.strong]
        self.ranked = strong if strategy.recall else self.recent

    def written(self) -> Prompt:
        script = Script(self.channel)
        texts = {
            "key facts": script.facts(self.key_facts),
            "summary": self.summary and f"  {self.summary}\n",
            "recall": script.talk(self.recall),
            "recent talk": script.talk(self.recent),
            "bearing facts": script.facts(self.bearing),
        }
        texts = {name: text and HEADINGS[name] + text for name, text in texts.items()}
        stable = texts["key facts"] + texts["summary"]
        body = texts["recall"] + texts["recent talk"] + texts["bearing facts"] + self.asked
        captions = [caption for caption, _ in self.pictures]
        pixels = sum(picture_tokens(picture) for _, picture in self.pictures)
        counts = {name: self.factors.count(text) for name, text in texts.items()}
        counts["pictures"] = pixels + self.factors.count("\n".join(captions))
        counts["question"] = self.factors.count(self.asked)
        quotable = [
            p for p in self.ranked if script.has(p) and p.author.role is not Role.LORE and not p.asks_lore
        ]
        return Prompt(
            tools=self.tools,
            instructions=self.instructions,
            stable=stable,
            pictures=self.pictures,
            body=body,
            script=script,
            layers=self._layers(counts),
            text="\n".join([json.dumps(self.tools), self.instructions, stable, *captions, body]),
            tokens=math.ceil(self.budget.tokens - self.room + sum(counts.values())),
            clipped=self.offered["question"] > 1,
            best=[*self.bearing, *quotable[:QUOTES]],
        )

    def trim(self) -> None:
        layers: list[list[Any]] = [self.recall, self.recent, self.bearing, self.pictures, self.key_facts]
        next(filter(None, layers)).pop()

    def _cap(self, name: str, share: float, offered: int) -> float:
        """The room for a layer's content, under its heading."""
        self.caps[name], self.offered[name] = min(self.left, self.room * share), offered
        return self.caps[name] - self.factors.count(HEADINGS.get(name, ""))

    def _spend(self, name: str, text: str) -> None:
        if text:
            self.left -= self.factors.count(HEADINGS.get(name, "") + text)

    def _facts(self, name: str, ranked: list[Fact], share: float) -> list[Fact]:
        chosen = self.packer.facts(ranked, self._cap(name, share, len(ranked)))
        self._spend(name, self.packer.script.facts(chosen))
        return chosen

    def _talk(self, name: str, ranked: list[Passage], share: float, patience: int) -> list[Passage]:
        chosen = self.packer.talk(ranked, self._cap(name, share, len(ranked)), patience=patience)
        if name != "recall":  # the last layer, and the dearest to count
            self._spend(name, self.packer.script.talk(chosen))
        return chosen

    def _clipped(self, name: str, text: str, share: float, frame: str = "") -> str:
        whole = quoted(text)
        room = self._cap(name, share, bool(whole)) - self.factors.count(f"{frame}  \n")
        kept = self.factors.clip(whole, room)
        self.offered[name] += kept != whole and bool(kept)  # what was cut off counts as one more piece
        self._spend(name, f"{frame}  {kept}\n" if frame or kept else "")
        return kept

    def _asked(self) -> str:
        script, since = self.packer.script, self.question.since
        task = prompts.load("catchup.txt").format(since=script.minute(since)) + "\n" if since else ""
        frame = f"# Question\nIt is {script.minute(script.now)}.\n{task}{script.name(self.question.asker)}: "
        return frame + self._clipped(
            "question", self.question.text or "(only a mention)", QUESTION_SHARE, frame
        )

    def _pictures(self, messages: list[str]) -> list[tuple[str, Picture]]:
        found = files.pictures(self.channel.db, messages)
        room = self._cap("pictures", PICTURES_SHARE, len(found))
        chosen = []
        for author, name, picture in found:
            caption = f"# Image from {self.packer.script.name(author)}\n  {quoted(name[:80])}"
            cost = picture_tokens(picture) + self.factors.count(f"{caption}\n")
            if cost <= room:
                chosen.append((caption, picture))
                room -= cost
                self.left -= cost
        return chosen

    def _search(self, talk: recent.Recent) -> search.Found:
        question, limit = self.question, 1 + int(self.left / self.factors.other / SHORT_LINE)
        if question.since:
            return search.Found(importance.catch_up(self.channel.db, question.asker, question.since), [])
        match self.budget.strategy.recall:
            case "hybrid":
                query = search.query_for(self.channel, question, talk)
                return search.search(self.channel, query, limit, per_token=True)
            case "nearest":
                return search.nearest(self.channel, question, limit)
            case None:
                return search.Found([], [])

    def _layers(self, counts: dict[str, float]) -> list[Layer]:
        kept = {
            "key facts": len(self.key_facts),
            "summary": int(bool(self.summary)),
            "pictures": len(self.pictures),
            "recall": len(self.recall),
            "recent talk": len(self.recent),
            "bearing facts": len(self.bearing),
            "question": 1,
        }
        fixed = math.ceil(self.budget.tokens - self.room)
        layers = [Layer("instructions", fixed, fixed, 1)]
        for name, count in kept.items():
            left_out = max(0, self.offered[name] - count)
            why = CUT_BY[name] if left_out else ""
            layers.append(
                Layer(name, math.ceil(counts[name]), math.ceil(self.caps[name]), count, left_out, why)
            )
        return layers
