"""Backups: a data folder of their own, consistent while Lore runs."""

import shutil
import tempfile
from contextlib import closing
from pathlib import Path

from memory import erasure, facts
from memory.channel import Channel
from memory.database import Database
from memory.errors import LoreError, StorageError
from memory.workspace import Workspace

_SIDECARS = ("", "-wal", "-shm")


def back_up(workspace: Workspace, target: Path) -> list[str]:
    """The folder appears whole or not at all. Returns why any channel had to be left out."""
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise LoreError(f"{target} already exists. Name a new folder for the backup.")
    if target.resolve().is_relative_to(workspace.folder.resolve()):
        raise LoreError("A backup inside the data folder would keep erased text there. Name another folder.")
    target.parent.mkdir(parents=True, exist_ok=True)
    problems = []
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        staged = Path(scratch, "backup")
        with closing(_opened(staged, workspace)) as copy:
            for listing in workspace.listings():
                try:
                    _copy_channel(workspace.channel(listing), copy.handle(listing))
                except StorageError as error:
                    problems.append(str(error))
                    _unlink(copy.handle(listing).db)
            workspace.db.copy_to(copy.db)  # last, so that its ledger is newer than every channel
        staged.replace(target)
    return problems


def check(workspace: Workspace, source: Path) -> None:
    if not (source / "workspace.db").is_file() or source.resolve() == workspace.folder.resolve():
        raise LoreError(f"{source} is not a backup. Name a folder that `lore backup` wrote.")


def restore(workspace: Workspace, source: Path, only: str | None = None) -> int:
    """Put back the backup's channels, and count them. The ledgers merge, so nothing erased since returns."""
    with tempfile.TemporaryDirectory() as scratch:
        # Opening migrates, and the backup must stay as it is.
        staged = shutil.copytree(source, Path(scratch, "backup"), copy_function=shutil.copyfile)
        for folder in (staged, *staged.glob("*/")):
            folder.chmod(0o700)  # it may have been kept read-only
        with closing(_opened(staged, workspace)) as backup:
            wanted = [backup.find(only)] if only else backup.listings()
            saved = [listing for listing in wanted if backup.handle(listing).db.path.exists()]
            for listing in saved:
                if not backup.handle(listing).db.is_sound():
                    raise LoreError(f"The backup of {listing.info.id} is damaged. Use another backup.")
            _merge_workspace(workspace, backup)
            for listing in saved:
                _restore_channel(workspace, backup.handle(listing))
            return len(saved)


def _opened(folder: Path, like: Workspace) -> Workspace:
    copy = Workspace(folder, like.embedder, like.clock, like.commands)
    copy.listings()
    return copy


def _copy_channel(source: Channel, target: Channel) -> None:
    erasure.purge(source)
    source.db.copy_to(target.db)
    target.set(ledger=0)  # whichever ledger it meets is replayed whole


def _merge_workspace(workspace: Workspace, backup: Workspace) -> None:
    db = workspace.db
    with db.transaction():
        for saved in backup.listings():
            ids = backup.db.column("SELECT id FROM channel_ids WHERE channel = ?", saved.number)
            known = next(filter(None, map(workspace.listing, ids)), None) or workspace.update(
                workspace.register(saved.info),
                standing=saved.standing,
                presence=saved.presence,
                announced=saved.announced,
            )
            db.run("INSERT OR IGNORE INTO channel_ids SELECT value, ? FROM json_each(?)", known.number, ids)
        workspace.ledger.record(backup.ledger.entries().values())
        for row in backup.db.rows("SELECT * FROM calls ORDER BY number"):
            if not db.value(
                "SELECT 1 FROM calls WHERE time = ? AND purpose = ?", row["time"], row["purpose"]
            ):
                db.run("INSERT INTO calls VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)", *row[1:])
        db.run(
            "INSERT OR IGNORE INTO done SELECT value FROM json_each(?)",
            backup.db.column("SELECT deed FROM done"),
        )


def _restore_channel(workspace: Workspace, saved: Channel) -> None:
    listing = workspace.find(saved.id)
    live = workspace.handle(listing)
    live.close()
    if live.db.is_sound():
        facts.skip_numbers(saved.db, facts.last_number(live.db))
    else:
        _unlink(live.db)
    # Counts as an erasure, so that the purge removes what the replaced file held, even after a crash.
    saved.set(ledger=0, erasures=saved.erasures + 1)
    saved.db.copy_to(live.db)
    erasure.purge(workspace.channel(listing))


def _unlink(db: Database) -> None:
    db.close()
    for suffix in _SIDECARS:
        Path(f"{db.path}{suffix}").unlink(missing_ok=True)
