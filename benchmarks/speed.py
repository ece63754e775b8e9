"""Speed and size. Each measurement has a process of its own, so that its memory is its own."""

import multiprocessing
import resource
import statistics
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cache, partial
from importlib import import_module
from importlib.resources import as_file, files
from itertools import cycle, islice
from pathlib import Path
from typing import TypeVar

from benchmarks import crowd, recall
from benchmarks.sets import lore_import, question_files, rows, settings_for, write
from bot.context import AppContext
from memory.language.terms import is_question
from memory.language.tokens import Factors
from memory.records import ChannelInfo, Message
from memory.search.question import Question, Wanted

Result = TypeVar("Result")
Row = tuple[str, str]

ONE_CHANNEL = [100_000]
THIRTY_CHANNELS = [33_334] * 30
MANY_CHANNELS = [3_333] * 300
DEMO_MESSAGES = 10_000
FEW = 3  # of each slow kind of question
TURN = 10  # questions for Lore, then for the yardstick, so that both meet the machine in the same state
LEARNED = Factors(1.1, 1.4)  # about what Claude's bills lead to


@dataclass(frozen=True)
class Asking:
    yardstick_ms: float
    median_ms: float
    p95_ms: float
    cold_ms: float
    tokens: float
    peak_mb: float
    others_ms: dict[str, float]  # the median of each other kind of question

    def __str__(self) -> str:
        median, p95 = self.median_ms / self.yardstick_ms, self.p95_ms / self.yardstick_ms
        return (
            f"yardstick {self.yardstick_ms:.0f} ms; "
            f"median {self.median_ms:.0f} ms ({median:.2f}×), p95 {self.p95_ms:.0f} ms ({p95:.2f}×), "
            f"first {self.cold_ms:,.0f} ms; {self.tokens:,.0f} tokens; peak memory {self.peak_mb:,.0f} MB"
            + "".join(f"; {kind} {ms:,.0f} ms" for kind, ms in self.others_ms.items())
        )


def table(folder: Path, scratch: Path, *, million: bool) -> Iterator[Row]:
    messages = folder / "messages.jsonl"
    talk = rows(messages)
    questions = [one.question for one in next(iter(question_files(folder).values()))]
    _apart(_load_model, scratch)  # the export is made once, and is not what is measured
    plain = _apart(_yardstick_rate, [row["text"] for row in talk])
    yield "Yardstick", f"{plain:.0f} messages a second"

    once = _seconds(lore_import, messages, scratch / "import")
    rate = len(talk) / once
    yield (
        "`lore import`, the whole command",
        f"{rate:.0f} messages a second, {rate / plain:.2f}× the yardstick",
    )

    tenfold = (row | {"id": f"{copy}-{row['id']}"} for copy in range(10) for row in talk)
    write(scratch / "tenfold.jsonl", tenfold)
    longer = _seconds(lore_import, scratch / "tenfold.jsonl", scratch / "tenfold")
    yield "The same, ten times the messages", f"{longer:.0f} s against {once:.0f} s, {longer / once:.1f}×"

    for sizes in ([10_000], ONE_CHANNEL, *([THIRTY_CHANNELS] if million else [])):
        data, total = scratch / str(sum(sizes)), sum(sizes)
        _apart(crowd.fill, data, sizes, folder, scratch / "import")
        asked = _apart(_ask, data, questions)
        yield f"Question to prompt, {sizes[0]:,} messages in the channel and {total:,} in all", str(asked)
    if million:
        yield from across_table(folder, scratch)


def across_table(folder: Path, work: Path, divisor: int = 1) -> Iterator[Row]:
    """Questions across all channels. Data folders that `work` already holds are used again."""
    questions = [one.question for one in next(iter(question_files(folder).values()))]
    lore_import(folder / "messages.jsonl", work / "import")
    for full in (THIRTY_CHANNELS, MANY_CHANNELS):
        sizes = [size // divisor for size in full]
        data = work / str(sum(sizes))
        _apart(crowd.fill, data, sizes, folder, work / "import")
        asked = _apart(partial(_ask, across=True), data, questions)
        yield f"Question to prompt, across {len(sizes)} channels and {sum(sizes):,} messages", str(asked)


def demo_set(folder: Path) -> Path:
    """The demo's chat, repeated to a size worth timing. Its own questions stand in for a set's."""
    with as_file(files("bot.cli.demo") / "fictional_team.jsonl") as path:
        talk = rows(path)
    repeated = islice(cycle(talk), DEMO_MESSAGES)
    write(
        folder / "messages.jsonl",
        (row | {"id": str(n), "text": f"{row['text']} n{n}"} for n, row in enumerate(repeated)),
    )
    asked = [row for row in talk if is_question(row["text"])]
    write(
        folder / "questions.jsonl",
        ({"channel": row["channel"], "question": row["text"], "evidence": []} for row in asked),
    )
    return folder


def _process() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def _apart(function: Callable[..., Result], *arguments: object) -> Result:
    with _process() as process:
        return process.submit(function, *arguments).result()


def _load_model(scratch: Path) -> None:
    AppContext.of(settings_for(scratch)).embedder.embed_query("ready")


@cache
def _yardstick() -> Callable[..., object]:
    """Plain float32 sentence-transformers on all cores. The time that it takes to load is not counted."""
    from memory.embedding import reference  # loads torch

    return reference.load(settings_for(Path()).lore_embedding_model).encode


def _yardstick_rate(texts: Sequence[str]) -> float:
    return len(texts) / _seconds(_yardstick(), texts)


def _yardstick_ms(questions: Sequence[str]) -> list[float]:
    return [1000 * _seconds(_yardstick(), text) for text in questions]


def _ask(data: Path, questions: Sequence[str], *, across: bool = False) -> Asking:
    """As `lore run` does it: every library and channel loaded, and each question stored first."""
    for module in ("bot.service", "bot.platforms"):
        import_module(module)
    with closing(AppContext.of(settings_for(data))) as app, _process() as beside:
        budget = replace(recall.budget_of(app.settings.lore_budget), factors=LEARNED)
        times, plain, tokens = [], [], []

        dm = ChannelInfo(f"local:dm-{time.time_ns()}", "dm", "dm")  # new, so that no run meets another's
        here = app.memory.channels.register(dm) if across else app.memory.channels.find("0")
        others = [one for one in app.memory.channels.all() if one != here and one.info.kind != "dm"]

        def compose(question: Question) -> None:
            scope = app.memory.scope(here, others if across else ())
            tokens.append(scope.prompt(question, budget).prompt.tokens)

        for record in [] if across else others:
            app.memory.channel(record).search("load", 1)
        for number, text in enumerate(questions):
            if number % TURN == 0:
                plain += beside.submit(_yardstick_ms, questions[number : number + TURN]).result()
            app.memory.channel(here).admit(
                [Message(f"q{number}", recall.ASKER, app.clock(), f"@Lore {text}")]
            )
            times.append(1000 * _seconds(compose, Question(text, recall.ASKER, f"q{number}")))
        others_ms = {
            kind: statistics.median(1000 * _seconds(compose, question) for question in asked)
            for kind, asked in _other_kinds(questions).items()
        }
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    p95 = statistics.quantiles(times[1:], n=20)[-1]
    median = statistics.median(times[1:])
    return Asking(
        statistics.median(plain), median, p95, times[0], statistics.fmean(tokens), peak / 1e6, others_ms
    )


def _other_kinds(questions: Sequence[str]) -> dict[str, list[Question]]:
    """Other questions stand in for the rewordings, which is the slow case: they share no terms."""
    fours = [questions[start : start + 4] for start in range(0, len(questions), 4)]
    return {
        "four searches": [Question(own, recall.ASKER, searches=tuple(rest)) for own, *rest in fours],
        "a broad question": [Question("What were the main topics?", recall.ASKER, wanted=Wanted.OVERVIEW)]
        * FEW,
        "a catch-up": [Question("Catch me up", recall.ASKER, since=crowd.START)] * FEW,
    }


def _seconds(function: Callable[..., object], *arguments: object) -> float:
    began = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - began
