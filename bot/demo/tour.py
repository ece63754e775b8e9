"""A tour of the real pipeline, in a temporary folder."""

import asyncio
import sys
import tempfile
from dataclasses import replace
from importlib.resources import as_file, files
from pathlib import Path

from adapters.terminal import Terminal, source_lines
from bot.answering import Answer
from bot.cli.asking import operator, stream
from bot.cli.console import opened, show
from bot.cli.moving import load
from bot.cli.tables import console, explain_prompt
from bot.commands.forget import carry_out, preview
from bot.commands.remember import pin
from bot.home import Home
from bot.service import Service
from memory import composer, forgetting
from memory.question import Question
from memory.strategies import STRATEGIES

CHANNEL = "kiln-and-kettle"
BUDGET = 2000  # small, so that a year of this chat is several times too long for it
EARLY_QUESTION = "Is there any food that we must keep away from Priya?"
EARLY_WORDS = "sesame"
ORDER_QUESTION = "补发给里斯本咖啡馆的那批杯子，订单号是多少？"


def tour() -> None:
    with tempfile.TemporaryDirectory(prefix="lore-demo-") as folder:
        fixed = {"lore_budget": BUDGET, "lore_strategy": "full"}
        with opened(lore_data_dir=Path(folder), **fixed) as home:
            _heading("A year in the chat of Kiln & Kettle, a fictional pottery studio")
            show("The first run downloads the embedding model and prepares it, which takes a minute.")
            with as_file(files("bot.demo") / "fictional_team.jsonl") as path:
                load(home, [path])
            asyncio.run(_steps(home))


async def _steps(home: Home) -> None:
    channel, say = home.readable(CHANNEL), home.notices
    async with Service(home) as service:
        show(pin(channel, operator(), "studio closing time = 19:00", say))

        _heading("1. Something said in January, asked about in December")
        answer = await _ask(service, EARLY_QUESTION)
        window = replace(service.budget, strategy=STRATEGIES["tokens"])
        sliding = composer.compose(channel, Question(EARLY_QUESTION, operator()), window)
        for name, prompt in (("A sliding window", sliding), ("Lore", answer.prompt)):
            verdict = "has" if EARLY_WORDS in prompt.text else "has lost"
            show(f"{name}, in {prompt.tokens:,} tokens, {verdict} the message about {EARLY_WORDS}.")

        _heading("2. An exact order number among look-alikes, asked for in Chinese")
        answer = await _ask(service, ORDER_QUESTION)

        _heading("3. Where that request's tokens went")
        explain_prompt(answer.prompt, BUDGET)

        _heading(f"4. /forget {EARLY_WORDS}, and the first question again")
        plan = forgetting.words(channel, EARLY_WORDS)
        show(preview(channel, plan, say))
        show(f"{carry_out(home.workspace, channel, plan, say)}\n")
        answer = await _ask(service, EARLY_QUESTION)
        verdict = "still" if EARLY_WORDS in answer.prompt.text else "no longer"
        show(f"The word {EARLY_WORDS} is {verdict} in the prompt.")

        if sys.stdin.isatty() and sys.stdout.isatty():
            _heading("Your turn: ask anything, or press Ctrl-D to leave")
            info = home.workspace.find(CHANNEL).info
            service.listen_to(Terminal(info, operator(), home.clock, sys.stdin, sys.stdout), operator=True)
            await service.run(asyncio.Event())


async def _ask(service: Service, question: str) -> Answer:
    console().print(f"> @Lore {question}", style="bold cyan")
    answer = await service.answerer.answer(
        service.home.readable(CHANNEL), Question(question, operator()), stream
    )
    show(f"\n{source_lines(answer.sources)}")
    return answer


def _heading(text: str) -> None:
    console().print(f"\n{text}", style="bold")
