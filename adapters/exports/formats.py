"""Recognises what kind of export a path holds, and reads it."""

import re
import shlex
from collections.abc import Callable, Iterator
from datetime import tzinfo
from pathlib import Path

from adapters.discord import export as discord_export
from adapters.exports.archive import SUFFIXES, ExportFile, files_in, readable
from adapters.exports.json_stream import header_of
from adapters.exports.jsonl import read_lines
from adapters.exports.rows import Row, Skipped, until_broken
from adapters.files import is_document
from adapters.slack import export as slack_export
from memory.errors import LoreError

# How JSON and zip files begin. So can a document, whose name then gives it away.
_OBJECT = re.compile(rb'(\xef\xbb\xbf)?\s*(\{\s*"|\Z)')
_LIST_OR_ZIP = re.compile(rb"(\xef\xbb\xbf)?\s*[\[{]|PK")
_HEAD_BYTES = 4096


def read_export(path: Path, zone: tzinfo, progress: Callable[[float], None]) -> Iterator[Row]:
    """Every row, those of private channels too, and a `Broken` for each file or entry that is unreadable.

    `zone` is for times without an offset, and `progress` gets the share done, from 0 to 1.
    """
    yield from until_broken(str(path), _read_path(path, zone, progress))
    progress(1.0)


def is_chat_export(path: Path) -> bool:
    """Whether a file holds Discord's or Lore's messages, which must not pass the gate as one document."""
    if path.suffix.lower() not in (".json", ".jsonl", ".ndjson"):
        return False
    with files_in(path, lambda _: None) as files:
        keys = ({"guild", "channel"}, {"channel", "author", "time"}, {"mark", "channel_id"})
        return any((header_of(one, each) or {}).keys() == each for one in files for each in keys)


def _read_path(path: Path, zone: tzinfo, progress: Callable[[float], None]) -> Iterator[Row]:
    if _is_document(path):
        raise LoreError(
            f"{path} is not a chat export. To add it to a channel as a document, "
            f"run `lore import --channel NAME {shlex.quote(str(path))}`."
        )
    with files_in(path, progress) as files:
        if [file.label for file in files] == [str(path)]:
            yield from _read_file(files[0], zone)
        elif slack_export.is_export(files):
            yield from slack_export.read(files)
        else:
            yield from _read_folder(path, files, zone)


def _is_document(path: Path) -> bool:
    with readable(str(path)):
        if path.suffix.lower() in SUFFIXES or not path.is_file():
            return False
        with path.open("rb") as stream:
            head = stream.read(_HEAD_BYTES)
    return not _OBJECT.match(head) and (is_document(path.name) or not _LIST_OR_ZIP.match(head))


def _read_folder(path: Path, files: list[ExportFile], zone: tzinfo) -> Iterator[Row]:
    if not any(map(_is_export, files)):
        raise LoreError(
            f"{path} holds no Slack channels.json, DiscordChatExporter JSON or .jsonl file; "
            "give the path of the whole export, or of the zip itself. "
            "For documents, run `lore import --channel NAME FILE...`."
        )
    for file in files:
        if _is_export(file):
            yield from until_broken(file.label, _read_file(file, zone))
        elif file.path.suffix.lower() == ".zip":
            yield Skipped("zip files inside a folder (import each by its own path)")
        else:
            yield Skipped("files that are not exports")


def _read_file(file: ExportFile, zone: tzinfo) -> Iterator[Row]:
    if not file.size:
        yield Skipped("empty files")
    elif discord_export.is_export(file):
        yield from discord_export.read(file, zone)
    elif slack_export.is_part(file):
        raise LoreError(f"{file.label} is one file of a Slack export; import the whole zip or folder.")
    else:
        yield from read_lines(file, zone)


def _is_export(file: ExportFile) -> bool:
    """Discord's files and Lore's lines begin by naming a channel. A broken file is read, to be reported."""
    if (suffix := file.path.suffix.lower()) != ".json":
        return suffix != ".zip"
    try:
        return header_of(file, {"channel"}) != {}
    except LoreError:
        return True
