"""What the library office-oxide reads, as lines and tables. It knows slides, comments and page headers."""

import json
from collections.abc import Iterable, Iterator
from typing import Any, Literal

import office_oxide

from adapters.files.tables import Table, flattened
from adapters.files.text import marked, ordinal

Node = dict[str, Any]


def parsed(data: bytes, kind: Literal["doc", "docx", "ppt", "pptx"]) -> tuple[list[Node], int]:
    """The slides, or a document's parts, and 1 if the library had to leave some text out."""
    document = json.loads(office_oxide.Document.from_bytes(data, kind).to_ir_json())
    return document["sections"], int(document["metadata"].get("text_truncated", False))


def blocks(elements: Iterable[Node], *, numbered: bool = True) -> Iterator[str | Table]:
    for element in elements:
        match element.get("type", "list"):  # a list within a list has no type
            case "paragraph" | "heading":
                yield marked(
                    (_text(span), span.get("strikethrough", False)) for span in element.get("content", [])
                )
            case "text_box":
                yield from blocks(element["content"], numbered=numbered)
            case "table":
                yield Table.of_spans(
                    [(flattened(blocks(c["content"])), c["row_span"], c["col_span"]) for c in row["cells"]]
                    for row in element["rows"]
                )
            case "list":
                for number, item in enumerate(element["items"], element.get("start_number") or 1):
                    label = ordinal(number, element.get("style") or "") if element.get("ordered") else ""
                    yield f"{label if numbered else ''} {flattened(blocks(item['content']))}".strip()
                    yield from blocks(filter(None, [item.get("nested")]), numbered=numbered)


def notes(elements: Iterable[Node], kind: str, marker: str = "") -> str:
    """The notes of a kind whose marker begins so, each after its author. A comment comes as an endnote."""
    return "\n".join(
        ": ".join(filter(None, (note.get("author"), flattened(blocks(note["content"])))))
        for note in elements
        if note["type"] == kind and (note.get("marker") or "").lower().startswith(marker)
    )


def pictures(elements: Iterable[Node]) -> int:
    return sum(pictures(e["content"]) if e["type"] == "text_box" else e["type"] == "image" for e in elements)


def _text(span: Node) -> str:
    return "\n" if span["type"] == "line_break" else str(span.get("text", ""))
