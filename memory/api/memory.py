"""The data folder as `bot/` sees it."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import partial
from pathlib import Path

from memory.admin import backup
from memory.api.channel import ChannelMemory
from memory.api.digests import Digests
from memory.api.reminders import Reminders
from memory.api.scope import Scope
from memory.index.embedding_queue import Embedder
from memory.records import Clock, LedgerEntry, Mark
from memory.store.database import check_sqlite
from memory.store.talk import sync
from memory.store.workspace import once
from memory.store.workspace.agenda import Job, JobKey
from memory.store.workspace.registry import ChannelRecord, ClosedChannels, EnrolmentState
from memory.workspace import Workspace


class Memory:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.folder = workspace.folder
        self.clock = workspace.clock
        self.channels = workspace.channels
        self.closed = ClosedChannels(workspace.db)
        self.digests = Digests(workspace)
        self.reminders = Reminders(workspace)
        self.zones = workspace.zones
        self.spending = workspace.spending
        self.agenda = workspace.agenda
        self.move = workspace.move
        self.erase = workspace.erase
        self.record = workspace.ledger.record  # without waiting for any channel, unlike `erase`
        self.opted_out = workspace.ledger.opted_out
        self.release_idle = workspace.release_idle
        self.close = workspace.close
        self.first_time = partial(once.first_time, workspace.db)
        self.undo_first_time = partial(once.undo, workspace.db)
        self.back_up = partial(backup.back_up, workspace)
        self.check_backup = partial(backup.check, workspace)
        self.restore = partial(backup.restore, workspace)

    @classmethod
    def open(cls, folder: Path, embedder: Embedder, clock: Clock, commands: Iterable[str]) -> "Memory":
        """Open or create a data folder. A message that is one of the `commands` is never stored."""
        check_sqlite()
        return cls(Workspace(folder, embedder, clock, commands))

    def channel(self, record: ChannelRecord) -> ChannelMemory:
        """One channel's memory. This alone does not block, since the file is opened on first use."""
        return ChannelMemory(self._workspace, record)

    def scope(self, here: ChannelRecord | None, others: Sequence[ChannelRecord] = ()) -> Scope:
        """What a question may draw on. Like `channel`, this alone does not block."""
        return Scope(self._workspace, here, others)

    def switch(self, record: ChannelRecord, *, on: bool) -> ChannelRecord:
        """Start or stop a channel, in the ledger too, so that no sync brings what was said while stopped."""
        mark, state = (Mark.START, EnrolmentState.STARTED) if on else (Mark.STOP, EnrolmentState.STOPPED)
        with self._workspace.db.transaction():
            self._workspace.ledger.record([LedgerEntry(mark, record.info.id, "", self.clock())])
            return self.channels.update(record, enrolment=state)

    def ledger(self, record: ChannelRecord | None = None) -> dict[int, LedgerEntry]:
        """All entries, or those that bear on one channel, by their numbers."""
        return self._workspace.ledger.entries(record.number if record else None)

    def channels_due(self, job: Job) -> list[ChannelRecord]:
        """The channels in which a job is due. This opens none of their files."""
        return self.channels.with_numbers([key for key in self.agenda.due(job) if isinstance(key, int)])

    def begin(self, key: JobKey, job: Job) -> None:
        """Take a job off the agenda, once any writer that put it there has committed."""
        for record in self.channels.with_numbers([key]) if isinstance(key, int) else ():
            with self._workspace.channel_skipping_erasures(record).db.transaction():
                return self.agenda.take(key, job)
        return self.agenda.take(key, job)

    def extend_synced(self, records: Iterable[ChannelRecord], until: datetime) -> None:
        """Record that nothing before a time was missed in these channels. This opens none of their files."""
        sync.extend(self._workspace.db, [record.number for record in records], until)

    def files(self) -> dict[Path, bool]:
        """Each database file, and whether it is sound. This reads all of them through."""
        channels = map(self._workspace.channel_skipping_erasures, self.channels.all())
        return {db.path: db.is_sound() for db in (self._workspace.db, *(one.db for one in channels))}
