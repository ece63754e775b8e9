"""A tour of the real pipeline, in a temporary folder. Each verdict is worked out from what happened."""

import asyncio
import re
import sys
import tempfile
from dataclasses import replace
from importlib.resources import as_file, files
from pathlib import Path

from bot.answering.answerer import Answer
from bot.answering.asking import AnswerTarget, Asking
from bot.answering.reach import Reach
from bot.cli.asking import converse
from bot.cli.console import opened, operator
from bot.cli.demo.members import DemoPlatform
from bot.cli.demo.screen import Screen
from bot.cli.importing import load
from bot.cli.tables import explain_prompt
from bot.features.forget import preview, report
from bot.features.teaching.remember import pin
from bot.ops.import_export import Importer
from bot.service import Service
from memory.api import STRATEGIES, Question
from memory.records import Author, ReachLevel

CHANNEL = "kiln-and-kettle"
BUDGET = 2000  # small, so that a year of this chat is several times too long for it
PINNED = "studio closing time = 19:00"
FOOD_QUESTION, FOOD = "Does Priya have any dietary restrictions?", "sesame"
ORDER_QUESTION, ORDER = "补发给里斯本咖啡馆的那批杯子，订单号是多少？", "KK-20741"
RENT_QUESTION, RENT = "What will the studio rent be?", "2,350"
_ORDER_NUMBER = re.compile(r"KK-\d+")
# The operator's own values for these would crowd the budget, or expire the chat.
_SETTINGS = {
    "lore_budget": BUDGET,
    "lore_strategy": "full",
    "lore_instructions_file": None,
    "lore_retention_days": None,
}


def tour() -> None:
    async def walk(service: Service) -> None:
        async with service:
            await Tour(service, screen).walk()

    screen = Screen(highlights=[FOOD, ORDER, RENT])
    with (
        tempfile.TemporaryDirectory(prefix="lore-demo-") as folder,
        opened(lore_data_dir=Path(folder), **_SETTINGS) as app,
        as_file(files("bot.cli.demo") / "fictional_team.jsonl") as chat,
        as_file(files("bot.cli.demo") / "owners.jsonl") as owners,
    ):
        screen.heading("A year in the chat of Kiln & Kettle, a fictional pottery studio")
        screen.aside("The first run downloads the embedding model and prepares it, which takes a while.")
        load(app, Importer(app.memory, include_private=True), [chat, owners])
        asyncio.run(walk(Service(app)))


class Tour:
    def __init__(self, service: Service, screen: Screen) -> None:
        self._service = service
        self._screen = screen
        self._app = service.app
        self._channel = service.app.readable(CHANNEL)
        self._chat = list(self._channel.messages())
        platform = DemoPlatform(
            self._channel.record.info, operator(), [], self._app.clock, sys.stdin, sys.stdout
        )
        reach = Reach(self._app.memory, platform, ReachLevel.OPEN, operator=True)
        self._asking = Asking(self._app.memory, service.reader, service.answerer, reach, per_hour=None)

    async def walk(self) -> None:
        self._introduce()
        await self._screen.step("1. Something said once, in January")
        await self._recall_the_allergy()
        await self._screen.step("2. An exact order number among look-alikes, in Chinese")
        answer = await self._recall_the_order()
        await self._screen.step("3. Where that request's tokens went")
        explain_prompt(answer.prompt, BUDGET)
        await self._screen.step("4. A DM draws on what its asker may read, and on nothing else")
        await self._ask_by_dm()
        await self._screen.step("5. A posted answer draws on what everyone there may read")
        await self._ask_in_the_open()
        await self._screen.step("6. Forgetting")
        await self._forget_the_allergy()
        if sys.stdin.isatty() and sys.stdout.isatty():
            await self._screen.step("Your turn. Try: when are the evening classes?")
            await converse(self._app, CHANNEL)
        self._screen.aside(
            "\nNext: `lore import` your own history, or `lore manifest` for Slack and Discord."
        )

    def _introduce(self) -> None:
        people = {message.author for message in self._chat}
        self._screen.say(
            f"Lore has read {len(self._chat)} messages by {len(people)} people. "
            f"Each question gets {BUDGET:,} tokens."
        )
        self._screen.typed(f"/remember {PINNED}")
        self._screen.say(pin(self._channel, operator(), PINNED, self._app.notices))

    async def _recall_the_allergy(self) -> None:
        answer = await self._ask(FOOD_QUESTION)
        newest_that_fit = replace(self._service.budget, strategy=STRATEGIES["tokens"])
        window = self._channel.scope.prompt(Question(FOOD_QUESTION, operator()), newest_that_fit).prompt
        for name, prompt in (("A sliding window", window), ("Lore's prompt", answer.prompt)):
            oldest, holds = min(line.time for line in prompt.renderer.cited), FOOD in prompt.text
            self._screen.verdict(
                holds,
                f"{name} ({prompt.tokens:,} tokens) reaches back to {oldest:%B}, "
                f"and {'holds' if holds else 'has lost'} the allergy.",
            )

    async def _recall_the_order(self) -> Answer:
        answer = await self._ask(ORDER_QUESTION)
        alike = {number for message in self._chat for number in _ORDER_NUMBER.findall(message.text)}
        first = next(iter(_ORDER_NUMBER.findall(answer.text)), "none")
        self._screen.verdict(
            first == ORDER,
            f"Of {len(alike)} look-alikes, the replacement order is {ORDER}. The answer leads with {first}.",
        )
        return answer

    async def _ask_by_dm(self) -> None:
        app, screen = self._app, self._screen
        screen.aside("Mara is in the private channel #owners, and Priya is not.")
        for name, may_read in (("Mara", True), ("Priya", False)):
            screen.typed(f"{name}, by DM: {RENT_QUESTION}")
            question = Question(RENT_QUESTION, Author(f"local:{name}", name), dm=True)
            answer = (
                await self._asking.answer(question, AnswerTarget(None, app.notices, True, screen.stream))
            ).answer
            screen.sources(answer.sources)
            holds = RENT in answer.prompt.text or "#owners" in answer.prompt.text
            what = (
                "holds the rent from #owners" if holds else "holds neither the rent nor that channel's name"
            )
            screen.verdict(holds == may_read, f"{name}'s prompt {what}.")

    async def _ask_in_the_open(self) -> None:
        app, screen = self._app, self._screen
        for here, there, text, word, may_read in (
            ("owners", CHANNEL, FOOD_QUESTION, FOOD, True),
            (CHANNEL, "owners", RENT_QUESTION, RENT, False),
        ):
            screen.typed(f"Mara, in #{here}: @Lore {text}")
            target = AnswerTarget(app.readable(here).record, app.notices, write=screen.stream)
            answer = (await self._asking.answer(Question(text, Author("local:Mara", "Mara")), target)).answer
            screen.sources(answer.sources)
            holds = word in answer.prompt.text
            screen.verdict(
                holds == may_read,
                f"{'Everyone' if may_read else 'Not everyone'} there may read #{there}, "
                f"and the prompt {'draws' if holds else 'does not draw'} on it.",
            )

    async def _forget_the_allergy(self) -> None:
        app, screen, before = self._app, self._screen, self._copies_on_disk()
        plan = self._channel.forgetting.words(FOOD)
        screen.typed(f"/forget {FOOD}")
        screen.say(preview(self._channel, plan, app.notices))
        screen.typed(app.notices("button.confirm"))
        self._channel.forgetting.carry_out(plan)
        screen.say(report(plan, app.notices))
        gone, after = FOOD not in (await self._ask(FOOD_QUESTION)).prompt.text, self._copies_on_disk()
        screen.verdict(gone, f"The word is {'no longer' if gone else 'still'} in the prompt.")
        screen.verdict(not after, f"Copies of it in the data folder's bytes: {before} before, {after} now.")

    async def _ask(self, question: str) -> Answer:
        self._screen.typed(f"@Lore {question}")
        answer = await self._service.answerer.answer(
            self._channel.scope, Question(question, operator()), self._screen.stream
        )
        self._screen.sources(answer.sources)
        return answer

    def _copies_on_disk(self) -> int:
        """Count the word in the folder's bytes.

        That drops SQLite's locks, which is harmless where nobody shares the folder.
        """
        paths = filter(Path.is_file, self._app.memory.folder.rglob("*"))
        return sum(path.read_bytes().count(FOOD.encode()) for path in paths)
