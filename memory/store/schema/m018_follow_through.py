"""Format 3: people's time zones, fuller schedules, reminders, and requests among the commitments."""

from sqlite_utils import Database

from memory.store.schema.migrations import CHANNEL, WORKSPACE


@WORKSPACE()
def m018_zones(db: Database) -> None:
    db.executescript("""
        CREATE TABLE zones (person TEXT PRIMARY KEY, zone TEXT NOT NULL, changed REAL NOT NULL);
        CREATE TRIGGER zone_changed AFTER INSERT ON zones BEGIN
            UPDATE agenda SET due = 0, taken = 0 WHERE key = new.person;
        END;
        CREATE TRIGGER zone_erased AFTER INSERT ON ledger WHEN new.mark = 'opt_out' BEGIN
            DELETE FROM zones WHERE person = new.target AND changed <= new.time;
        END;
    """)


@WORKSPACE()
def m018_schedules(db: Database) -> None:
    db.executescript("""
        ALTER TABLE digests ADD COLUMN turns TEXT;  -- JSON: [weekday, minute] pairs. NULL once it is off
        ALTER TABLE digests ADD COLUMN channels TEXT NOT NULL DEFAULT '[]';  -- JSON: ids; empty for all
        ALTER TABLE digests ADD COLUMN zone TEXT;
        UPDATE digests SET turns = (
            SELECT json_group_array(json_array(value, minute)) FROM json_each('[0, 1, 2, 3, 4, 5, 6]')
            WHERE value = coalesce(weekday, value)
        ) WHERE minute IS NOT NULL;
        ALTER TABLE digests DROP COLUMN minute;
        ALTER TABLE digests DROP COLUMN weekday;

        CREATE TABLE reminders (
            channel INTEGER NOT NULL REFERENCES channels,
            message TEXT NOT NULL,
            person TEXT NOT NULL,
            version REAL NOT NULL,
            start INTEGER NOT NULL,
            stop INTEGER NOT NULL,
            made REAL NOT NULL,
            due REAL,
            turns TEXT,  -- as a digest's
            PRIMARY KEY (channel, message)
        );
        CREATE INDEX reminders_person ON reminders (person, due);
        CREATE TRIGGER reminder_added AFTER INSERT ON reminders BEGIN
            INSERT INTO agenda (job, key) VALUES ('reminder', new.person)
                ON CONFLICT DO UPDATE SET due = 0, taken = 0;
        END;
        CREATE TRIGGER reminders_erased AFTER INSERT ON ledger WHEN new.mark = 'opt_out' BEGIN
            DELETE FROM reminders WHERE person = new.target AND made <= new.time;
        END;
    """)


@CHANNEL()
def m018_requests(db: Database) -> None:
    db.executescript("""
        ALTER TABLE commitment_notes ADD COLUMN asked TEXT;  -- for a request, the name of whoever is asked
        ALTER TABLE commitment_notes ADD COLUMN owner TEXT REFERENCES people ON DELETE SET NULL;  -- their id
        -- For a promise, the message whose request it takes on.
        ALTER TABLE commitment_notes ADD COLUMN answers INTEGER REFERENCES messages ON DELETE SET NULL;
        CREATE INDEX commitment_notes_owner ON commitment_notes (owner);
        CREATE INDEX commitment_notes_answers ON commitment_notes (answers);
    """)
