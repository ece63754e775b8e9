"""Reads JSON one entry at a time and within limits, so that no file can exhaust memory.

Strings come out safe to store, and numbers as the text they were written in: in an export they are ids.
"""

import io
import json
import re
from codecs import BOM_UTF8
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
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
_SURROGATE = re.compile("[\ud800-\udfff]")
_HEADER_FIELDS = 100  # how far to look for what a file is
_TOO_LARGE = f"is larger than {MAX_ENTRY_BYTES // 1_000_000} MB; shorten or remove it"
_BROKEN_FILE = "is not valid UTF-8 JSON, or is cut short; export the file again"
_BROKEN_LINE = "is not one whole JSON object in UTF-8; save the file as UTF-8, with one object on each line"

_Event = tuple[str, Any]


def read_each_line(document: ExportFile, read: Callable[[Any], Read]) -> Iterator[Read | Broken]:
    """What `read` makes of each line of a JSON Lines file."""
    for place, line in _lines_in(document):
        yield _checked(document, place, lambda line: read(_line(line)), line)


def read_each_entry(
    document: ExportFile, read: Callable[[Any], Read], key: str | None = None
) -> Iterator[Read | Broken]:
    """What `read` makes of each entry of the list that is the whole file, or that stands under `key`."""
    rows = (_checked(document, place, read, value) for place, value in _entries_in(document, key))
    return until_broken(document.label, rows)


def _checked(document: ExportFile, place: str, read: Callable[[Any], Read], value: object) -> Read | Broken:
    try:
        with located(place):
            return read(value)
    except LoreError as error:
        return Broken(document.label, str(error))


def _lines_in(document: ExportFile) -> Iterator[tuple[str, bytes]]:
    with document.open() as stream:
        for number, line in enumerate(iter(partial(stream.readline, MAX_ENTRY_BYTES + 1), b""), 1):
            document.on_read(document, stream.tell())
            if line.removeprefix(BOM_UTF8).strip():
                yield f"{document.label}, line {number}", line
            while line and not line.endswith(b"\n"):  # the rest of one that is too long
                line = stream.readline(MAX_ENTRY_BYTES)


def _entries_in(document: ExportFile, key: str | None) -> Iterator[tuple[str, Any]]:
    with document.open() as stream, closing(_Parser(stream, _BROKEN_FILE)) as parser:
        with located(document.label):
            parser.enter_list(key)
        for number in count(1):
            place = f"{document.label}, entry {number}"
            with located(place):
                if (event := next(parser.events))[0] == "end_array":
                    parser.finish()
                    return
                value = parser.value(event)
            document.on_read(document, stream.tell())
            yield place, value


def header_of(document: ExportFile, keys: set[str]) -> dict[str, Any] | None:
    """What the file's first object holds under these keys. None if the file breaks before that is known."""
    header: dict[str, Any] = {}
    with document.open() as stream, closing(_Parser(stream, _BROKEN_FILE)) as parser, suppress(Fault):
        for key in islice(parser.fields(), _HEADER_FIELDS):
            value = parser.value()
            if key in keys:
                header[key] = value
            if header.keys() == keys:
                break
        return header
    return None


def _line(line: bytes) -> Any:
    if len(line) > MAX_ENTRY_BYTES:
        raise Fault(_TOO_LARGE)
    if line.removeprefix(BOM_UTF8).lstrip().startswith(b"["):
        raise Fault("begins a JSON list; put each message on a line of its own, as `jq -c '.[]'` does")
    with closing(_Parser(io.BytesIO(line), _BROKEN_LINE)) as parser:
        value = parser.value()
        parser.finish()
    return value


class _Parser:
    def __init__(self, stream: IO[bytes], fault: str) -> None:
        self._stream, self._fault = stream, fault
        self._entry_start = 0
        self.events = self._parse()

    def _parse(self) -> Generator[_Event, None, None]:
        try:
            yield from _BACKEND.basic_parse(self)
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

    def close(self) -> None:
        self.events.close()

    def fields(self) -> Iterator[str]:
        """The keys of an object. After each, the caller takes its value."""
        if next(self.events)[0] == "start_map":
            while (event := next(self.events))[0] == "map_key":
                yield event[1]

    def enter_list(self, key: str | None) -> None:
        if key is not None:
            for _ in takewhile(key.__ne__, self.fields()):
                self.value()
        if next(self.events, [None])[0] != "start_array":
            raise Fault("does not hold the list that belongs there; export the file again")

    def finish(self) -> None:
        """Raises unless the input ends as it should: a second export pasted after it would be lost."""
        for event, _ in self.events:
            if event == "map_key":
                self.value()

    def value(self, first: _Event | None = None) -> Any:
        builder = ijson.ObjectBuilder()
        values = 0
        for event, content in chain([first] if first else [], self.events):
            builder.event(event, _storable(event, content))
            values += event not in ("map_key", "end_map", "end_array")
            if values > MAX_ENTRY_VALUES:
                raise Fault(f"holds more than {MAX_ENTRY_VALUES:,} values; shorten or remove it")
            if len(builder.containers) > MAX_NESTING:
                raise Fault(f"is nested more than {MAX_NESTING} levels deep; flatten or remove it")
            if not builder.containers:
                break
        self._entry_start = self._stream.tell()
        return builder.value


def _storable(event: str, content: Any) -> Any:
    if event == "string":
        return _SURROGATE.sub("\ufffd", content.replace("\0", ""))
    # A table with gaps in a column writes 12 as 12.0.
    return str(content).removesuffix(".0") if event == "number" else content
