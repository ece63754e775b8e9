"""`lore import --channel`. A document's path is kept, by which a changed file finds its earlier version."""

import os
import shlex
import unicodedata
from collections.abc import Sequence
from pathlib import Path, PurePath

from adapters.exports.archive import readable
from adapters.exports.formats import is_chat_export
from adapters.files import UnreadableFile, read_file
from bot.ops.import_export import Report
from bot.sync.documents import bytes_of, erase_as_versions, id_of, series_of
from memory.api import ChannelMemory, Memory, Outcome
from memory.errors import LoreError, StorageError
from memory.records import IMPORTED_DOCUMENT, LIBRARY, Author, ChannelInfo, Document, File, Message


class DocumentImporter:
    def __init__(self, memory: Memory, channel: str, sharer: Author, report: Report) -> None:
        self._memory = memory
        self._sharer = sharer
        self._report = report
        self._record = memory.channels.find(channel) if memory.channels.matching(channel) else None
        self._info = self._record.info if self._record else _new_channel(channel)
        if LIBRARY.id in (self._info.id, channel):
            raise LoreError("The library follows the folder LORE_LIBRARY; copy the files there instead.")

    def add(self, path: Path, *, beside: Sequence[Path] = (), replacing: str | None = None) -> None:
        """Add one file, or else say in the report why not.

        `beside` has the other files of this import. If one has the same name, folders are added to both.
        `replacing` names a stored document that it replaces, wherever that was read from.
        """
        try:
            self._report.outcomes[self._add(path, beside, replacing)] += 1
        except UnreadableFile as error:
            self._report.add_problem(str(path), f"{path} was not read. {error}")
        except StorageError:
            raise
        except LoreError as error:
            self._report.add_problem(str(path), str(error))

    def purge(self) -> None:
        """Take the replaced versions off the disk."""
        if self._record:
            self._memory.channel(self._record).forgetting.purge()

    def _add(self, path: Path, beside: Sequence[Path], replacing: str | None) -> Outcome:
        data, place = _bytes_of(path), _place_of(path)
        name = unicodedata.normalize("NFC", PurePath(place).name)
        series = series_of(name)
        new, names = id_of(name, data), self._names(series)
        paths = self._memory.channel(self._record).document_paths(series) if self._record else {}
        before = paths.pop(place, None)
        outdated = {self._called(replacing)} if replacing else set()
        if before and before not in paths.values():  # or else a copy elsewhere still has those words
            outdated.add(before)
        outdated.discard(new)
        kept = {one: label for one, label in names.items() if one != new and one not in outdated}
        rivals = {*paths, *(_place_of(one) for one in beside if one.name == path.name)} - {place}
        file = File(new, names.get(new) or _unique_name(place, [*rivals, *kept.values()]))

        outcome = self._complete(file, data) if new in names else self._admit(file, read_file(data, name))
        if outcome not in (Outcome.ADDED, Outcome.UPDATED, Outcome.KNOWN):
            return outcome
        erase_as_versions(self._memory, self._channel(), outdated)
        moved_from = [other for other, one in paths.items() if one == new and not _exists(other)]
        self._channel().set_document_path(place, new, former=moved_from)
        if outdated:
            self._report.remark(f"{file.name} replaces its earlier version.")
            return Outcome.UPDATED
        if outcome is Outcome.ADDED and not before:
            present = {one for other, one in paths.items() if _exists(other)}
            self._remark_on_namesakes(file, [label for one, label in kept.items() if one not in present])
        return outcome

    def _names(self, prefix: str) -> dict[str, str]:
        """What citations call the stored documents, by their ids."""
        if not self._record:
            return {}
        channel = self._memory.channel(self._record)
        stored = filter(None, map(channel.message, channel.ids_beginning(prefix)))
        return {message.id: file.name for message in stored for file in message.files}

    def _called(self, name: str) -> str:
        for document, label in self._names(IMPORTED_DOCUMENT).items():
            if label == unicodedata.normalize("NFC", name):
                return document
        raise LoreError(f"{self._info.name} has no document {name!r}; give --replace the name in a citation.")

    def _remark_on_namesakes(self, file: File, names: list[str]) -> None:
        """Warn of stored documents of the same name whose file is gone, since this may replace one."""
        for name in names:
            self._report.remark(
                f"{file.name} is kept beside {name}. If it is a new version of that, "
                f"import it again with --replace {shlex.quote(name)}."
            )

    def _complete(self, file: File, data: bytes) -> Outcome:
        """Read a stored document, if an interrupted import did not, or an earlier release did."""
        channel = self._channel()
        if not channel.unread_files(file.id):
            return Outcome.KNOWN
        before = channel.message(file.id)
        try:
            document = read_file(data, file.name)
        except UnreadableFile as error:
            channel.admit_file(file.id, file.id, error.reason)
            self._report.remark(f"{file.name} was not read again, and keeps what text it had. {error}")
            return Outcome.KNOWN
        channel.admit_file(file.id, file.id, document)
        return Outcome.KNOWN if channel.message(file.id) == before else Outcome.UPDATED

    def _admit(self, file: File, document: Document) -> Outcome:
        channel = self._channel()
        [outcome] = channel.admit([Message(file.id, self._sharer, channel.clock(), "", files=(file,))])
        if outcome in (Outcome.ADDED, Outcome.KNOWN):
            channel.admit_file(file.id, file.id, document)
            self._remark_on_pictures(file.name, document)
        return outcome

    def _remark_on_pictures(self, name: str, document: Document) -> None:
        if count := sum(section.picture is not None for section in document.sections):
            self._report.remark(
                f"Pictures or scanned pages in {name}: {count}. Note-taking reads them (`lore notes`)."
            )
        if document.unread:
            self._report.remark(
                f"Parts of {name} that were not read: {document.unread}. "
                "They are hidden, pictures, unreadable attachments, or scanned pages past the limit."
            )

    def _channel(self) -> ChannelMemory:
        """A new channel is made only once there is something to put in it."""
        record = self._record or self._memory.channels.register(self._info)
        self._record = self._report.channels[record.number] = record
        return self._memory.channel(record)


def _new_channel(given: str) -> ChannelInfo:
    if given.startswith(("slack:", "discord:")):
        raise LoreError(f"There is no channel {given!r}. `lore status` lists them.")
    if not (name := given.strip().removeprefix("local:").removeprefix("#").strip()):
        raise LoreError("--channel is empty; give a channel's name.")
    return ChannelInfo(f"local:{name}", name)


def _place_of(path: Path) -> str:
    """The same text for a file from any working directory."""
    return os.fsencode(path.parent.resolve() / path.name).decode(errors="replace")


def _exists(place: str) -> bool:
    return os.access(place, os.F_OK)  # `Path.exists` raises under a folder that may not be read


def _unique_name(place: str, others: list[str]) -> str:
    """The file's name, with as many of its folders as tell it from the other paths and names."""
    own, *rest = (PurePath(unicodedata.normalize("NFC", one)).parts for one in (place, *others))
    count = next((n for n in range(1, len(own)) if all(one[-n:] != own[-n:] for one in rest)), len(own))
    return str(PurePath(*own[-count:]))


def _bytes_of(path: Path) -> bytes:
    with readable(str(path)):
        if path.exists() and not path.is_file():
            raise LoreError(f"{path} is a folder, a pipe or a device; name each file, as in FOLDER/*.")
        if is_chat_export(path):
            raise LoreError(f"{path} is a chat export, which names its own channels; leave out --channel.")
    return bytes_of(path)
