"""The subcommands ask, search, chat and mcp."""

import asyncio
import sys
import time
from collections.abc import Callable, Iterator
from datetime import tzinfo
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

from adapters.terminal import TAKEN_BACK, Terminal, next_line, source_lines
from bot.cli.console import JsonOption, YesOption, complain, counted, opened, operator, show, show_json
from memory.errors import LoreError, StorageError
from memory.records import LIBRARY, MAX_MESSAGE_CHARS, ChannelInfo, StrategyName

if TYPE_CHECKING:
    from bot.answering.answerer import Answer
    from bot.context import AppContext
    from memory.api import ChannelRecord
    from memory.api.scope import Hit, Scope

commands = typer.Typer()

# More than this still to embed is left to `lore run` or `lore import`, and keywords serve meanwhile.
EMBED_FIRST = 2048
EMBED_IN_A_HURRY = 64
STDIN = ["-"]

ChannelsOption = Annotated[
    list[str] | None,
    typer.Option(
        metavar="C", help="A channel's name or id. Repeat it for more; without it, the public ones."
    ),
]


@commands.command()
def ask(
    question: Annotated[list[str], typer.Argument(help="The question, or - to read one per line.")],
    channel: ChannelsOption = None,
    budget: Annotated[int | None, typer.Option(metavar="N", help="Tokens for the whole request.")] = None,
    strategy: Annotated[StrategyName | None, typer.Option(help="How the prompt is composed.")] = None,
    explain: Annotated[bool, typer.Option("--explain", help="Show the prompt's layers.")] = False,
    thorough: Annotated[
        bool, typer.Option("--thorough", help="Read the whole period or channel, after showing the cost.")
    ] = False,
    yes: YesOption = False,
    as_json: JsonOption = False,
) -> None:
    """Answer a question from memory, adding nothing to it."""
    from bot.answering.absence import as_catch_up
    from bot.cli.tables import explain_prompt
    from bot.cli.thorough import with_findings
    from bot.service import Service
    from memory.api import Question, Wanted

    async def answer_each(app: "AppContext") -> None:
        async with Service(app) as service:
            follow_library = _following_library(app, channel)
            _embed_first(app, _chosen(app, channel, tell=True))
            lines = _lines(question)
            while text := await next_line(lines):
                follow_library()
                scope = _scope(app, channel)
                asked = Question(text, operator(), dm=bool(scope.here and scope.here.info.kind == "dm"))
                if reading := await service.reader.read(scope, asked):
                    asked = reading.applied_to(asked, app.clock())
                if asked.wanted is Wanted.CATCH_UP:
                    asked = as_catch_up(asked, scope, app.memory)
                if thorough:
                    asked = await with_findings(service, scope, asked, yes=yes)
                answer = await service.answerer.answer(
                    scope, asked, None if as_json else _stream, take_back=partial(_stream, TAKEN_BACK)
                )
                _show_answer(answer, scope, as_json=as_json)
                if answer.wants_thorough_pass and not as_json:
                    complain("With --thorough, all of it is read.")
                if explain:
                    explain_prompt(answer.prompt, service.budget.tokens, stderr=as_json)

    if thorough and question == STDIN and not yes:
        raise LoreError("Standard input holds the questions, so it cannot confirm their cost. Pass --yes.")
    as_json = as_json or question == STDIN
    flags = {"lore_budget": budget, "lore_strategy": strategy}
    with opened(**{name: value for name, value in flags.items() if value is not None}) as app:
        asyncio.run(answer_each(app))


@commands.command()
def search(
    query: Annotated[list[str], typer.Argument(help="What to look for, or - to read one per line.")],
    channel: ChannelsOption = None,
    limit: Annotated[int, typer.Option(metavar="K", min=1, max=500, help="How many messages.")] = 10,
    as_json: JsonOption = False,
) -> None:
    """Find messages by keyword and by meaning, without Claude."""

    with opened() as app:
        follow_library = _following_library(app, channel)
        _embed_first(app, _chosen(app, channel, tell=True))
        for text in _lines(query):
            follow_library()
            began = time.perf_counter()
            scope = _scope(app, channel)
            found = scope.search(text, limit)
            ms = round((time.perf_counter() - began) * 1000, 1)
            hits = [_hit(hit, app.settings.lore_timezone) for hit in found]
            if as_json or query == STDIN:
                show_json({"ms": ms, "hits": hits})
            else:
                _show_hits(hits, with_channels=not scope.here)


@commands.command()
def chat(
    channel: Annotated[
        str, typer.Option(metavar="C", help="A channel's name or id, or a new name.")
    ] = "terminal",
) -> None:
    """Talk to Lore in the terminal, commands included."""
    if not sys.stdin:
        raise LoreError("Standard input is closed. Run `lore chat` in a terminal, or pipe lines into it.")
    with opened() as app:
        if not app.memory.channels.matching(channel):
            _start_local(app, channel.removeprefix("#").strip())
        asyncio.run(converse(app, channel.strip()))


@commands.command()
def mcp(channel: ChannelsOption = None) -> None:
    """Serve memory to other programs' agents, read-only, on stdio."""
    from bot.ops.default_channels import public_channels
    from bot.ops.mcp_server import server_for

    def served() -> list["ChannelRecord"]:
        follow_library()
        if channel:
            return app.memory.channels.with_numbers(numbers)
        return public_channels(app.memory, proven=True, library=bool(app.library))

    with opened() as app:
        # A client gives up on a server that is slow to start.
        follow_library = _following_library(app, channel, hurried=True)
        numbers = [record.number for record in _chosen(app, channel, tell=True, proven=True)]
        server_for(app.memory, served).run()


async def converse(app: "AppContext", channel: str) -> None:
    """Serve the terminal as a platform, until its input ends."""
    from bot.service import Service

    _following_library(app, None)
    chosen = app.readable(channel)
    _embed_first(app, [chosen.record])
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


def _chosen(
    app: "AppContext", names: list[str] | None, *, tell: bool = False, proven: bool = False
) -> list["ChannelRecord"]:
    """The named channels, or else the public ones. With `tell`, stderr says how many that leaves out."""
    from bot.ops.default_channels import public_channels

    if names:
        return list(dict.fromkeys(app.readable(name).record for name in names))
    if not (every := app.memory.channels.all()):
        raise LoreError("There are no channels yet. `lore import` adds some.")
    records = public_channels(app.memory, proven=proven, library=bool(app.library))
    left_out = (
        f"Left out {counted(len(every) - len(records), 'channel')}: private, closed, removed"
        f"{', from a Discord export' * proven} or a DM. Name one with --channel to include it."
    )
    if not records:
        raise LoreError(left_out)
    if tell and len(records) < len(every):
        complain(left_out)
    return records


def _scope(app: "AppContext", names: list[str] | None) -> "Scope":
    records = _chosen(app, names)
    scope = app.memory.scope(records[0]) if len(records) == 1 else app.memory.scope(None, records)
    if sys.stderr.isatty() and scope.must_load:
        complain("Loading the search index…")
    return scope


def _embed_first(app: "AppContext", records: list["ChannelRecord"], left: int = EMBED_FIRST) -> None:
    for record in records:
        try:
            left -= app.memory.channel(record).upkeep.embed(left)
        except LoreError as error:
            complain(f"Going on without new vectors. {error}")
            left = left if isinstance(error, StorageError) else 0  # the model would fail on the next too
        if left <= 0:
            return


def _following_library(
    app: "AppContext", names: list[str] | None, *, hurried: bool = False
) -> Callable[[], None]:
    """Bring the library up to date, unless other channels are named. The result does so again, if due."""
    from bot.sync.library import TURN_SECONDS

    library, due = app.library, 0.0
    wanted = not names or {LIBRARY.id, LIBRARY.name} & {name.removeprefix("#") for name in names}

    def follow() -> None:
        nonlocal due
        if not (library and wanted and time.monotonic() >= due):
            return
        while (report := library.follow(TURN_SECONDS)).waiting and not hurried:
            complain(f"Reading the library: {counted(report.waiting, 'file')} to go.")
        if report.problem:
            complain(report.problem)
        elif record := app.memory.channels.get(LIBRARY.id):
            _embed_first(app, [record], EMBED_IN_A_HURRY)
            if not (due or hurried) and (left := app.memory.channel(record).counts().to_embed):
                complain(f"Embedding {counted(left, 'passage')} of the library, which can take minutes.")
        due = time.monotonic() + app.timings.upkeep_round

    follow()
    return follow


def _lines(words: list[str]) -> Iterator[str]:
    if words == STDIN and not sys.stdin:
        raise LoreError("Standard input is closed. Pipe in one line each, or give the words in place of -.")
    for line in filter(str.strip, sys.stdin) if words == STDIN else [" ".join(words)]:
        if not line.strip() or len(line) > MAX_MESSAGE_CHARS:
            raise LoreError(f"Give a question or a query of 1 to {MAX_MESSAGE_CHARS:,} characters.")
        yield line.strip()


async def _stream(text: str) -> None:
    show(text, end="")


def _show_answer(answer: "Answer", scope: "Scope", *, as_json: bool) -> None:
    if as_json:
        only = scope.records[0].info.name
        citations = [{"id": s.id, "channel": s.channel or only, "url": s.url} for s in answer.sources]
        show_json(
            {
                "answer": answer.text,
                "sources": [source.id for source in answer.sources if source.id],
                "citations": citations,
                "context": answer.prompt.context,
                "tokens": answer.prompt.tokens,
                "failure": None if answer.ending.answered else answer.ending.name.lower(),
            }
        )
    else:
        show(f"\n{source_lines(answer.sources)}", end="")  # its text has streamed


def _hit(hit: "Hit", zone: tzinfo) -> dict[str, Any]:
    passage = hit.passage
    return {
        "id": passage.message,
        "author": passage.author.name,
        "time": passage.time.astimezone(zone).isoformat(),
        "text": passage.text,
        "channel": hit.record.info.name,
        "url": passage.url,
    } | ({"file": passage.within} if passage.within else {})


def _show_hits(hits: list[dict[str, Any]], *, with_channels: bool) -> None:
    for hit in hits:
        where = f"#{hit['channel']}" if with_channels else ""
        who = hit["author"] + (f" ({hit['file']})" if "file" in hit else "")
        show(" ".join(f"{hit['time'][:10]} {where} {who}: {hit['text']} (id {hit['id']})".split()))
    if not hits:
        complain("Nothing matches.")
