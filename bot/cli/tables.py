"""Tables, bars and charts for the terminal."""

import statistics
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.table import Column, Table
from rich.text import Text

from adapters.terminal import printable
from bot.cli.console import counted, show
from bot.notices import excerpt

if TYPE_CHECKING:
    from memory.api import Prompt

BAR_WIDTH = 14
CHART_WIDTH = 60
SHOWN_GAPS, QUESTION_CHARS = 30, 100
PIPED_WIDTH = 200  # so that no id is folded where a program reads it
_HEIGHTS = "▁▂▃▄▅▆▇█"


def console(*, stderr: bool = False) -> Console:
    """A console that takes names and messages as text, never as markup."""
    screen = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not screen.is_terminal:
        screen.width = PIPED_WIDTH
    return screen


@contextmanager
def progress_bar(label: str, total: float) -> Iterator[Callable[..., None]]:
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(),
    )
    screen = console(stderr=True)
    with Progress(*columns, console=screen, transient=True, disable=not screen.is_terminal) as progress:
        yield partial(progress.update, progress.add_task(printable(label), total=total))


def explain_prompt(prompt: "Prompt", budget: int, *, stderr: bool = False) -> None:
    table = _table("Layer", "", ">Tokens", ">Cap", ">Kept", "Left out")
    for column in table.columns[:-1]:
        column.no_wrap = True
    for layer in prompt.layers:
        left_out = f"{layer.left_out}, {layer.why}" if layer.left_out else ""
        table.add_row(
            layer.name,
            _bar(layer.tokens, layer.cap),
            *_numbers(layer.tokens, layer.cap, layer.kept),
            left_out,
        )
    table.add_row(
        "whole request", _bar(prompt.tokens, budget), *_numbers(prompt.tokens, budget), style="bold"
    )
    console(stderr=stderr).print("", table)


def show_status(report: dict[str, Any]) -> None:
    _show_channels(report["channels"])
    if report["library"]:
        _show_library(report["library"])
    _show_queues(report["queues"])
    _show_spending(report["spending"], {channel["id"]: channel["name"] for channel in report["channels"]})


def _show_channels(channels: list[dict[str, Any]]) -> None:
    table = _table("Channel", "Id", "State", ">Messages", ">Facts")
    for channel in channels:
        names = (printable(channel[key]) for key in ("name", "id", "state"))
        table.add_row(*names, *_numbers(channel["messages"], channel["facts"]))
    console().print(table)
    show()
    for channel in channels:
        if channel["problem"] or channel["hidden"]:
            hidden = f"{channel['hidden']} vanished messages are hidden; `lore forget --missing` erases them."
            show(f"{channel['id']}: {channel['problem'] or hidden}")


def _show_library(library: dict[str, Any]) -> None:
    if library["problem"]:
        show(f"Library: {library['problem']}")
    for path, why in library["not_read"].items():
        show(f"Library: {path} was not read: {why}")
    if library["waiting"]:
        show(f"Library: {counted(library['waiting'], 'file')} still to read.")


def _show_queues(queues: dict[str, int]) -> None:
    episodes, images = (counted(queues[f"{noun}s_waiting"], noun) for noun in ("episode", "image"))
    show(f"Queued: {counted(queues['to_embed'], 'passage')} to embed, {episodes} and {images} for notes.")
    nouns = {"episodes_failed": "episode", "images_failed": "image", "summaries_failed": "channel summary"}
    if failed := [counted(queues[key], noun) for key, noun in nouns.items() if queues[key]]:
        show(f"Notes failed for {' and '.join(failed)}; `lore notes` tries again.")


def _show_spending(spending: dict[str, Any], names: dict[str, str]) -> None:
    show("Spent in {month}: ${usd:,.4f} of ${cap_usd:,.2f}.".format(**spending))
    if spending["totals"]:
        show()
        console().print(_spending_table(spending["totals"], names))
    if sizes := spending["tokens_per_question"]:
        show(f"\nTokens per question, over the last {len(sizes):,} (the highest is {max(sizes):,}):")
        show(_chart(sizes))


def _spending_table(totals: list[dict[str, Any]], names: dict[str, str]) -> Table:
    table = _table("Channel", "Purpose", ">Calls", ">Input", ">Cached", ">Output", ">USD")
    for total in totals:
        fresh = total["input_tokens"] + total["cache_write_tokens"]
        counts = _numbers(total["calls"], fresh, total["cache_read_tokens"], total["output_tokens"])
        name = printable(names.get(total["channel"], total["channel"]))
        table.add_row(name, total["purpose"], *counts, f"{total['usd']:.4f}")
    return table


def show_report(report: dict[str, Any]) -> None:
    questions = counted(report["questions"], "question")
    show(f"{questions} so far. Rated helpful: {report['helpful']:,}. Not helpful: {report['unhelpful']:,}.\n")
    table = _table("Week of", "", ">Questions", ">Helpful", ">Not helpful", ">USD")
    most = max(week["questions"] for week in report["weeks"])
    for week in report["weeks"]:
        counts = _numbers(week["questions"], week["helpful"], week["unhelpful"])
        table.add_row(week["week"], _bar(week["questions"], most), *counts, f"{week['usd']:.4f}")
    console().print(table, "")
    _show_gaps(report["gaps"])


def _show_gaps(gaps: list[dict[str, Any]]) -> None:
    if not gaps:
        show("There are no open gaps.")
        return
    table = _table(">Gap", "Channel", "Day", "Why", ">Asked", "Question")
    for gap in gaps[:SHOWN_GAPS]:
        why, question = gap["reason"].replace("_", " "), excerpt(gap["question"], QUESTION_CHARS)
        if gap["follows"]:
            question = f"“{excerpt(gap['follows'], QUESTION_CHARS)}” → {question}"
        cells = gap["number"], gap["channel"], gap["time"][:10], why, gap["asked"], question
        table.add_row(*(printable(str(cell)) for cell in cells))
    console().print(table, "")
    if len(gaps) > SHOWN_GAPS:
        show(f"These are the newest of {len(gaps):,}; --json lists them all.")
    show("In the gap's channel, or in `lore chat`, `/lore report GAP name = value` pins its answer.")


def _table(*headers: str) -> Table:
    """An empty table. A header that begins with ">" is for numbers."""
    columns = (
        Column(header.lstrip(">"), justify="right" if header.startswith(">") else "left", overflow="fold")
        for header in headers
    )
    return Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)


def _numbers(*numbers: int | None) -> list[str]:
    return ["" if number is None else f"{number:,}" for number in numbers]


def _bar(used: int, cap: int) -> Text:
    filled = min(BAR_WIDTH, -(-BAR_WIDTH * used // cap)) if cap > 0 else 0
    return Text.assemble(("█" * filled, "cyan"), ("░" * (BAR_WIDTH - filled), "dim"))


def _chart(sizes: list[int]) -> str:
    step = -(-len(sizes) // CHART_WIDTH)
    means = [statistics.fmean(sizes[start : start + step]) for start in range(0, len(sizes), step)]
    return "".join(_HEIGHTS[round(mean / max(sizes) * (len(_HEIGHTS) - 1))] for mean in means)
