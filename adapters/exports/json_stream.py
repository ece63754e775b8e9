"""Reads JSON one entry at a time and within limits, so that no file can exhaust memory.

Strings come out safe to store, and numbers as the text they were written in: in an export they are ids.
"""

import io
import json
import re
from codecs import BOM_UTF8
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from decimal import Decimal
from functools import partial
from itertools import chain, count, islice, takewhile
from typing import IO, Any

import ijson

from adapters.exports.archive import ExportFile
from adapters.exports.fields import Fault, located
from adapters.exports.rows import Broken, Read, until_broken
from memory.errors import LoreError

# Room for the longest message together with the text of ten files.
MAX_ENTRY_BYTES = 32_000_000
MAX_ENTRY_VALUES = 500_000
MAX_NESTING = 64

# The C backend rejects or garbles half an emoji, and crashes the process on a very long integer.
_BACKEND = ijson.get_backend("python")
_DECODER = json.JSONDecoder(parse_float=Decimal, parse_constant=int)  # `int` refuses NaN and Infinity
_SURROGATE = re.compile("[\ud800-\udfff]")
_HEADER_FIELDS = 100  # how far to look for what a file is
_MAX_KEY_CHARS = 1000  # the rest is dropped, since ijson copies a key for each value under it
_DEPTH_CHANGE = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}
_TOO_LARGE = f"is larger than {MAX_ENTRY_BYTES // 1_000_000} MB; shorten or remove it"
_BROKEN_FILE = "is not valid UTF-8 JSON, or is cut short; export the file again"
_BROKEN_LINE = "is not one whole JSON object in UTF-8; save the file as UTF-8, with one object on each line"


def read_each_line(file: ExportFile, read: Callable[[Any], Read]) -> Iterator[Read | Broken]:
    """What `read` makes of each line of a JSON Lines file."""
    for place, line in _lines_in(file):
        yield _checked(file, place, lambda line: read(_line(line)), line)


def read_each_entry(file: ExportFile, read: Callable[[Any], Read], key: str = "") -> Iterator[Read | Broken]:
    """What `read` makes of each entry of the list that is the whole file, or that stands under `key`."""
    rows = (_checked(file, place, read, value) for place, value in _entries_in(file, key))
    return until_broken(file.label, rows)


def header_of(file: ExportFile, keys: set[str]) -> dict[str, Any] | None:
    """What the file's first object holds under these keys. None if the file breaks before that is known."""
    with file.open() as stream, closing(_Limited(stream).events(1)) as limited, suppress(Fault):
        events = _BACKEND.parse(limited)
        if (first := next(events))[1] != "start_map":
            return {}
        end = ("", "end_map", None)
        fields = _BACKEND.kvitems(chain([first], takewhile(end.__ne__, events), [end]), "")
        wanted = ((key, _storable(value)) for key, value in islice(fields, _HEADER_FIELDS) if key in keys)
        return dict(islice(wanted, len(keys)))
    return None


def _checked(file: ExportFile, place: str, read: Callable[[Any], Read], value: object) -> Read | Broken:
    try:
        with located(place):
            return read(value)
    except LoreError as error:
        return Broken(file.label, str(error))


def _lines_in(file: ExportFile) -> Iterator[tuple[str, bytes]]:
    with file.open() as stream:
        for number, line in enumerate(iter(partial(stream.readline, MAX_ENTRY_BYTES + 1), b""), 1):
            file.on_read(file, stream.tell())
            if line.removeprefix(BOM_UTF8).strip():
                yield f"{file.label}, line {number}", line
            while line and not line.endswith(b"\n"):  # the rest of one that is too long
                line = stream.readline(MAX_ENTRY_BYTES)


def _line(line: bytes) -> Any:
    if len(line) > MAX_ENTRY_BYTES:
        raise Fault(_TOO_LARGE)
    if (line := line.removeprefix(BOM_UTF8)).lstrip().startswith(b"["):
        raise Fault("begins a JSON list; put each message on a line of its own, as `jq -c '.[]'` does")
    # Only a line with this much punctuation can be past a limit, and needs the slower look.
    brackets = line.count(b"[") + line.count(b"{")
    if brackets > MAX_NESTING or brackets + line.count(b",") >= MAX_ENTRY_VALUES:
        for _ in _Limited(io.BytesIO(line), _BROKEN_LINE).events(0):
            pass
    try:
        return _storable(_DECODER.decode(line.decode()))
    except (ValueError, ArithmeticError):
        raise Fault(_BROKEN_LINE) from None


def _entries_in(file: ExportFile, key: str) -> Iterator[tuple[str, Any]]:
    with file.open() as stream, closing(_Limited(stream).events(2 if key else 1)) as limited:
        events = _BACKEND.parse(limited)
        with located(file.label):
            if next((event for prefix, event, _ in events if prefix == key), None) != "start_array":
                raise Fault("does not hold the list that belongs there; export the file again")
        entries = _BACKEND.items(events, f"{key}.item" if key else "item")
        for number in count(1):
            with located(place := f"{file.label}, entry {number}"):
                try:
                    value = _storable(next(entries))
                except StopIteration:
                    return
            file.on_read(file, stream.tell())
            yield place, value


class _Limited:
    """A stream's JSON events, which end in a `Fault` as soon as an entry is past a limit."""

    def __init__(self, stream: IO[bytes], fault: str = _BROKEN_FILE) -> None:
        self._stream, self._fault = stream, fault
        self._entry_start = 0

    def events(self, entry_depth: int) -> Generator[tuple[str, Any], None, None]:
        depth = values = 0
        try:
            for event, content in _BACKEND.basic_parse(self):
                depth += _DEPTH_CHANGE.get(event, 0)
                values += event not in ("map_key", "end_map", "end_array")
                if values > MAX_ENTRY_VALUES:
                    raise Fault(f"holds more than {MAX_ENTRY_VALUES:,} values; shorten or remove it")
                if depth - entry_depth > MAX_NESTING:
                    raise Fault(f"is nested more than {MAX_NESTING} levels deep; flatten or remove it")
                if depth <= entry_depth:
                    values, self._entry_start = 0, self._stream.tell()
                yield event, content[:_MAX_KEY_CHARS] if event == "map_key" else content
        except (ijson.JSONError, json.JSONDecodeError):
            raise Fault(self._fault) from None  # ijson's own words quote the text

    def read(self, size: int) -> bytes:
        position = self._stream.tell()
        if position - self._entry_start > MAX_ENTRY_BYTES:
            # Raising here would leave ijson to complain on stderr, so the input ends instead.
            self._fault = _TOO_LARGE
            return b""
        # ijson scans an unfinished value anew after each read, so reads grow with it.
        size += size and (position - self._entry_start) // 8
        # It lets go of its buffer only when a read ends outside a string, as the end of a line is.
        data = self._stream.read(size) + self._stream.readline(size)
        return data if position else data.removeprefix(BOM_UTF8)


def _storable(value: Any) -> Any:
    if isinstance(value, str):
        return _SURROGATE.sub("\ufffd", value.replace("\0", ""))
    if isinstance(value, dict):
        return {key: _storable(one) for key, one in value.items()}
    if isinstance(value, list):
        return [_storable(one) for one in value]
    # A table with gaps in a column writes 12 as 12.0.
    return value if value is None or isinstance(value, bool) else str(value).removesuffix(".0")
