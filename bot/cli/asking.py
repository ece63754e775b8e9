"""The subcommands ask, search and chat."""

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
from memory.records import MAX_MESSAGE_CHARS, ChannelInfo, StrategyName

if TYPE_CHECKING:
    from bot.answering.answerer import Answer
    from bot.context import AppContext
    from memory.api import ChannelMemory, Passage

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
    from memory.api import Question

    async def answer_each(app: "AppContext") -> None:
        async with Service(app) as service:
            chosen, dm = _ready(app, channel), app.memory.channels.find(channel).info.kind == "dm"
            lines = _lines(question)
            while text := await next_line(lines):
                asked, write = Question(text, operator(), dm=dm), None if as_json else _stream
                answer = await service.answerer.answer(app.readable(chosen.id), asked, write)
                _show_answer(answer, as_json=as_json)
                if explain:
                    explain_prompt(answer.prompt, service.budget.tokens, stderr=as_json)

    as_json = as_json or question == STDIN
    flags = {"lore_budget": budget, "lore_strategy": strategy}
    with opened(**{name: value for name, value in flags.items() if value is not None}) as app:
        asyncio.run(answer_each(app))


@commands.command()
def search(
    query: Annotated[list[str], typer.Argument(help="What to look for, or - to read one per line.")],
    channel: ChannelOption,
    limit: Annotated[int, typer.Option(metavar="K", min=1, max=500, help="How many messages.")] = 10,
    as_json: JsonOption = False,
) -> None:
    """Find messages by keyword and by meaning, without Claude."""

    with opened() as app:
        chosen, zone = _ready(app, channel), app.settings.lore_timezone
        for text in _lines(query):
            began = time.perf_counter()
            found = app.readable(chosen.id).search(text, limit)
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
    with opened() as app:
        if not app.memory.channels.matching(channel):
            _start_local(app, channel.removeprefix("#").strip())
        asyncio.run(converse(app, channel.strip()))


async def converse(app: "AppContext", channel: str) -> None:
    """Serve the terminal as a platform, until its input ends."""
    from bot.service import Service

    chosen = _ready(app, channel)
    info = chosen.record.info
    terminal = Terminal(info, operator(), list(app.typed.values()), app.clock, sys.stdin, sys.stdout)
    async with Service(app, [terminal]) as service:
        if sys.stdin.isatty():
            complain(f"You are in #{info.name}. /{app.typed['lore']} help lists the commands; Ctrl-D leaves.")
        await service.run(asyncio.Event())
    chosen.forgetting.purge()


def _start_local(app: "AppContext", name: str) -> None:
    from memory.api import EnrolmentState

    if not name:
        raise LoreError("A channel needs a name; give one after --channel.")
    record = app.memory.channels.register(ChannelInfo(f"local:{name}", name))
    app.memory.channels.update(record, enrolment=EnrolmentState.STARTED)
    complain(f"Started a new channel, #{name}.")


def _ready(app: "AppContext", name: str) -> "ChannelMemory":

    channel = app.readable(name)
    try:
        channel.upkeep.embed(EMBED_FIRST)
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
