"""What the library anydoc reads, as lines and tables. It knows the numbers of clauses and lists."""

import re
from collections.abc import Iterable, Iterator

import anydoc

from adapters.files.tables import Cell, Table, flattened, in_order
from adapters.files.text import marked, ordinal
from memory.records import Document, Section

# anydoc writes 第3条 where the page has 第三条. This non-character, put before a number, has it spelt out.
IN_CHINESE = "\ufdd0"


def read(data: bytes, kind: anydoc.Format) -> Document:
    """The body, footnotes and endnotes. Pictures and embedded files are counted."""
    document = anydoc.to_document(data, kind)
    labels, notes = {}, []
    for kind_of_note, style in (("footnote", "decimal"), ("endnote", "lower_roman")):
        lines = []
        for number, note in enumerate((note for note in document.notes if note.kind == kind_of_note), 1):
            labels[note.id] = f"[{ordinal(number, style).rstrip('.')}]"
            lines.append(f"{labels[note.id]} {flattened(blocks(note.blocks, {})).strip()}")
        notes.append(Section("\n".join(lines), f"{kind_of_note}s"))
    return Document((*in_order(blocks(document.blocks, labels)), *notes), len(document.assets))


def blocks(source: Iterable[anydoc.Block], notes: dict[str, str]) -> Iterator[str | Table]:
    """`notes` has the label of each footnote and endnote, by its id."""
    for block in source:
        if block.table:
            yield Table.of(_cells(block.table, notes))
        elif listed := block.list:
            for number, item in enumerate(listed.items, listed.start):
                label = _spelt(item.marker_label or "") or ordinal(number, listed.marker)
                first, *rest = list(blocks(item.blocks, notes)) or [""]
                yield f"{label} {first}" if first and isinstance(first, str) else first
                yield from rest
        elif block.blocks:
            yield from blocks(block.blocks, notes)
        else:
            yield block.text or _spelt(_line(block.content or [], notes))


def _cells(table: anydoc.Table, notes: dict[str, str]) -> Iterator[Cell]:
    for row, slots in enumerate(table.grid, 1):
        for column, slot in enumerate(slots, 1):
            if cell := slot.cell:
                yield Cell(row, column, flattened(blocks(cell.blocks, notes)), cell.row_span, cell.col_span)


def _line(inlines: list[anydoc.Inline], notes: dict[str, str]) -> str:
    return marked((_text(inline, notes), bool(inline.style and inline.style.strike)) for inline in inlines)


def _text(inline: anydoc.Inline, notes: dict[str, str]) -> str:
    match inline.kind:
        case "link" if inline.target:
            text, url = _line(inline.content or [], notes), inline.target.value
            return text if inline.target.kind == "anchor" or url == text else f"{text} ({url})"
        case "note_ref":
            return notes.get(inline.note_id or "", "")
        case "image" if inline.alt:
            return f"[{inline.alt}]"
        case "checkbox":
            return "☒" if inline.checked else "☐"
    return "\n" if inline.kind == "line_break" else inline.text or ""


def _spelt(text: str) -> str:
    return re.sub(rf"{IN_CHINESE}(\d{{1,3}}(?!\d))?", lambda found: _in_chinese(found[1] or ""), text)


def _in_chinese(digits: str) -> str:
    places = zip(digits.zfill(3), ("百", "十", ""), strict=True)
    spelt = "".join(
        "零" if digit == "0" else "零一二三四五六七八九"[int(digit)] + unit for digit, unit in places
    )
    return re.sub("^一十", "十", spelt.strip("零"))
