"""ask, search and chat"""

import asyncio
import sys
import time
from collections.abc import Iterator
from datetime import tzinfo
from typing import TYPE_CHECKING, Annotated

import typer

from adapters.terminal import Terminal, next_line, source_lines
from bot.cli.console import ChannelOption, JsonOption, complain, opened, operator, show, show_json
from memory.errors import LoreError
from memory.records import MAX_MESSAGE_CHARS, ChannelInfo
from memory.strategies import StrategyName

if TYPE_CHECKING:
    from bot.answering import Answer
    from bot.home import Home
    from bot.service import Service
    from memory.channel import Channel
    from memory.passages import Passage

commands = typer.Typer()

# More than this still to embed is left to `lore run` or `lore import`, and keywords serve meanwhile.
EMBED_FIRST = 2048
STDIN = ["-"]


@commands.command()
def ask(
    question: Annotated[list[str], typer.Argument(help="The question, or - to read one per line.")],
    channel: ChannelOption,
    budget: Annotated[int | None, typer.Option(metavar="N", help="Tokens for the whole request.")] = None,
    strategy: Annotated[StrategyName | None, typer.Option(help="How the prompt is composed.")] = None,
    explain: Annotated[bool, typer.Option("--explain", help="Show the prompt's layers.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Answer a question from a channel's memory, adding nothing to it."""
    from bot.cli.tables import explain_prompt
    from bot.service import Service
    from memory.question import Question

    async def answer_each(home: "Home") -> None:
        async with Service(home) as service:
            memory, dm = _ready(home, channel), home.workspace.find(channel).info.kind == "dm"
            lines = _lines(question)
            while text := await next_line(lines):
                asked, write = Question(text, operator(), dm=dm), None if as_json else _stream
                answer = await service.answerer.answer(home.readable(memory.id), asked, write)
                _show_answer(answer, as_json=as_json)
                if explain:
                    explain_prompt(answer.prompt, service.budget.tokens, stderr=as_json)

    as_json = as_json or question == STDIN
    flags = {"lore_budget": budget, "lore_strategy": strategy}
    with opened(**{name: value for name, value in flags.items() if value is not None}) as home:
        asyncio.run(answer_each(home))


@commands.command()
def search(
    query: Annotated[list[str], typer.Argument(help="What to look for, or - to read one per line.")],
    channel: ChannelOption,
    limit: Annotated[int, typer.Option(metavar="K", min=1, max=500, help="How many messages.")] = 10,
    as_json: JsonOption = False,
) -> None:
    """Find messages by keyword and by meaning, without Claude."""
    from memory.search import messages_for

    with opened() as home:
        memory, zone = _ready(home, channel), home.settings.lore_timezone
        for text in _lines(query):
            began = time.perf_counter()
            found = messages_for(home.readable(memory.id), text, limit)
            ms = round((time.perf_counter() - began) * 1000, 1)
            hits = [_hit(passage, zone) for passage in found]
            if as_json or query == STDIN:
                show_json({"ms": ms, "hits": hits})
            else:
                _show_hits(hits)


@commands.command()
def chat(
    channel: Annotated[
        str, typer.Option(metavar="C", help="A channel's name or id, or a new name.")
    ] = "terminal",
) -> None:
    """Talk to Lore in the terminal, commands included."""
    from bot.service import Service

    async def talk(home: "Home") -> None:
        async with Service(home) as service:
            if not home.workspace.matching(channel):
                _start_local(home, channel.removeprefix("#").strip())
            await converse(service, channel.strip())

    with opened() as home:
        asyncio.run(talk(home))


async def converse(service: "Service", channel: str) -> None:
    """Until the input ends."""
    from memory import erasure

    home = service.home
    memory, info = _ready(home, channel), home.workspace.find(channel).info
    terminal = Terminal(info, operator(), list(home.typed.values()), home.clock, sys.stdin, sys.stdout)
    service.listen_to(terminal, operator=True)
    if sys.stdin.isatty():
        complain(f"You are in #{info.name}. /{home.typed['lore']} help lists the commands; Ctrl-D leaves.")
    await service.run(asyncio.Event())
    erasure.purge(memory)


def _start_local(home: "Home", name: str) -> None:
    from memory.workspace import Standing

    if not name:
        raise LoreError("A channel needs a name; give one after --channel.")
    listing = home.workspace.register(ChannelInfo(f"local:{name}", name))
    home.workspace.update(listing, standing=Standing.STARTED)
    complain(f"Started a new channel, #{name}.")


def _ready(home: "Home", name: str) -> "Channel":
    from memory import vectors

    channel = home.readable(name)
    try:
        vectors.embed_pending(channel.db, channel.embedder, EMBED_FIRST)
    except LoreError as error:
        complain(f"Going on without new vectors. {error}")
    return channel


def _lines(words: list[str]) -> Iterator[str]:
    for line in filter(str.strip, sys.stdin) if words == STDIN else [" ".join(words)]:
        if not line.strip() or len(line) > MAX_MESSAGE_CHARS:
            raise LoreError(f"Give a question or a query of 1 to {MAX_MESSAGE_CHARS:,} characters.")
        yield line.strip()


async def _stream(text: str) -> None:
    show(text, end="")


def _show_answer(answer: "Answer", *, as_json: bool) -> None:
    if as_json:
        cited, prompt = [source.id for source in answer.sources if source.id], answer.prompt
        show_json(
            {"answer": answer.text, "sources": cited, "context": prompt.context, "tokens": prompt.tokens}
        )
    else:
        show(f"\n{source_lines(answer.sources)}", end="")  # its text has streamed


def _hit(passage: "Passage", zone: tzinfo) -> dict[str, str]:
    written = passage.time.astimezone(zone).isoformat()
    return {"id": passage.message, "author": passage.author.name, "time": written, "text": passage.text}


def _show_hits(hits: list[dict[str, str]]) -> None:
    for hit in hits:
        show(" ".join(f"{hit['time'][:10]} {hit['author']}: {hit['text']} (id {hit['id']})".split()))
    if not hits:
        complain("Nothing matches.")
