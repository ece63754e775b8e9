"""Writes small exports to disk, and reads them back."""

import json
import tracemalloc
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from adapters.exports.formats import read_export
from adapters.exports.rows import Broken, Entry, Row
from memory.records import Message

ZONE = ZoneInfo("Asia/Shanghai")


def write_tree(folder: Path, files: dict[str, Any]) -> Path:
    for name, value in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(json.dumps(value, indent=2))
    return folder


def rows_of(path: Path) -> list[Row]:
    rows = rows_with_broken(path)
    assert not any(isinstance(row, Broken) for row in rows), rows
    return rows


def rows_with_broken(path: Path) -> list[Row]:
    return list(read_export(path, ZONE, lambda _: None))


def messages_of(path: Path) -> list[Message]:
    return [row.item for row in rows_of(path) if isinstance(row, Entry) and isinstance(row.item, Message)]


def refusal_of(path: Path) -> str:
    return next(row.problem for row in rows_with_broken(path) if isinstance(row, Broken))


def rows_and_peak(path: Path) -> tuple[int, int]:
    """How many rows there are, and the most bytes that reading them held."""
    tracemalloc.start()
    try:
        return sum(1 for _ in read_export(path, ZONE, lambda _: None)), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
