"""Backups: a data folder of their own, consistent while Lore runs."""

import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from memory.channel import Channel
from memory.erasure import applying
from memory.erasure.purge import purge
from memory.errors import Damaged, LoreError, StorageError
from memory.store import scratch, state
from memory.store.database import DAMAGED, Database
from memory.store.derived import auto_answers, facts, postings
from memory.store.workspace import once
from memory.store.workspace.agenda import Job
from memory.store.workspace.digests import DigestSchedules
from memory.store.workspace.registry import ClosedChannels
from memory.store.workspace.reminders import ReminderTimes
from memory.workspace import Workspace

# A damaged file cannot say which fact numbers it gave out after the backup, so this many are skipped.
UNKNOWN_FACTS = 10_000


def back_up(workspace: Workspace, target: Path) -> list[str]:
    """Copy the workspace to a folder that appears whole or not at all.

    Returns why any channel was left out.
    """
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise LoreError(f"{target} already exists. Name a new folder for the backup.")
    if target.resolve().is_relative_to(workspace.folder.resolve()):
        raise LoreError("A backup inside the data folder would keep erased text there. Name another folder.")
    target.parent.mkdir(parents=True, exist_ok=True)
    with scratch.folder_in(target.parent) as folder:
        with closing(_opened(folder, workspace)) as copy:
            problems = _copy(workspace, copy)
        copy.folder.replace(target)
    return problems


def check(workspace: Workspace, source: Path) -> None:
    if not (source / "workspace.db").is_file() or source.resolve() == workspace.folder.resolve():
        raise LoreError(f"{source} is not a backup. Name a folder that `lore backup` wrote.")


def restore(workspace: Workspace, source: Path, only: str | None = None) -> int:
    """Put back the backup's channels, and count them. The ledgers merge, so nothing erased since returns."""
    with _staged(source, workspace) as backup:
        wanted = [backup.channels.find(only)] if only else backup.channels.all()
        saved = [record for record in wanted if backup.channel_skipping_erasures(record).db.path.exists()]
        for db in (backup.db, *(backup.channel_skipping_erasures(record).db for record in saved)):
            if not db.is_sound():
                raise Damaged(f"{db.path} is damaged. Use another backup, or --channel for the sound ones.")
        with workspace.db.transaction():
            for record in wanted:
                workspace.channels.merge(backup.channels, record)
            workspace.ledger.record(backup.ledger.entries().values())
            workspace.ledger.delete_future_expiries()
            workspace.spending.merge(backup.spending)
            ClosedChannels(workspace.db).merge(ClosedChannels(backup.db))
            DigestSchedules(workspace.db).merge(DigestSchedules(backup.db))
            workspace.zones.merge(backup.zones)
            ReminderTimes(workspace.db).merge(ReminderTimes(backup.db))
            once.merge(workspace.db, backup.db)
        for record in saved:
            _restore_channel(workspace, backup.channel_skipping_erasures(record))
        return len(saved)


def _opened(folder: Path, like: Workspace) -> Workspace:
    return Workspace(folder, like.embedder, like.clock, like.commands)


def _copy(workspace: Workspace, copy: Workspace) -> list[str]:
    """Copy every file, and purge the copies rather than the data folder, whose disk may lack the room."""
    problems, copied = [], []
    for record in workspace.channels.all():
        try:
            _copy_file(
                workspace.channel_skipping_erasures(record).db, copy.channel_skipping_erasures(record).db
            )
            copied.append(record)
        except StorageError as error:
            problems.append(str(error))
            copy.channel_skipping_erasures(record).db.delete()
    _copy_file(workspace.db, copy.db)  # last, so that its ledger is newer than every channel
    for record in copied:
        purge(copy.channel_skipping_erasures(record))
    return problems


def _copy_file(source: Database, target: Database) -> None:
    source.copy_to(target)
    if not target.is_sound():  # pages are copied unread
        raise Damaged(f"Lore cannot use {source.path}: {DAMAGED}.")


@contextmanager
def _staged(source: Path, like: Workspace) -> Iterator[Workspace]:
    """A copy to work on, since opening migrates.

    It is kept in the data folder, as it holds what was erased.
    """
    with scratch.folder_in(like.folder) as staged:
        shutil.copytree(source, staged, copy_function=shutil.copyfile)
        for folder in (staged, *staged.glob("*/")):
            folder.chmod(0o700)  # it may have been kept read-only
        try:
            backup = _opened(staged, like)
        except Damaged:
            raise Damaged(f"{source / 'workspace.db'} is damaged. Use another backup.") from None
        except StorageError as error:
            raise _about(source, staged, error) from None
        with closing(backup):
            try:
                yield backup
            except StorageError as error:
                raise _about(source, staged, error) from None


def _about(source: Path, staged: Path, error: StorageError) -> StorageError:
    return StorageError(str(error).replace(str(staged), str(source)))


def _restore_channel(workspace: Workspace, saved: Channel) -> None:
    record = workspace.channels.find(saved.id)
    live = workspace.channel_skipping_erasures(record)
    live.close()
    if live.db.is_sound():
        applying.apply_ledger(live)  # the ledger may have yet to hear of an edit
        saved.db.number_after(live.db.last_numbers())
        now, then = auto_answers.switch(live.db), auto_answers.switch(saved.db)
        if now and not (then and then.changed > now.changed):  # or Lore could speak where it was told not to
            auto_answers.set_switch(saved.db, now.changed, on=now.on)
        postings.outdate_later(saved.db, live.db)
        # So that an index in another process looks again.
        state.set_counters(saved.db, removals=state.counters(live.db).removals + 1)
    else:
        saved.db.number_after({"facts": facts.last_number(saved.db) + UNKNOWN_FACTS})
        workspace.discard_file(record)
    # Counts as an erasure, so that the purge removes what the replaced file held, even after a crash.
    state.set_counters(saved.db, ledger=0, erasures=state.counters(saved.db).erasures + 1)
    workspace.agenda.add(record.number, Job)
    saved.db.copy_to(live.db)
    workspace.adopt_stop(record)
    purge(live)
