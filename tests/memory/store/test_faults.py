"""`kill -9` at random moments. Each victim is a fork, which saves loading the libraries again."""

import multiprocessing
import os
import random
import signal
import sqlite3
import time
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import timedelta
from itertools import count
from pathlib import Path

import pytest

from adapters.exports.rows import Entry
from bot.ops.import_export import Importer
from memory.api import Memory
from memory.erasure.purge import purge
from memory.ingest import gate
from memory.language.terms import indexed
from memory.records import ChannelInfo, LedgerEntry, Mark, Message
from memory.store.talk import messages
from memory.workspace import Workspace
from tests.support.channels import START, Clock, SampleChannel, on_disk, person

KILLS = int(os.environ.get("FAULT_KILLS", "50"))
DATA = Path("data")
GENERAL = ChannelInfo("local:general", "general")
AUTHORS = 15
BATCH = 60

fork = multiprocessing.get_context("fork")


def opened(folder=DATA):
    return closing(Workspace(folder, None, Clock(), []))


def post(number):
    author = person(f"Author{number % AUTHORS}")
    return Message(
        f"m{number}", author, START + timedelta(seconds=number), f"draft{number}x by {author.name}x"
    )


def edited(number):
    return replace(post(number), text=f"final{number}x", edited=START + timedelta(days=1))


def sound_messages(room):
    """The messages, once the files have proved whole and each message is indexed once."""
    for db in (room.workspace.db, room.db):
        assert db.column("PRAGMA integrity_check") == ["ok"]
        assert not db.rows("PRAGMA foreign_key_check")
    room.db.run("INSERT INTO keywords (keywords) VALUES ('integrity-check')")
    found = list(messages.every(room.db))
    assert room.db.column("SELECT terms FROM keywords ORDER BY 1") == sorted(indexed(m.text) for m in found)
    return found


def marked(workspace, mark):
    return {entry.target for entry in workspace.ledger.entries().values() if entry.mark is mark}


class Listening:
    """Each step stores a message, and then an edit that removes its words."""

    steps = 10

    def work(self):
        with opened() as workspace:
            channel = SampleChannel(workspace).channel
            for number in count():
                for message in (post(number), edited(number)):
                    gate.admit(channel, [message])
                    yield

    def check(self, done):
        with opened() as workspace:
            room = SampleChannel(workspace)
            stored = sound_messages(room)
            possible = [
                [*map(edited, range(steps // 2)), *[post(steps // 2)] * (steps % 2)]
                for steps in (done, done + 1)
            ]
            assert stored in possible
            finished = [message for message in stored if message.edited]
            assert marked(workspace, Mark.VERSION) == {message.id for message in finished}
            purge(room.channel)
            assert not (finished and on_disk(DATA, f"draft{len(finished) - 1}x"))


class Importing:
    """Each step commits a batch."""

    steps = 2

    def work(self):
        with opened() as workspace:
            importer = Importer(Memory(workspace), include_private=False)
            for start in count(step=BATCH):
                importer.take(Entry(GENERAL, post(number)) for number in range(start, start + BATCH))
                yield

    def check(self, done):
        with opened() as workspace:
            room, wanted = SampleChannel(workspace), [post(number) for number in range((done + 1) * BATCH)]
            assert sound_messages(room) in (wanted[:-BATCH], wanted)
            Importer(Memory(workspace), include_private=False).take(
                Entry(GENERAL, message) for message in wanted
            )
            assert sound_messages(room) == wanted


class Erasing:
    """Each step is one member's opt-out, in three channels."""

    steps = 10
    channels = ("general", "design", "hr")
    posts = tuple(post(number) for number in range(AUTHORS * 3))

    def work(self):
        with opened() as workspace:
            rooms = [SampleChannel(workspace, name) for name in self.channels]
            for room in rooms:
                gate.admit(room.channel, self.posts)
            for message in self.posts[:AUTHORS]:
                yield
                workspace.erase([LedgerEntry(Mark.OPT_OUT, None, message.author.id, START)])
                self.afterwards(rooms)

    def afterwards(self, rooms):
        """The purge waits for its round."""

    def check(self, done):
        with opened() as workspace:
            begun = marked(workspace, Mark.OPT_OUT)
            assert len(begun) in (done - 1, done)
            for room in (SampleChannel(workspace, name) for name in self.channels):
                assert sound_messages(room) == [post for post in self.posts if post.author.id not in begun]
                purge(room.channel)
            assert not any(on_disk(DATA, f"author{number}x") for number in range(len(begun)))


class Purging(Erasing):
    steps = 4

    def afterwards(self, rooms):
        for room in rooms:
            purge(room.channel)


class Migrating:
    """Each step takes a new folder through every migration."""

    steps = 3

    def work(self):
        for number in count():
            with opened(DATA / str(number)) as workspace:
                gate.admit(SampleChannel(workspace).channel, [post(0)])
            yield

    def check(self, done):
        for number in range(done + 1):
            with opened(DATA / str(number)) as workspace:
                room = SampleChannel(workspace)
                gate.admit(room.channel, [post(0), post(1)] if number == done else [post(1)])
                assert sound_messages(room) == [post(0), post(1)]


@contextmanager
def victim(work):
    """Yields a process at work, and a stream with a byte for each step that it has finished."""
    reading, writing = os.pipe()

    def run():
        for _ in work():
            os.write(writing, b".")
        signal.pause()

    process = fork.Process(target=run)
    process.start()
    os.close(writing)
    try:
        with os.fdopen(reading, "rb") as steps:
            yield process, steps
    finally:
        process.kill()
        process.join()
    assert process.exitcode == -signal.SIGKILL, "it failed before it was killed"


ACTIVITIES = (Listening, Importing, Erasing, Purging, Migrating)


@pytest.mark.parametrize(
    "kill", range(KILLS), ids=lambda n: f"{ACTIVITIES[n % len(ACTIVITIES)].__name__}-{n}"
)
def test_a_kill_loses_nothing_committed_and_leaves_no_erasure_half_done(kill):
    activity, chance = ACTIVITIES[kill % len(ACTIVITIES)](), random.Random(kill)
    with victim(activity.work) as (process, steps):
        done = steps.read(chance.randrange(1, activity.steps))
        began = time.monotonic()
        done += steps.read(1)
        time.sleep(chance.random() * (time.monotonic() - began))  # somewhere within the next step
        process.kill()
        done += steps.read()
    activity.check(len(done))


def die_at_commit(number):
    """Have this process killed as SQLite is about to make its `number`th commit."""
    commits, connect = count(1), sqlite3.connect

    def trace(statement):
        if statement == "COMMIT" and next(commits) == number:
            os.kill(os.getpid(), signal.SIGKILL)

    def traced(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.set_trace_callback(trace)
        return connection

    sqlite3.connect = traced


@pytest.mark.parametrize("commit", [1, 2, 3])
def test_a_kill_between_the_commits_of_an_edit_leaves_one_version(commit):
    def work():
        die_at_commit(commit)
        with opened() as workspace:
            gate.admit(workspace.channel_skipping_erasures(workspace.channels.find("general")), [edited(0)])
        yield

    with opened() as workspace:
        gate.admit(SampleChannel(workspace).channel, [post(0)])
    with victim(work) as (_, steps):
        assert steps.read(1) == b""
    Listening().check(1)
