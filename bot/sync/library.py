"""The library: a folder of documents, which Lore keeps a channel in step with."""

import logging
import math
import os
import stat
import time
import unicodedata
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from adapters.exports.formats import is_chat_export
from adapters.files import UnreadableFile, is_media, read_file
from bot.sync.documents import bytes_of, erase_as_versions, id_of, series_of
from memory.api import ChannelMemory, Memory, Outcome
from memory.errors import LoreError
from memory.records import IMPORTED_DOCUMENT, LIBRARY, Author, Document, File, Message, SkipReason

log = logging.getLogger(__name__)

TURN_SECONDS = 10  # of reading, where something else waits
_AUTHOR = Author(LIBRARY.id, "Library")
_A_LINK = "a link, pipe or device, which Lore does not follow"
# Hidden files, and what Office, Windows and copying programs leave beside documents.
_LITTER_STARTS, _LITTER_ENDS = (".", "~$"), ("~", ".tmp", ".partial", "Thumbs.db", "desktop.ini")


@dataclass
class LibraryReport:
    problem: str | None = None  # why the folder was not read at all
    not_read: dict[str, str] = field(default_factory=dict)  # each path with the reason
    waiting: int = 0  # new or changed files for which there was no time


@dataclass(frozen=True)
class _Listed:
    name: str  # its path within the library
    path: Path
    status: os.stat_result

    @property
    def stamp(self) -> str:
        return f"{self.status.st_size} {self.status.st_mtime_ns} {self.status.st_ctime_ns}"


class Library:
    """Several processes may follow one folder at once: each step is safe to repeat."""

    def __init__(self, memory: Memory, folder: Path) -> None:
        self._memory = memory
        self._folder = folder
        self._problem: str | None = None

    def take_turn(self) -> bool:
        """Follow the folder for a short while, and log a new problem. False if files still wait."""
        report = self.follow(TURN_SECONDS)
        if report.problem and report.problem != self._problem:
            log.warning("%s", report.problem)
        self._problem = report.problem
        return not report.waiting

    def follow(self, seconds: float = math.inf) -> LibraryReport:
        """Erase the files that are gone, and read the changed ones, latest first, for about so long."""
        report = LibraryReport()
        try:
            listed = self._list(report.not_read)
        except LoreError as error:
            report.problem = f"{error} What Lore read there before is kept."
            return report
        channels = self._memory.channels
        channel = self._memory.channel(channels.get(LIBRARY.id) or channels.register(LIBRARY))
        stamps = channel.document_stamps()
        shut = tuple(name for name in report.not_read if name.endswith("/"))
        kept = [*(file.name for file in listed), *(name for name in stamps if name.startswith(shut))]
        self._erase_all_but(channel, kept)
        changed = [file for file in listed if stamps.get(file.name) != file.stamp]
        changed.sort(key=lambda file: file.status.st_ctime)
        deadline = time.monotonic() + seconds
        while changed and time.monotonic() < deadline:
            if why_not := self._take(channel, file := changed.pop()):
                report.not_read[file.name] = why_not
        channel.forgetting.purge()
        report.not_read = dict(sorted((channel.documents_without_text() | report.not_read).items()))
        report.waiting = len(changed)
        return report

    def _list(self, not_read: dict[str, str]) -> list[_Listed]:
        """The folder's files. `not_read` gains the links, and the subfolders that cannot be listed."""
        root = Path(os.path.realpath(self._folder))
        if self._memory.folder.resolve().is_relative_to(root):
            raise LoreError(
                f"{self._folder} holds Lore's data folder; give LORE_LIBRARY a folder of its own."
            )
        listed, folders = [], [root]
        for folder in folders:
            try:
                entries = _entries(folder)
            except OSError as error:
                if folder == root:
                    raise LoreError(
                        f"{self._folder} cannot be read ({error.strerror}); check LORE_LIBRARY."
                    ) from None
                not_read[f"{_name(folder, root)}/"] = str(error.strerror)
                continue
            for path, status in entries.items():
                if stat.S_ISDIR(status.st_mode):
                    folders.append(path)
                elif stat.S_ISREG(status.st_mode):
                    listed.append(_Listed(_name(path, root), path, status))
                else:
                    not_read[_name(path, root)] = _A_LINK
        if not listed:
            raise LoreError(f"{self._folder} holds no files; mount or fill it, or correct LORE_LIBRARY.")
        return listed

    def _erase_all_but(self, channel: ChannelMemory, names: list[str]) -> None:
        kept = {series_of(name) for name in names}
        stored = channel.ids_beginning(IMPORTED_DOCUMENT)
        gone = [one for one in stored if one[: one.rindex("-") + 1] not in kept]
        erase_as_versions(self._memory, channel, gone)

    def _take(self, channel: ChannelMemory, file: _Listed) -> str | None:
        """Store a file in place of its earlier version, or else say why not."""
        if os.path.realpath(file.path) != str(file.path):  # it has become one since it was listed
            return _A_LINK
        try:
            data = bytes_of(file.path)
            is_export = is_chat_export(file.path)  # which would pass over its authors' opt-outs
        except LoreError as error:
            return str(error).removeprefix(f"{file.path} ")
        new = id_of(file.name, data)
        if admitted := not is_export and _admit(channel, file, new):
            stored = channel.message(new)
            skipped = bool(stored and stored.files[0].skipped)  # perhaps only for want of time
            if skipped or channel.unread_files(new):
                channel.admit_file(new, new, _content(data, file.path.name), again=skipped)
        erase_as_versions(self._memory, channel, set(channel.ids_beginning(series_of(file.name))) - {new})
        if is_export:
            return "a chat export, which `lore import` takes"
        if not (admitted and channel.message(new)):
            return "erased with `lore forget`, and not changed since"
        channel.set_document_path(file.name, new, stamp=file.stamp)
        return None


def _admit(channel: ChannelMemory, file: _Listed, document: str) -> bool:
    """Store a document under the time it was written. If that period is erased, use the time it arrived."""
    if channel.message(document):
        return True
    now, shared = channel.clock(), (File(document, unicodedata.normalize("NFC", file.name)),)
    for seconds in (file.status.st_mtime, file.status.st_ctime):
        written = datetime.fromtimestamp(max(0, min(seconds, now.timestamp())), UTC)
        [outcome] = channel.admit([Message(document, _AUTHOR, written, "", edited=now, files=shared)])
        if outcome in (Outcome.ADDED, Outcome.KNOWN):
            return True
    return False


def _content(data: bytes, name: str) -> Document | SkipReason:
    try:
        return "media" if is_media(name) else read_file(data, name)
    except UnreadableFile as error:
        return error.reason


def _entries(folder: Path) -> dict[Path, os.stat_result]:
    """A link is described as itself, and not as what it leads to."""
    return {
        path: path.lstat()
        for path in folder.iterdir()
        if not (path.name.startswith(_LITTER_STARTS) or path.name.endswith(_LITTER_ENDS))
    }


def _name(path: Path, root: Path) -> str:
    return os.fsencode(path.relative_to(root)).decode(errors="backslashreplace")
