"""make bench ARGS="...": prints Markdown tables, and draws charts where asked."""

import tempfile
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from benchmarks import burst, charts, fit, growth, locomo, recall, speed
from benchmarks.sets import imported, question_files
from bot.context import AppContext
from memory.prompting.strategies import STRATEGIES
from memory.search import ranking

BUDGET = 4000
BUDGETS = (1000, 2000, 4000, 8000)
CURVE_QUESTIONS = 200  # from each set, evenly spaced
WORK = Path.home() / ".cache" / "lore-benchmarks"

Folders = Annotated[list[Path], typer.Argument(exists=True, file_okay=False, help="Recall sets.")]
Charts = Annotated[
    Path | None, typer.Option("--charts", exists=True, help="Draw the chart into this folder.")
]

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.callback(invoke_without_command=True)
def default(context: typer.Context) -> None:
    """With no command: the speed table, on the demo's fictional chat."""
    if not context.invoked_subcommand:
        with tempfile.TemporaryDirectory() as scratch:
            measure_speed(speed.demo_set(Path(scratch)))


@app.command("speed")
def measure_speed(
    folder: Annotated[Path, typer.Argument(exists=True, file_okay=False, help="The set whose talk is used.")],
    million: Annotated[
        bool, typer.Option(help="Include a million messages: minutes, and 2 GB of disk.")
    ] = True,
    chart_folder: Charts = None,
) -> None:
    """The speed table."""
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        _table(["What", "Measured"], speed.table(folder, scratch, million=million))
        _row(["Live traffic", burst.measure(folder, scratch / "burst")])
        if chart_folder:
            panels = {folder.name: growth.curves(folder, scratch / "growth")}
            charts.draw(
                chart_folder / "tokens.svg", panels, "messages so far", "tokens per question", log_y=True
            )


@app.command("across")
def measure_across(
    folder: Annotated[Path, typer.Argument(exists=True, file_okay=False, help="The set whose talk is used.")],
    divisor: Annotated[int, typer.Option(min=1, help="Make the channels so many times smaller.")] = 1,
) -> None:
    """The speed table's rows for questions across channels. Their data, 3 GB, is kept for the next run."""
    work = WORK / f"across-{folder.resolve().name}"
    work.mkdir(parents=True, exist_ok=True)
    _table(["What", "Measured"], speed.across_table(folder, work, divisor))


@app.command("recall")
def measure_recall(folders: Folders, chart_folder: Charts = None) -> None:
    """Evidence in the prompt for each strategy, and in the top 10 of a search."""
    _table(["Set", "Questions", *STRATEGIES, "Top 10"], [])
    panels = {}
    for folder in folders:
        with imported(folder, WORK) as app:
            for name, questions in (asked := question_files(folder)).items():
                shares = [
                    recall.in_prompt(app, questions, recall.budget_of(BUDGET, one)) for one in STRATEGIES
                ]
                _row(
                    [
                        name,
                        len(questions),
                        *(f"{share:.3f}" for share in (*shares, recall.in_top_ten(app, questions))),
                    ]
                )
            if chart_folder:
                sample = asked[folder.name][:: -(-len(asked[folder.name]) // CURVE_QUESTIONS)]
                panels[folder.name] = {
                    str(one): {
                        size: recall.in_prompt(app, sample, recall.budget_of(size, one)) for size in BUDGETS
                    }
                    for one in reversed(STRATEGIES)
                }
    if chart_folder:
        charts.draw(chart_folder / "recall.svg", panels, "budget, in tokens", "evidence in the prompt")


@app.command("fit")
def fit_weights(folders: Folders) -> None:
    """Fit the ranking's weights on all the sets, and score each set with weights fitted on the others."""
    with ExitStack() as stack:
        apps = {folder: stack.enter_context(imported(folder, WORK)) for folder in folders}
        examples = {
            folder: [list(fit.examples(app, questions)) for questions in question_files(folder).values()]
            for folder, app in apps.items()
        }
        print(fit.named(fit.fitted(one for sets in examples.values() for one in sets)), end="\n\n")
        _table(["Held-out set", "In the prompt", "Top 10"], [])
        for folder, app in apps.items() if len(apps) > 1 else ():
            others = (one for other, sets in examples.items() if other != folder for one in sets)
            ranking.WEIGHTS.update(fit.named(fit.fitted(others)))
            _score(app, folder)


@app.command("rounding")
def measure_rounding(folders: Folders) -> None:
    """Recall with float32 vectors, to compare with the fast path's."""
    from benchmarks.rounding import in_float32  # loads torch

    _table(["Set, in float32", "In the prompt", "Top 10"], [])
    for folder in folders:
        with (
            imported(folder, WORK) as app,
            tempfile.TemporaryDirectory() as scratch,
            in_float32(app, Path(scratch, "copy")) as exact,
        ):
            _score(exact, folder)


@app.command("locomo")
def convert_locomo(
    source: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="Your copy of locomo10.json.")],
    folder: Annotated[Path, typer.Argument(help="Where to write the set, outside the repository.")],
) -> None:
    """Turn LoCoMo's public file into a recall set."""
    locomo.convert(source, folder)


def _score(app: AppContext, folder: Path) -> None:
    for name, questions in question_files(folder).items():
        found = (
            recall.in_prompt(app, questions, recall.budget_of(BUDGET)),
            recall.in_top_ten(app, questions),
        )
        _row([name, *(f"{share:.3f}" for share in found)])


def _table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    _row(headers)
    _row(["---"] * len(headers))
    for row in rows:
        _row(row)


def _row(cells: Sequence[object]) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    app()
