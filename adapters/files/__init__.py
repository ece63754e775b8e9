"""Reads shared files into text and pictures, each in a process of its own.

Reading can take seconds, so it belongs off the event loop.
"""

import re
from pathlib import PurePath

from adapters.files import formats
from adapters.files.child_process import run_in_child
from adapters.files.limits import MAX_FILE_BYTES, UnreadableFile, at_most
from adapters.files.tables import Table
from memory.records import Document

__all__ = ["MAX_FILE_BYTES", "UnreadableFile", "is_document", "is_media", "read_file", "read_tables"]

# Not `mimetypes`, whose answers vary by machine, and which takes TypeScript for video.
_VIDEO = {".3gp", ".avi", ".flv", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".ogv", ".webm", ".wmv"}
_AUDIO = {".aac", ".aif", ".aiff", ".amr", ".flac", ".m4a", ".mp3", ".oga", ".ogg", ".opus", ".wav", ".wma"}
_DOCUMENT = re.compile(
    r".*\.(pdf|doc[xm]?|xls[xmb]?|ppt[xm]?|od[tsp]|rtf|wps|pages|numbers|epub|eml|msg|x?html?"
    r"|txt|md|log|[ct]sv|png|jpe?g|gif|webp|hei[cf]|avif|tiff?|bmp)",
    re.IGNORECASE | re.DOTALL,
)


def is_document(name: str) -> bool:
    """Whether people would expect a file of this name to be read, be its format supported or not."""
    return bool(_DOCUMENT.fullmatch(name))


def is_media(name: str) -> bool:
    """Whether the name is that of a video or a recording, which is not worth downloading."""
    return PurePath(name).suffix.lower() in _VIDEO | _AUDIO


def read_file(data: bytes, name: str) -> Document:
    """A document with at least one section, or else `UnreadableFile`."""
    at_most(len(data), MAX_FILE_BYTES, "bytes")
    return run_in_child(formats.document_in, data, name)


def read_tables(data: bytes, name: str) -> list[Table] | str:
    """The sheets of a workbook or the one table of a CSV file; or the text of a file of plain lines."""
    at_most(len(data), MAX_FILE_BYTES, "bytes")
    return run_in_child(formats.tables_in, data, name)
