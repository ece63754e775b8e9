"""The facts in a file: a table of names and values, or one fact a line."""

import re
from collections.abc import Iterator

from adapters.files import read_tables
from adapters.files.tables import Cell, Table
from memory.errors import LoreError

# Column names, the likeliest first: under "Topic, Question, Answer", the question is the name.
_NAMES = re.split(
    r"\s+",
    """question q 问题 問題 问 問 name key 名称 名稱 名字 键 term 术语 術語 item 项目 項目 事项 field 字段
    setting property label fact topic subject title 主题 主題 标题 標題 faq""",
)
_VALUES = re.split(
    r"\s+",
    """answer a 答案 回答 解答 答 答复 答覆 value 值 数值 數值 definition meaning 定义 定義 response reply
    content 内容 內容 description detail 说明 說明 描述 text""",
)
_LIST_HEADINGS = ("fact", "text", "事实", "事實", "内容", "內容")
_BULLET = re.compile(r"^[-*•]\s+")
_STRUCK = re.compile(r"~~[^~\n]+~~")
_ADD_HEADER = 'put a row that reads "name" and "value" above the two columns'


def facts_in(data: bytes, name: str) -> list[str]:
    """Each fact once, as "name = value" or as its line. What is ambiguous is a `LoreError`, not a guess."""
    tables = read_tables(data, name)
    if isinstance(tables, str):
        facts = [_BULLET.sub("", line.strip()) for line in tables.split("\n") if line.strip()]
    else:
        facts = [fact for table in _lists(tables) for fact in _facts(table)]
    if not facts:
        raise LoreError("The file holds no facts; give a name and a value in each row, or one fact a line.")
    return list(dict.fromkeys(facts))


def _lists(tables: list[Table]) -> Iterator[Table]:
    """The sheets that hold facts. Beside one with a header, a sheet of lone cells is a cover."""
    tables = [
        table for table in (_in_force(sheet) if sheet.place else sheet for sheet in tables) if table.rows
    ]
    any_header, all_lines = any(map(_header, tables)), all(len(_top(table)) == 1 for table in tables)
    for table in tables:
        top = _top(table)
        like_the_rest = all_lines or (len(top) > 1 and not any_header)
        if like_the_rest or _header(table) or _word(top[0]) in _LIST_HEADINGS:
            yield table
        elif len(top) > 1 or not any_header:
            fix = f"delete the sheet if it holds no facts, or else {_ADD_HEADER}"
            raise _error(table, min(table.rows), f"may be a cover or a fact; {fix}")


def _top(table: Table) -> list[str]:
    return next(iter(table.rows.values()))


def _in_force(table: Table) -> Table:
    """Without what is struck out."""
    cells = (Cell(n, c, _STRUCK.sub("", text)) for n, row in table.cells.items() for c, text in row.items())
    return Table.of(cells, table.place)


def _facts(table: Table) -> list[str]:
    rows = list(table.rows.values())
    if len(rows[0]) == 1:
        return _lines(table)
    seen: dict[str, tuple[int, str, str]] = {}
    for number, name, value in _pairs(table):
        if re.search("[=＝]", name) and not name.endswith(("?", "？")):
            raise _error(table, number, f"has an equals sign in the name {_quoted(name)}; reword it")
        first, _, earlier = seen.setdefault(name.casefold(), (number, name, value))
        if earlier != value:
            raise _error(table, number, f"gives {_quoted(name)} another value than row {first}; keep one")
    return [f"{name} = {value}" for _, name, value in seen.values()]


def _lines(table: Table) -> list[str]:
    lines = [row[0] for row in table.rows.values()]
    if _word(lines[0]) in _LIST_HEADINGS:
        return lines[1:]
    if _word(lines[0]) in _NAMES + _VALUES:
        raise _error(table, min(table.rows), "names only one column; add the other, or delete the row")
    return lines


def _pairs(table: Table) -> Iterator[tuple[int, str, str]]:
    header = _header(table)
    start, columns = (header + 1, _columns(table.rows[header])) if header else (_first_pair(table), None)
    names, values = columns or _two_columns(table, start)
    named = _filled(table.rows[header]) if header else [names, values]
    for number, row in table.rows.items():
        if number < start or row == table.rows.get(header):  # a header is repeated on each printed page
            continue
        if extra := [row[column] for column in _filled(row) if column > max(named)]:
            fix = "put a value that holds the separator in quotes, or name every column in a header row"
            raise _error(table, number, f"has a cell too many, {_quoted(extra[0])}; {fix}")
        if not (row[names] and row[values]):
            missing, cell = "value" if row[names] else "name", row[names] or max(row, key=len)
            raise _error(table, number, f"has no {missing} for {_quoted(cell)}; add one, or delete the row")
        yield number, " ".join(row[names].split()), row[values]


def _header(table: Table) -> int:
    """The number of the row that names the columns, or 0. What stands above it is a title."""
    header = next((number for number, row in table.rows.items() if _columns(row)), 0)
    above = [row for number, row in table.rows.items() if number < header and len(_filled(row)) > 1]
    if above and _filled(above[-1]) == _filled(table.rows[header]) and header - 1 in table.rows:
        raise _error(
            table, header, "names the columns, but what stands above it looks like facts; move it up"
        )
    return header


def _columns(row: list[str]) -> tuple[int, int] | None:
    words = [_word(cell) for cell in row]
    names, values = ([words.index(word) for word in known if word in words] for known in (_NAMES, _VALUES))
    return (names[0], values[0]) if names and values else None


def _first_pair(table: Table) -> int:
    """Where a table without a header starts: under its title, if it has one."""
    numbers = list(table.rows)
    start = next((number for number in numbers if len(_filled(table.rows[number])) > 1), numbers[0])
    if any(_word(cell) in _NAMES + _VALUES and len(cell) > 1 for cell in table.rows[start]):
        raise _error(
            table, start, f"may be a header or a fact; delete it if it is a header, and {_ADD_HEADER}"
        )
    is_title = numbers.index(start) < len(numbers) / 2  # or else these are lines, and a few hold a comma
    return start if is_title else numbers[0]


def _two_columns(table: Table, start: int) -> tuple[int, int]:
    columns = _filled(table.rows[start])
    if len(columns) != 2:
        fix = f"{_ADD_HEADER}, or save one fact a line as .txt"
        raise _error(table, start, f"does not have two cells, a name and a value; {fix}")
    return columns[0], columns[1]


def _filled(row: list[str]) -> list[int]:
    return [column for column, cell in enumerate(row) if cell]


def _word(cell: str) -> str:
    """A column's name without its remark, punctuation or plural: "Answers (short):" is "answer"."""
    word = re.sub(r"[(（].*|[\W_]", "", cell.casefold())
    return word.removesuffix("s") if len(word) > 3 else word


def _quoted(cell: str) -> str:
    return repr(cell if len(cell) <= 40 else f"{cell[:40]}…")


def _error(table: Table, number: int, trouble: str) -> LoreError:
    return LoreError(f"Row {number}{f' of {table.place}' if table.place else ''} {trouble}.")
