"""ask, search and chat"""

import asyncio
import getpass
import sys
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from adapters.terminal import Terminal, source_lines
from bot.cli.console import ChannelOption, JsonOption, complain, opened, show, show_json
from memory.errors import LoreError
from memory.records import MAX_MESSAGE_CHARS, Author, ChannelInfo
from memory.strategies import StrategyName

if TYPE_CHECKING:
    from bot.answering import Answer
    from bot.home import Home
    from memory.channel import Channel

commands = typer.Typer()

# More than this still to embed is left to `lore run` or `lore import`, and keywords serve meanwhile.
EMBED_FIRST = 2048


@commands.command()
def ask(
    question: Annotated[list[str], typer.Argument(help="The question, or - to read one per line.")],
    channel: ChannelOption,
    budget: Annotated[int | None, typer.Option(help="Tokens for the whole request.")] = None,
    strategy: Annotated[StrategyName | None, typer.Option(help="How the prompt is composed.")] = None,
    explain: Annotated[bool, typer.Option("--explain", help="Show the prompt's layers.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Answer a question from a channel's memory. Adds nothing to the channel."""
    from bot.cli.tables import explain_prompt
    from bot.service import Service
    from memory.question import Question

    async def answer_each(home: "Home") -> None:
        async with Service(home) as service:
            memory, dm = _ready(home, channel), home.workspace.find(channel).info.kind == "dm"
            for text in _lines(question):
                asked = Question(text, operator(), dm=dm)
                answer = await service.answerer.answer(
                    home.readable(memory.id), asked, None if as_json else stream
                )
                show_json(_as_json(answer)) if as_json else show(f"\n{source_lines(answer.sources)}", end="")
                if explain:
                    explain_prompt(answer.prompt, service.budget.tokens, stderr=as_json)

    as_json = as_json or question == ["-"]
    with opened(lore_budget=budget, lore_strategy=strategy) as home:
        asyncio.run(answer_each(home))


@commands.command()
def search(
    query: Annotated[list[str], typer.Argument(help="What to look for, or - to read one per line.")],
    channel: ChannelOption,
    limit: Annotated[int, typer.Option(min=1, max=500, help="How many messages.")] = 10,
    as_json: JsonOption = False,
) -> None:
    """Find the messages that best match, by keyword and by meaning. Calls no model provider."""
    from memory.search import messages_for

    with opened() as home:
        memory, zone = _ready(home, channel), home.settings.lore_timezone
        for text in _lines(query):
            began = time.perf_counter()
            found = messages_for(home.readable(memory.id), text, limit)
            ms = round((time.perf_counter() - began) * 1000, 1)
            hits = [
                {
                    "id": p.message,
                    "author": p.author.name,
                    "time": p.time.astimezone(zone).isoformat(),
                    "text": p.text,
                }
                for p in found
            ]
            if as_json or query == ["-"]:
                show_json({"ms": ms, "hits": hits})
                continue
            for hit in hits:
                show(" ".join(f"{hit['time'][:10]} {hit['author']}: {hit['text']} ({hit['id']})".split()))
            if not hits:
                complain("Nothing matches.")


@commands.command()
def chat(
    channel: Annotated[str, typer.Option(help="A channel's name or id, or a new name.")] = "terminal",
) -> None:
    """Talk to Lore in the terminal, commands included. What you say is remembered."""
    from bot.service import Service
    from memory import erasure
    from memory.workspace import Standing

    async def talk(home: "Home") -> None:
        async with Service(home) as service:
            if not home.workspace.matching(channel):
                name = channel.removeprefix("#")
                new = home.workspace.register(ChannelInfo(f"local:{name}", name))
                home.workspace.update(new, standing=Standing.STARTED)
            memory = _ready(home, channel)
            info = home.workspace.find(memory.id).info
            service.listen_to(Terminal(info, operator(), home.clock, sys.stdin, sys.stdout), operator=True)
            if sys.stdin.isatty():
                complain(
                    f"You are in #{info.name}. /{home.typed['lore']} help lists the commands; Ctrl-D leaves."
                )
            await service.run(asyncio.Event())
            erasure.purge(memory)

    with opened() as home:
        asyncio.run(talk(home))


def operator() -> Author:
    try:
        name = getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        name = "operator"
    return Author(f"local:{name}", name)


async def stream(text: str) -> None:
    show(text, end="")


def _ready(home: "Home", name: str) -> "Channel":
    from memory import vectors

    channel = home.readable(name)
    try:
        vectors.embed_pending(channel.db, channel.embedder, EMBED_FIRST)
    except LoreError as error:
        complain(f"Going on without new vectors. {error}")
    return channel


def _lines(words: list[str]) -> Iterator[str]:
    for line in filter(str.strip, sys.stdin) if words == ["-"] else [" ".join(words)]:
        if not line.strip() or len(line) > MAX_MESSAGE_CHARS:
            raise LoreError(
                f"A question takes from 1 to {MAX_MESSAGE_CHARS:,} characters; this one is outside that."
            )
        yield line.strip()


def _as_json(answer: "Answer") -> dict[str, object]:
    return {
        "answer": answer.text,
        "sources": [source.id for source in answer.sources if source.id],
        "context": answer.prompt.context,
        "tokens": answer.prompt.tokens,
    }
