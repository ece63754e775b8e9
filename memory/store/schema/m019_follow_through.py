"""Format 3: people's time zones, fuller schedules, reminders, and requests among the commitments."""

from sqlite_utils import Database

from memory.store.schema.migrations import WORKSPACE


@WORKSPACE()
def m019_zones(db: Database) -> None:
    db.executescript("""
        CREATE TABLE zones (person TEXT PRIMARY KEY, zone TEXT NOT NULL, changed REAL NOT NULL);
        CREATE TRIGGER zone_changed AFTER INSERT ON zones BEGIN
            UPDATE agenda SET due = 0, taken = 0 WHERE key = new.person;
        END;
        CREATE TRIGGER zone_erased AFTER INSERT ON ledger WHEN new.mark = 'opt_out' BEGIN
            DELETE FROM zones WHERE person = new.target AND changed <= new.time;
        END;
    """)
