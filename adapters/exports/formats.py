"""Recognises what kind of export a path holds, and reads it."""

from collections.abc import Callable, Iterable, Iterator
from datetime import tzinfo
from pathlib import Path

from adapters.discord import export as discord_export
from adapters.exports.archive import ExportFile, files_in
from adapters.exports.json_stream import header_of
from adapters.exports.jsonl import read_lines
from adapters.exports.rows import Row, Skipped
from adapters.slack import export as slack_export
from memory.errors import LoreError


def read_export(path: Path, zone: tzinfo, progress: Callable[[float], None]) -> Iterator[Row]:
    """Every row, those of private channels too. Raises `LoreError` on reaching the first broken one.

    `zone` is for times without an offset, and `progress` gets the share done, from 0 to 1.
    """
    with files_in(path, progress) as documents:
        if [document.label for document in documents] == [str(path)]:
            yield from _read_file(documents[0], zone)
        elif slack_export.is_export(documents):
            yield from slack_export.read(documents)
        else:
            yield from _read_folder(path, documents, zone)
    progress(1.0)


def _read_folder(path: Path, documents: list[ExportFile], zone: tzinfo) -> Iterator[Row]:
    if not any(map(_is_export, documents)):
        raise LoreError(
            f"{path} holds no Slack channels.json, DiscordChatExporter JSON or .jsonl file; "
            "give the path of the whole export, or of the zip itself."
        )
    for document in documents:
        if _is_export(document):
            yield from _read_file(document, zone)
        elif document.path.suffix.lower() == ".zip":
            yield Skipped("zip files inside a folder (import each by its own path)")
        else:
            yield Skipped("files that are not exports")


def _read_file(document: ExportFile, zone: tzinfo) -> Iterable[Row]:
    if not document.size:
        return [Skipped("empty files")]
    if discord_export.is_export(document):
        return discord_export.read(document, zone)
    if slack_export.is_part(document):
        raise LoreError(f"{document.label} is one file of a Slack export; import the whole zip or folder.")
    return read_lines(document, zone)


def _is_export(document: ExportFile) -> bool:
    """Discord's files and Lore's lines begin by naming a channel. A broken file is read, to be reported."""
    suffix = document.path.suffix.lower()
    return header_of(document, {"channel"}) != {} if suffix == ".json" else suffix != ".zip"
