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

from adapters.terminal import printable

if TYPE_CHECKING:
    from memory.prompt import Prompt

BAR_WIDTH = 14
CHART_WIDTH = 60
_HEIGHTS = "▁▂▃▄▅▆▇█"


def console(*, stderr: bool = False) -> Console:
    """Names and messages are text, never markup."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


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
    table.add_section()
    table.add_row("request", _bar(prompt.tokens, budget), *_numbers(prompt.tokens, budget))
    console(stderr=stderr).print(table)


def show_status(report: dict[str, Any]) -> None:
    screen, channels, spending = console(), report["channels"], report["spending"]
    if not channels:
        screen.print("No channels yet. `lore import`, `lore run` or `lore chat` adds some.")
        return
    table = _table("Channel", "Id", "State", ">Messages", ">Facts")
    for channel in channels:
        names = (printable(channel[key]) for key in ("name", "id", "state"))
        table.add_row(*names, *_numbers(channel["messages"], channel["facts"]))
    screen.print(table)
    for channel in channels:
        if channel["problem"] or channel["hidden"]:
            hidden = f"{channel['hidden']} vanished messages are hidden; `lore forget --missing` erases them."
            screen.print(printable(f"{channel['id']}: {channel['problem'] or hidden}"))
    screen.print(
        "Queued: {to_embed:,} passages to embed, {episodes_waiting:,} episodes and {images_waiting:,} images "
        "for notes. Failed: {episodes_failed:,} episodes.".format(**report["queues"])
    )
    screen.print("Spent in {month}: ${usd:,.4f} of ${cap_usd:,.2f}".format(**spending))
    if spending["totals"]:
        screen.print(
            _spending_table(spending["totals"], {channel["id"]: channel["name"] for channel in channels})
        )
    if sizes := spending["tokens_per_question"]:
        screen.print(f"Tokens per question, over the last {len(sizes):,} (the highest is {max(sizes):,}):")
        screen.print(_chart(sizes))


def _spending_table(totals: list[dict[str, Any]], names: dict[str, str]) -> Table:
    table = _table("Channel", "Purpose", ">Calls", ">Input", ">Cached", ">Output", ">USD")
    for total in totals:
        fresh = total["input_tokens"] + total["cache_write_tokens"]
        counts = _numbers(total["calls"], fresh, total["cache_read_tokens"], total["output_tokens"])
        name = printable(names.get(total["channel"], total["channel"]))
        table.add_row(name, total["purpose"], *counts, f"{total['usd']:.4f}")
    return table


def _table(*headers: str) -> Table:
    """A header that begins with ">" is for numbers."""
    columns = (
        Column(header.lstrip(">"), justify="right" if header.startswith(">") else "left", overflow="fold")
        for header in headers
    )
    return Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False)


def _numbers(*numbers: int | None) -> list[str]:
    return ["" if number is None else f"{number:,}" for number in numbers]


def _bar(used: int, cap: int) -> str:
    filled = min(BAR_WIDTH, -(-BAR_WIDTH * used // cap)) if cap > 0 else 0
    return "█" * filled + "░" * (BAR_WIDTH - filled)


def _chart(sizes: list[int]) -> str:
    step = -(-len(sizes) // CHART_WIDTH)
    means = [statistics.fmean(sizes[start : start + step]) for start in range(0, len(sizes), step)]
    return "".join(_HEIGHTS[round(mean / max(sizes) * (len(_HEIGHTS) - 1))] for mean in means)
