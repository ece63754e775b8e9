"""The data folder as `bot/` sees it."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path

from memory.admin import backup
from memory.api.channel import ChannelMemory
from memory.api.digests import Digests
from memory.api.scope import Scope
from memory.index.embedding_queue import Embedder
from memory.records import Clock, LedgerEntry, Mark
from memory.store.database import check_sqlite
from memory.store.talk import sync
from memory.store.workspace import once
from memory.store.workspace.agenda import AT_ONCE, Job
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
        self.spending = workspace.spending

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

    def move(self, record: ChannelRecord, new_id: str) -> ChannelRecord:
        """Give a channel a new id. The former one still leads to it."""
        return self._workspace.move(record, new_id)

    def switch(self, record: ChannelRecord, *, on: bool) -> ChannelRecord:
        """Start or stop a channel, in the ledger too, so that no sync brings what was said while stopped."""
        mark, state = (Mark.START, EnrolmentState.STARTED) if on else (Mark.STOP, EnrolmentState.STOPPED)
        with self._workspace.db.transaction():
            self._workspace.ledger.record([LedgerEntry(mark, record.info.id, "", self.clock())])
            return self.channels.update(record, enrolment=state)

    def record(self, entries: Sequence[LedgerEntry]) -> None:
        """Record erasures without waiting for any channel. Each applies them before it is next read."""
        self._workspace.ledger.record(entries)

    def erase(self, entries: Sequence[LedgerEntry]) -> None:
        """Record erasures and carry them out. The bytes go at each channel's next purge."""
        self._workspace.erase(entries)

    def ledger(self, record: ChannelRecord | None = None) -> dict[int, LedgerEntry]:
        """All entries, or those that bear on one channel, by their numbers."""
        return self._workspace.ledger.entries(record.number if record else None)

    def opted_out(self, author: str) -> bool:
        return self._workspace.ledger.opted_out(author)

    def due(self, job: Job) -> list[ChannelRecord]:
        """The channels in which a job is due. This opens none of their files."""
        return self.channels.with_numbers(self._workspace.agenda.due(job))

    def schedule(self, record: ChannelRecord, job: Job, due: datetime = AT_ONCE) -> None:
        self._workspace.agenda.add(record.number, [job], due)

    def follow_setting(self, job: Job, setting: str) -> None:
        """Have a job done in every channel if the setting that it depends on has changed."""
        self._workspace.agenda.follow_setting(job, setting)

    def extend_synced(self, records: Iterable[ChannelRecord], until: datetime) -> None:
        """Record that nothing before a time was missed in these channels. This opens none of their files."""
        sync.extend(self._workspace.db, [record.number for record in records], until)

    def release_idle(self) -> None:
        """Close the files and free the indexes of channels that were not searched lately."""
        self._workspace.release_idle()

    def first_time(self, name: str) -> bool:
        """True once for each name, across restarts."""
        return once.first_time(self._workspace.db, name)

    def files(self) -> dict[Path, bool]:
        """Each database file, and whether it is sound. This reads all of them through."""
        channels = map(self._workspace.channel_skipping_erasures, self.channels.all())
        return {db.path: db.is_sound() for db in (self._workspace.db, *(one.db for one in channels))}

    def back_up(self, target: Path) -> list[str]:
        """Write a backup, and return why any channel had to be left out."""
        return backup.back_up(self._workspace, target)

    def check_backup(self, source: Path) -> None:
        backup.check(self._workspace, source)

    def restore(self, source: Path, only: str | None = None) -> int:
        """Put back a backup's channels, or the one that is named, and count them."""
        return backup.restore(self._workspace, source, only)

    def close(self) -> None:
        self._workspace.close()
