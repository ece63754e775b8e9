"""Format 3: an opt-out also erases its author's pins in a DM, so each file applies the ledger again."""

from sqlite_utils import Database

from memory.store.schema.migrations import CHANNEL, WORKSPACE


@WORKSPACE()
def m012_purge_all(db: Database) -> None:
    db.execute("INSERT OR REPLACE INTO agenda (job, channel) SELECT 'purge', number FROM channels")


@CHANNEL()
def m012_replay_ledger(db: Database) -> None:
    db.execute("UPDATE state SET value = 0 WHERE key = 'ledger'")
