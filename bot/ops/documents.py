"""Adding an operator's documents to a channel, each as a message that shares one file.

A message's id is a digest of the file's name and one of its bytes. So a second import finds it, and
one that was erased stays out. The path is kept beside it, by which a changed file finds its earlier
version. Its author is from no platform, so no sync misses it.
"""

import hashlib
import os
import shlex
import unicodedata
from collections.abc import Iterable, Sequence
from datetime import timedelta
from pathlib import Path, PurePath

from adapters.exports.archive import readable
from adapters.exports.formats import is_chat_export
from adapters.files import MAX_FILE_BYTES, UnreadableFile, read_file
from bot.ops.import_export import Report
from memory.api import ChannelMemory, Memory, Outcome
from memory.errors import LoreError, StorageError
from memory.records import Author, ChannelInfo, Document, File, LedgerEntry, Mark, Message

_PREFIX = "document-"


class DocumentImporter:
    def __init__(self, memory: Memory, channel: str, sharer: Author, report: Report) -> None:
        self._memory = memory
        self._sharer = sharer
        self._report = report
        self._record = memory.channels.find(channel) if memory.channels.matching(channel) else None
        self._info = self._record.info if self._record else _new_channel(channel)

    def add(self, path: Path, *, beside: Sequence[Path] = (), replacing: str | None = None) -> None:
        """Add one file, or else say in the report why not.

        `beside` has the files that come with it, which its name must tell it from.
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
        series = f"{_PREFIX}{_digest(name.encode())}-"
        new, names = series + _digest(data), self._names(series)
        paths = self._memory.channel(self._record).document_paths(series) if self._record else {}
        before = paths.pop(place, None)
        outdated = {self._called(replacing)} if replacing else set()
        if before and before not in paths.values():  # or else a copy elsewhere still has those words
            outdated.add(before)
        outdated.discard(new)
        kept = {one: label for one, label in names.items() if one != new and one not in outdated}
        rivals = {*paths, *(_place_of(one) for one in beside if one.name == path.name)} - {place}
        file = File(new, names.get(new) or _telling_name(place, [*rivals, *kept.values()]))

        outcome = Outcome.KNOWN if self._is_known(file) else self._admit(file, read_file(data, name))
        if outcome not in (Outcome.ADDED, Outcome.KNOWN):
            return outcome
        self._erase_as_versions(outdated)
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
        for document, label in self._names(_PREFIX).items():
            if label == unicodedata.normalize("NFC", name):
                return document
        raise LoreError(f"{self._info.name} has no document {name!r}; give --replace the name in a citation.")

    def _remark_on_namesakes(self, file: File, names: list[str]) -> None:
        """Name the documents whose own file is unknown or gone, since this may be a version of one."""
        for name in names:
            self._report.remark(
                f"{file.name} is kept beside {name}. If it is a new version of that, "
                f"import it again with --replace {shlex.quote(name)}."
            )

    def _is_known(self, file: File) -> bool:
        return bool(
            self._record and self._channel().message(file.id) and not self._channel().unread_files(file.id)
        )

    def _admit(self, file: File, document: Document) -> Outcome:
        channel = self._channel()
        message = channel.message(file.id) or Message(
            file.id, self._sharer, channel.clock(), "", files=(file,)
        )
        [outcome] = channel.admit([message])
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

    def _erase_as_versions(self, ids: Iterable[str]) -> None:
        """Not as messages, so that going back to one remains possible."""
        channel = self._channel()
        for old in filter(None, map(channel.message, ids)):
            after = old.version + timedelta(milliseconds=1)
            self._memory.erase([LedgerEntry(Mark.VERSION, channel.id, old.id, after)])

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


def _telling_name(place: str, others: list[str]) -> str:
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
        with path.open("rb") as stream:
            return stream.read(MAX_FILE_BYTES + 1)  # enough for the reader to refuse it


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
