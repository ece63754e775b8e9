"""Adding an operator's documents to a channel, each as a message that shares one file.

A message's id is a digest of the file's name and one of its bytes. So a second import finds it, a
changed file finds its earlier version, and one that was erased stays out. Its author is from no
platform, so no sync misses it.
"""

import hashlib
import unicodedata
from datetime import timedelta
from pathlib import Path

from adapters.exports.archive import readable
from adapters.exports.formats import is_chat_export
from adapters.files import MAX_FILE_BYTES, UnreadableFile, read_file
from bot.ops.import_export import Report
from memory.api import ChannelMemory, Memory, Outcome
from memory.errors import LoreError, StorageError
from memory.records import Author, ChannelInfo, Document, File, LedgerEntry, Mark, Message


class DocumentImporter:
    def __init__(self, memory: Memory, channel: str, sharer: Author, report: Report) -> None:
        self._memory = memory
        self._sharer = sharer
        self._report = report
        self._record = memory.channels.find(channel) if memory.channels.matching(channel) else None
        self._info = self._record.info if self._record else _new_channel(channel)
        self._given: dict[str, tuple[Path, str]] = {}  # by name: the path and the message's id

    def add(self, path: Path) -> None:
        """Add one file, or else say in the report why not."""
        try:
            self._report.outcomes[self._add(path)] += 1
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

    def _add(self, path: Path) -> Outcome:
        name, data = unicodedata.normalize("NFC", path.name), _bytes_of(path)
        series = f"document-{_digest(name.encode())}-"
        file = File(series + _digest(data), name)
        other, other_id = self._given.setdefault(name, (path, file.id))
        if other_id != file.id:
            raise LoreError(f"{path} has the name of {other}, and would replace it; rename one of them.")
        outcome = Outcome.KNOWN if self._is_known(file) else self._admit(file, read_file(data, name))
        if outcome in (Outcome.ADDED, Outcome.KNOWN) and self._erase_other_versions(series, file):
            return Outcome.UPDATED
        return outcome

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
                f"Past the limit in {name}: {document.unread} more. Split the file to have them read."
            )

    def _erase_other_versions(self, series: str, file: File) -> bool:
        """Erase them as versions, not as messages, so that going back to one remains possible."""
        channel = self._channel()
        others = [channel.message(one) for one in channel.ids_beginning(series) if one != file.id]
        entries = [
            LedgerEntry(Mark.VERSION, channel.id, old.id, old.version + timedelta(milliseconds=1))
            for old in filter(None, others)
        ]
        if entries:
            self._memory.erase(entries)
            self._report.remark(f"{file.name} replaces its earlier version.")
        return bool(entries)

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
