"""Backups: a data folder of their own, consistent while Lore runs."""

import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from memory import erasure, facts
from memory.channel import Channel
from memory.database import DAMAGED, Damaged, Database
from memory.errors import LoreError, StorageError
from memory.workspace import Listing, Workspace

# A damaged file cannot say which fact numbers it gave out after the backup, so this many are skipped.
UNKNOWN_FACTS = 10_000

_SIDECARS = ("", "-wal", "-shm")


def back_up(workspace: Workspace, target: Path) -> list[str]:
    """The folder appears whole or not at all. Returns why any channel had to be left out."""
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise LoreError(f"{target} already exists. Name a new folder for the backup.")
    if target.resolve().is_relative_to(workspace.folder.resolve()):
        raise LoreError("A backup inside the data folder would keep erased text there. Name another folder.")
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        with closing(_opened(Path(scratch, "backup"), workspace)) as copy:
            problems = _copy(workspace, copy)
        copy.folder.replace(target)
    return problems


def check(workspace: Workspace, source: Path) -> None:
    if not (source / "workspace.db").is_file() or source.resolve() == workspace.folder.resolve():
        raise LoreError(f"{source} is not a backup. Name a folder that `lore backup` wrote.")


def restore(workspace: Workspace, source: Path, only: str | None = None) -> int:
    """Put back the backup's channels, and count them. The ledgers merge, so nothing erased since returns."""
    with _staged(source, workspace) as backup:
        wanted = [backup.find(only)] if only else backup.listings()
        saved = [listing for listing in wanted if backup.handle(listing).db.path.exists()]
        for db in (backup.db, *(backup.handle(listing).db for listing in saved)):
            if not db.is_sound():
                raise Damaged(f"{db.path} is damaged. Use another backup, or --channel for the sound ones.")
        with workspace.db.transaction():
            for listing in wanted:
                _merge_listing(workspace, backup, listing)
            workspace.ledger.record(backup.ledger.entries().values())
            _merge_history(workspace.db, backup.db)
        for listing in saved:
            _restore_channel(workspace, backup.handle(listing))
        return len(saved)


def _opened(folder: Path, like: Workspace) -> Workspace:
    return Workspace(folder, like.embedder, like.clock, like.commands)


def _copy(workspace: Workspace, copy: Workspace) -> list[str]:
    """The copy is purged rather than the data folder, whose disk may lack the room."""
    problems, copied = [], []
    for listing in workspace.listings():
        try:
            _copy_file(workspace.handle(listing).db, copy.handle(listing).db)
            copied.append(listing)
        except StorageError as error:
            problems.append(str(error))
            _unlink(copy.handle(listing).db)
    _copy_file(workspace.db, copy.db)  # last, so that its ledger is newer than every channel
    for listing in copied:
        erasure.purge(copy.handle(listing))
    return problems


def _copy_file(source: Database, target: Database) -> None:
    source.copy_to(target)
    if not target.is_sound():  # pages are copied unread
        raise Damaged(f"Lore cannot use {source.path}: {DAMAGED}.")


@contextmanager
def _staged(source: Path, like: Workspace) -> Iterator[Workspace]:
    """A copy to work on, since opening migrates and the backup must stay as it is."""
    with tempfile.TemporaryDirectory() as scratch:
        staged = shutil.copytree(source, Path(scratch, "backup"), copy_function=shutil.copyfile)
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


def _merge_listing(workspace: Workspace, backup: Workspace, saved: Listing) -> None:
    ids = backup.db.column("SELECT id FROM channel_ids WHERE channel = ?", saved.number)
    known = next(filter(None, map(workspace.listing, ids)), None) or workspace.update(
        workspace.register(saved.info),
        standing=saved.standing,
        presence=saved.presence,
        announced=saved.announced,
    )
    workspace.db.run("INSERT OR IGNORE INTO channel_ids SELECT value, ? FROM json_each(?)", known.number, ids)


def _merge_history(db: Database, backup: Database) -> None:
    """Spending, so that the month's cap holds, and the mentions that were answered."""
    query = "SELECT time, purpose, channel, model, input, output, cache_read, cache_write, usd FROM calls"
    known = Counter(call[:4] for call in db.rows(query))
    for call in backup.rows(f"{query} ORDER BY number"):
        known[call[:4]] -= 1
        if known[call[:4]] < 0:
            db.run("INSERT INTO calls VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)", *call)
    db.run(
        "INSERT OR IGNORE INTO done SELECT value FROM json_each(?)", backup.column("SELECT deed FROM done")
    )


def _restore_channel(workspace: Workspace, saved: Channel) -> None:
    listing = workspace.find(saved.id)
    live = workspace.handle(listing)
    live.close()
    if live.db.is_sound():
        erasure.settle(live)  # the ledger may have yet to hear of an edit
        _count_on(saved, dict(map(tuple, live.db.rows("SELECT name, seq FROM sqlite_sequence"))))
        saved.set(removals=live.get("removals") + 1)  # so that an index in another process looks again
    else:
        _count_on(saved, {"facts": facts.last_number(saved.db) + UNKNOWN_FACTS})
        _unlink(live.db)
    # Counts as an erasure, so that the purge removes what the replaced file held, even after a crash.
    saved.set(ledger=0, erasures=saved.erasures + 1)
    saved.db.copy_to(live.db)
    workspace.obey_ledger(listing)
    erasure.purge(live)


def _count_on(saved: Channel, last_numbers: dict[str, int]) -> None:
    """Let no new row take a number that the replaced file gave out."""
    for table, last in last_numbers.items():
        own = saved.db.value("DELETE FROM sqlite_sequence WHERE name = ? RETURNING seq", table)
        saved.db.run("INSERT INTO sqlite_sequence VALUES (?, ?)", table, max(last, own or 0))


def _unlink(db: Database) -> None:
    db.close()
    for suffix in _SIDECARS:
        Path(f"{db.path}{suffix}").unlink(missing_ok=True)
