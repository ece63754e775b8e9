"""The tool `table`: a query over all the rows of a table, of which a prompt shows only some."""

from collections import Counter
from collections.abc import Iterable, Mapping
from decimal import Decimal
from itertools import count

from memory.channel_set import ChannelSet
from memory.errors import LoreError
from memory.language.cells import TypedColumn, Value, cells_of, typed_columns
from memory.language.quoting import quoted
from memory.language.tokens import Factors
from memory.language.totals import totals_among
from memory.prompting.renderer import PromptRenderer
from memory.records import Section
from memory.store import scratch_table
from memory.store.derived.facts import Fact
from memory.store.talk import documents
from memory.store.talk.passages import Kind, Passage

MAX_RESULT_ROWS = 1000  # more than any round has room for
NAMED_TOTALS, NAMED_TABLES = 3, 20
ABOUT_SHARE = 0.4  # of a result, for saying how the table was read
FRAME = 60  # tokens for the result's number, its file and the remark on a cut


def table_rows_among(channels: ChannelSet, passages: Iterable[Passage]) -> list[Passage]:
    """Those of the passages that hold rows of a table."""
    likely = [one for one in passages if one.kind is Kind.FILE and " | " in one.text.partition("\n")[0]]
    ids = channels.read(
        lambda one: documents.in_tables(one.db, [p.id for p in likely if p.channel == one.number]),
        channels.numbered({passage.channel for passage in likely}),
    )
    return [passage for passage in likely if passage.id in ids.get(passage.channel, ())]


class TableTool:
    def __init__(self, channels: ChannelSet, renderer: PromptRenderer, factors: Factors) -> None:
        self._channels = channels
        self._renderer = renderer
        self._factors = factors
        self._results: dict[Passage | Fact, Passage] = {}  # each with a passage of its table
        self._last: _Typed | None = None  # typing 50,000 rows takes seconds

    def result(self, item: Passage | Fact, arguments: Mapping[str, object], room: float) -> str:
        """The rows that a query gives, as a line of their own to cite. Raises `LoreError` for a mistake."""
        tables, number, passages = self._tables(
            self._results.get(item, item), str(arguments.get("other") or "")
        )
        if not (self._last and self._last.section == tables[number]):
            self._last = _Typed(tables[number])
        table = self._last
        others = [f"{n} ({one.place or one.header[:30]})" for n, one in tables.items() if n != number]
        about = table.about + f"\nOther tables in this file: {', '.join(others[:NAMED_TABLES])}" * bool(
            others
        )
        about = self._factors.clip(quoted(about), room * ABOUT_SHARE)
        room -= FRAME + self._factors.count(about)
        try:
            names, rows = table.query(str(arguments.get("sql") or ""))
        except LoreError as mistake:
            raise LoreError(f"{self._factors.clip(quoted(str(mistake)), room)}\n{about}\n") from None
        lines = [" | ".join(map(_written, row)) for row in (names, *rows)]
        shown = self._fitting(lines, room)
        if len(shown) < len(lines):
            found = f"over {MAX_RESULT_ROWS:,}" if len(rows) > MAX_RESULT_ROWS else f"{len(rows):,}"
            shown.append(f"(Only {max(0, len(shown) - 1)} of {found} rows fit. Say so, or select less.)")
        else:
            self._renderer.computed_over += passages
        place = ", ".join(filter(None, [table.section.place, f"all {len(table.rows):,} rows"]))
        # An id that no stored passage has, so that it gets a number of its own.
        line = passages[0]._replace(id=-1 - len(self._renderer.cited), text="\n".join(shown), place=place)
        self._results[line] = passages[0]
        return f"{self._renderer.line(line, self._renderer.number(line), None)}{about}\n"

    def _tables(self, item: Passage | Fact, other: str) -> tuple[dict[int, Section], int, list[Passage]]:
        """The tables of a line's file by their numbers, the one that is meant, and its passages."""
        found: list[tuple[Section, list[Passage]]] = []
        if isinstance(item, Passage):
            among = self._channels.numbered([item.channel])
            found = self._channels.read(lambda one: documents.tables(one.db, item), among).get(
                item.channel, []
            )
        numbered, key = dict(enumerate(found, 1)), isinstance(item, Passage) and item.key
        own = [n for n, (_, passages) in numbered.items() if any(one.key == key for one in passages)]
        if not (meant := [n for n in numbered if str(n) == other] if other else own or [*numbered]):
            raise LoreError("There is no such table. Give a line that shows some of its rows.")
        return {n: section for n, (section, _) in numbered.items()}, meant[0], numbered[meant[0]][1]

    def _fitting(self, lines: list[str], room: float) -> list[str]:
        fitting = []
        for line in lines:
            room -= self._factors.count(quoted(f"\n{line}"))
            if room < 0:
                break
            fitting.append(line)
        return fitting


class _Typed:
    """A table's rows as values, without its totals, and what a model must know of how they were read."""

    def __init__(self, section: Section) -> None:
        self.section = section
        header, lines = cells_of(section.header), section.text.split("\n") if section.text else []
        # A row that is wholly struck out has no cells left, and a long table may repeat its header.
        cells = [row for row in map(cells_of, lines) if any(row) and row != header]
        cells = [[*row, *[""] * len(header)][: len(header)] for row in cells]
        columns = typed_columns([[row[place] for row in cells] for place in range(len(header))])
        totals = dict.fromkeys(totals_among(cells, columns))
        self.names: list[str] = []
        described, values = [], []
        for name, column in zip(header, columns, strict=True):
            described.append(_described(name := self._unique(name or "unnamed"), column))
            values.append(column.values)
            labels = Counter(
                one for at, one in enumerate(column.labels) if one is not None and at not in totals
            )
            if len(labels) > 1:
                kinds = ", ".join(f"{one[:20] or 'no unit'} ×{n}" for one, n in labels.most_common(5))
                values.append([label or None for label in column.labels])
                described[-1] += (
                    f' but MIXED: "{self._unique(f"{name} label")}" has each cell\'s unit, or its text where '
                    f"it has no value ({kinds})"
                )
        self.rows = [row for place, row in enumerate(zip(*values, strict=True)) if place not in totals]
        remarks = [f"t has all {len(self.rows):,} rows."]
        if totals:
            named = "; ".join(" ".join(filter(None, cells[one]))[:80] for one in [*totals][-NAMED_TOTALS:])
            remarks.append(f"Totals rows left out, so as not to count twice: {len(totals)} ({named}).")
        if dropped := len(lines) - len(cells):
            remarks.append(f"Struck rows and repeated headers left out: {dropped}.")
        described.sort(key=lambda one: "MIXED" not in one)  # what is cut for room matters least
        self.about = f"{' '.join(remarks)}\nColumns: {'; '.join(described)}"

    def query(self, sql: str) -> tuple[list[str], list[tuple[Value, ...]]]:
        return scratch_table.query(self.names, self.rows, sql, MAX_RESULT_ROWS + 1)

    def _unique(self, name: str) -> str:
        taken = {one.casefold() for one in self.names}
        choices = (f"{name} {number}" if number > 1 else name for number in count(1))
        self.names.append(next(one for one in choices if one.casefold() not in taken))
        return self.names[-1]


def _described(name: str, column: TypedColumn) -> str:
    shown, value = column.example or ("", "")
    example = f" ({shown} is {_written(value)})" if shown != _written(value) else ""
    return f'"{name}" {column.kind}{example}'


def _written(value: object) -> str:
    """A fraction is rounded to where adding binary fractions begins to show."""
    if isinstance(value, float):
        return f"{Decimal(f'{value:.13g}'):f}"
    return "" if value is None else str(value).replace("|", r"\|")
