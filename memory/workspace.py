"""The data folder: `workspace.db`, which holds no message text, and a file for each channel."""

import os
import threading
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import timedelta
from functools import partial
from pathlib import Path

from memory.channel import Channel
from memory.erasure import applying
from memory.errors import Damaged, StorageError
from memory.index.embedding_queue import Embedder
from memory.records import Clock, LedgerEntry, Mark
from memory.store import run_lock, schema, scratch
from memory.store.database import Database
from memory.store.marks import Marks
from memory.store.workspace.agenda import Agenda, Job
from memory.store.workspace.ledger import Ledger
from memory.store.workspace.registry import (
    START_AFRESH,
    ChannelRecord,
    ChannelRegistry,
    EnrolmentState,
    Presence,
)
from memory.store.workspace.spending import Spending
from memory.store.workspace.zones import Zones

# A loaded index holds about 0.6 KB a message, and takes about 30 s a million to load again.
IDLE = timedelta(days=3)  # so that it outlasts a weekend
FILE_IDLE = timedelta(minutes=30)
MAX_LOADED_PASSAGES = 1_000_000
# Each takes three file descriptors, of which macOS gives a process 256. Opening one again takes 2 ms.
MAX_OPEN_FILES = 320
DESCRIPTORS_PER_FILE = 8  # of the system's limit, which leaves most of it for sockets


class Workspace:
    def __init__(self, folder: Path, embedder: Embedder, clock: Clock, commands: Iterable[str]) -> None:
        self.folder = folder
        self.embedder = embedder
        self.clock = clock
        self.commands = frozenset(commands)
        self.db = Database(folder / "workspace.db", schema.WORKSPACE, self._before_opening_own_file)
        self.channels = ChannelRegistry(self.db)
        self.agenda = Agenda(self.db, clock)
        self.ledger = Ledger(self.db, self.agenda, clock)
        self.zones = Zones(self.db, self.ledger, clock)
        self.spending = Spending(self.db)
        self._opened: dict[int, Channel] = {}
        self._lock = threading.Lock()
        self._prepare_folder()
        self._check()

    def move(self, record: ChannelRecord, new_id: str) -> ChannelRecord:
        """Give a channel a new id. The former one still leads to it, in exports and in the ledger."""
        with self.db.transaction():
            if (early := self.channels.get(new_id)) and early.number == record.number:
                return self._identify(record, new_id)
            if early:  # Events under the new id came first. They stay within reach, under another id.
                aside = self._identify(
                    self.channels.update(early, presence=Presence.REMOVED), f"{new_id}-{early.number}"
                )
                self.ledger.repeat(new_id, under=aside.info.id)
            self.ledger.repeat(new_id, under=new_id)
            return self._identify(record, new_id)

    def channel(self, record: ChannelRecord) -> Channel:
        """A channel, with every erasure so far carried out."""
        channel = self.channel_skipping_erasures(record)
        applying.apply_ledger(channel)
        return channel

    def channel_skipping_erasures(self, record: ChannelRecord) -> Channel:
        """A channel, without touching its file. Only for what reads no text, or applies the ledger itself."""
        number = record.number
        with self._lock:
            if number not in self._opened:
                before, after = (
                    partial(self._before_opening, number),
                    partial(self.channels.expect_file, number),
                )
                db = Database(self.channels.file(number), schema.CHANNEL, before, after, number)
                shared = self.ledger, self.agenda, self.zones, self.embedder, self.clock, self.commands
                self._opened[number] = Channel(
                    number, record.info.id, db, *shared, Marks(self.clock), record.info.kind == "dm"
                )
            return self._opened[number]

    def discard_file(self, record: ChannelRecord) -> None:
        """Delete a damaged channel's file, so that the next use makes an empty one."""
        channel = self.channel_skipping_erasures(record)
        with channel.db.lock:
            self.channels.expect_file(record.number, expected=False)
            channel.close()
            channel.db.delete()
        self.agenda.add(record.number, Job)

    def erase(self, entries: Sequence[LedgerEntry]) -> None:
        """Record entries and carry them out. The ledger comes first: after that, no crash can undo them."""
        self.ledger.record(entries)
        named = {entry.channel for entry in entries}
        records = (
            self.channels.all()
            if None in named
            else filter(None, map(self.channels.get, filter(None, named)))
        )
        for record in records:
            with suppress(StorageError):  # nobody can read it either, until the ledger is applied
                self.adopt_stop(record)
        if any(entry.mark is Mark.OPT_OUT for entry in entries):
            with suppress(StorageError), self.db.compacting():
                pass  # the person's time zone would linger in a free page

    def adopt_stop(self, record: ChannelRecord) -> None:
        """Mark the channel as stopped if the ledger holds a stop, which an import or a backup can bring."""
        marks = self.channel(record).marks
        if record.enrolment in (EnrolmentState.INVITED, EnrolmentState.STARTED) and marks.stopped_at(
            self.clock()
        ):
            self.channels.update(record, enrolment=EnrolmentState.STOPPED)

    def release_idle(self) -> None:
        """Close idle files, and drop each index that is idle or was used less lately than too many others.

        Channels that were searched together stay together, since the next question is likely to need all.
        """
        with self._lock:
            opened = list(self._opened.values())
        indexes = [(index.used, index.size, one) for one in opened if (index := one.index)]
        for used, _, channel in indexes:
            fresher = sum(size for time, size, _ in indexes if time > used)
            if fresher >= MAX_LOADED_PASSAGES or self.clock() - used >= IDLE:
                channel.index = None
        for channel in opened:
            if not (index := channel.index) or self.clock() - index.used >= FILE_IDLE:
                channel.db.close_unless_busy()

    def close(self) -> None:
        for channel in self._opened.values():
            channel.close()
        self.db.close()

    def _identify(self, record: ChannelRecord, new_id: str) -> ChannelRecord:
        self.channel_skipping_erasures(record).id = new_id
        return self.channels.set_id(record, new_id)

    def _before_opening(self, number: int) -> None:
        run_lock.refuse_other_version(self.folder)
        db = self._opened[number].db
        # The record is read first, since it is written only once the file has its content.
        if self.channels.expects_file(number) and not db.has_content:
            raise Damaged(
                f"Lore cannot use {db.path}: it is missing or empty. Run `lore restore` with a backup."
            )
        self._make_room()

    def _before_opening_own_file(self) -> None:
        run_lock.refuse_other_version(self.folder)
        if any(self.folder.glob("channels/*.db")) and not self.db.has_content:
            raise StorageError(f"{self.db.path} is missing or empty. {START_AFRESH}")

    def _make_room(self) -> None:
        with self._lock:
            used = {one.db: time for one in self._opened.values() if (time := one.db.last_used)}
        most = min(MAX_OPEN_FILES, os.sysconf("SC_OPEN_MAX") // DESCRIPTORS_PER_FILE)
        for db in sorted(used, key=used.__getitem__)[:-most]:
            db.close_unless_busy()

    def _check(self) -> None:
        """Refuse a newer or a damaged `workspace.db` at the start, since nothing works without it."""
        try:
            self.channels.all()
        except Damaged:
            raise Damaged(f"{self.db.path} is damaged. {START_AFRESH}") from None

    def _prepare_folder(self) -> None:
        channels = self.folder / "channels"
        try:
            channels.mkdir(parents=True, exist_ok=True)
            if self.folder.stat().st_mode & 0o077:
                self.folder.chmod(0o700)
            scratch.remove_abandoned(self.folder)
        except OSError as error:
            raise StorageError(
                f"Lore cannot use the data folder {self.folder}: {error.strerror}. "
                "Set LORE_DATA_DIR to a folder that Lore's user owns."
            ) from error
