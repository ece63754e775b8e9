"""Short ways to erase from a channel, and to see what a data folder holds."""

import json
import sqlite3
from contextlib import closing
from dataclasses import replace

from memory.erasure.purge import purge
from memory.ingest import gate
from memory.records import LedgerEntry
from memory.store.derived import facts


def mark(room, kind, target="", *, everywhere=False):
    """Write a ledger entry, a minute after whatever came before."""
    room.workspace.clock.advance(minutes=1)
    channel = None if everywhere else room.record.info.id
    room.workspace.erase([LedgerEntry(kind, channel, target, room.workspace.clock())])


def forget(room, plan):
    room.workspace.erase(plan.entries)
    purge(room.channel)


def version(room, message, text, **fields):
    """A later version, which has yet to arrive."""
    room.workspace.clock.advance(minutes=1)
    return replace(message, text=text, edited=room.workspace.clock(), **fields)


def edit(room, message, text, **fields):
    edited = version(room, message, text, **fields)
    gate.admit(room.channel, [edited])
    return edited


def texts(room):
    """Of the messages, Lore's among them, in time order."""
    return room.db.column("SELECT text FROM messages ORDER BY time, seq")


def statements(room):
    return sorted(fact.statement for fact in facts.current(room.db, 100))


def number_of(room, statement):
    return room.db.column("SELECT number FROM facts WHERE statement = ?", statement)[0]


def contents(folder):
    """Every file's bytes. Only for a folder that nothing has open."""
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def damage(path, start=0):
    """Overwrite a closed file from `start` on."""
    whole = path.read_bytes()
    path.write_bytes(whole[:start] + b"\xa5" * (len(whole) - start))


def from_a_newer_lore(path):
    with closing(sqlite3.connect(path)) as newer, newer:
        newer.execute("UPDATE _sqlite_migrations SET name = 'm999_unheard_of' WHERE name LIKE 'm001%'")


def exported(cli, *options):
    ran = cli("export", *options)
    assert ran.code == 0, ran.err
    return [json.loads(line) for line in ran.out.splitlines()]
