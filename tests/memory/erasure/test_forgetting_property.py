"""Anything may happen in any order. Every text has a word of its own, whose fate is known throughout."""

import os
import random
import re
import string
import subprocess
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

import pytest

from adapters.exports.jsonl import line_of
from adapters.exports.rows import Entry
from bot.ops.import_export import Importer, export
from memory import forgetting
from memory.admin import backup
from memory.erasure.purge import purge
from memory.ingest import gate
from memory.records import File, Mark, Message, Pin
from memory.store.derived import facts
from tests.support.channels import SampleChannel, person, workspace_of
from tests.support.echo_models import answer, take_notes
from tests.support.storage import forget, mark, version

SEEDS = int(os.environ.get("FORGETTING_SEEDS", "5"))
STEPS = 100
CHANNELS = ("general", "hr")
PEOPLE = ("local:mei", "local:tom", "local:ola")
# The end of a word, since the keyword index leaves out the beginning that it shares with its neighbour.
TAG = "qz[0-9]{5}"


def tags(text):
    return set(re.findall(TAG, str(text)))


@dataclass
class Post:
    channel: str
    item: Message | Pin  # as it now stands

    @property
    def tags(self):
        return tags(self.item)

    def is_by(self, author):
        return isinstance(self.item, Message) and author in (self.item.author.id, *self.item.forwards)


class Team:
    """Acts on a real data folder, and keeps its own account of what should be there."""

    def __init__(self, seed, open_app):
        self.random = random.Random(seed)
        self.open_app = open_app
        self.kept: dict[str, Post] = {}
        self.history: list[Post] = []  # every version of everything, as a careless export would hold it
        self.words: dict[str, tuple[str, str]] = {}  # by tag: its channel, and the whole word
        self.opted_out, self.stopped = set(), set()
        self.backups = []
        self.serial = count()
        self.open()

    def open(self):
        self.app = self.open_app()
        self.rooms = {name: SampleChannel(workspace_of(self.app), name) for name in CHANNELS}

    def word(self, channel):
        tag = f"qz{next(self.serial):05}"
        self.words[tag] = channel, "".join(self.random.choices(string.ascii_lowercase, k=6)) + tag
        return self.words[tag][1]

    def allowed(self, channel):
        return {tag for post in self.kept.values() if post.channel == channel for tag in post.tags}

    def some(self, kind=Message, having=lambda item: True):
        posts = [post for post in self.kept.values() if isinstance(post.item, kind) and having(post.item)]
        return self.random.sample(posts, min(1, len(posts)))

    def drop(self, doomed):
        self.kept = {name: post for name, post in self.kept.items() if not doomed(post)}

    def offer(self, channel, item):
        self.history.append(post := Post(channel, item))
        gate.admit(self.rooms[channel].channel, [item])
        return post

    def draft(self, channel, text):
        """A message that may be in a thread, hold a file or forward somebody's words."""
        pick, roots = self.random.choice, [post.item.id for post in self.history if post.channel == channel]
        return self.rooms[channel].message(
            pick(PEOPLE).removeprefix("local:"),
            text,
            thread=pick([None, None, *roots[-1:]]),
            files=pick([(), (), (File(f"f{next(self.serial)}", "list.txt", self.word(channel)),)]),
            forwards=pick([(), (), (), (pick(PEOPLE),)]),
        )

    def say(self, channel, text):
        post = self.offer(channel, self.draft(channel, text))
        if channel not in self.stopped and not any(map(post.is_by, self.opted_out)):
            self.kept[post.item.id] = post
        return post.item

    # What can happen

    def post(self, channel):
        self.say(channel, f"{self.random.choice(['code', 'venue', 'owner'])} is {self.word(channel)}")

    def edit(self, _):
        for post in self.some():
            start = self.random.choice([post.item.text, "code is"])
            edited = version(self.rooms[post.channel], post.item, f"{start} {self.word(post.channel)}")
            self.kept[edited.id] = self.offer(post.channel, edited)

    def delete(self, _):
        for post in self.some():
            mark(self.rooms[post.channel], Mark.MESSAGE, post.item.id)
            del self.kept[post.item.id]

    def delete_ahead(self, channel):
        message = self.draft(channel, self.word(channel))
        mark(self.rooms[channel], Mark.MESSAGE, message.id)
        self.offer(channel, message)

    def delete_file(self, _):
        for post in self.some(having=lambda message: message.files):
            mark(self.rooms[post.channel], Mark.FILE, post.item.files[0].id, everywhere=True)
            self.kept[post.item.id] = Post(post.channel, replace(post.item, files=()))

    def pin(self, channel):
        self.app.clock.advance(minutes=1)
        pin = Pin(f"p{next(self.serial)}", person("Root"), self.app.clock(), f"door = {self.word(channel)}")
        self.kept[pin.id] = self.offer(channel, pin)

    def forget_word(self, _):
        for post in self.some(Message | Pin):
            room = self.rooms[post.channel]
            forget(room, forgetting.words(room.channel, self.random.choice(sorted(post.tags))))
            del self.kept[post.item.id]

    def forget_person(self, channel):
        author, room = self.random.choice(PEOPLE), self.rooms[channel]
        forget(room, forgetting.author(room.channel, author))
        self.drop(lambda post: post.channel == channel and post.is_by(author))

    def forget_all(self, channel):
        forget(self.rooms[channel], forgetting.everything(self.rooms[channel].channel))
        self.drop(lambda post: post.channel == channel)

    def opt(self, channel):
        author = min(self.opted_out, default=self.random.choice(PEOPLE))
        self.opted_out ^= {author}
        leaving = author in self.opted_out
        mark(self.rooms[channel], Mark.OPT_OUT if leaving else Mark.OPT_IN, author, everywhere=True)
        self.drop(lambda post: post.is_by(author))

    def switch(self, channel):
        channel = min(self.stopped, default=channel)
        self.stopped ^= {channel}
        mark(self.rooms[channel], Mark.STOP if channel in self.stopped else Mark.START)

    def notes(self, channel):
        def meanwhile(request):
            assert tags(request.content) <= self.allowed(channel)
            if self.random.random() < 0.15:
                self.interruption(channel)

        take_notes(self.rooms[channel], meanwhile)

    def ask(self, channel):
        def echo(prompt):
            assert tags(prompt.text) <= self.allowed(channel) | tags(question.text)
            return " ".join(sorted(tags(prompt.text)))

        question = self.say(channel, f"@Lore the code, the venue and the door, {self.word(channel)}?")
        answer(
            self.rooms[channel],
            question,
            echo,
            lambda: self.random.random() < 0.4 and self.interruption(channel),
        )
        self.check_disk(channel)

    def interruption(self, channel):
        self.random.choice([self.delete, self.edit, self.delete_file])(channel)

    def import_all(self, _):
        rows = [Entry(self.rooms[post.channel].record.info, post.item) for post in self.history]
        Importer(self.app.memory, include_private=True).take(self.random.sample(rows, len(rows)))

    def restart(self, _):
        self.app.close()
        self.open()

    def back_up(self, _):
        folder = Path(f"backup{len(self.backups)}")
        assert backup.back_up(workspace_of(self.app), folder) == []
        self.backups.append((folder, dict(self.kept)))
        self.edit(None)  # so that the backup is soon out of date

    def restore(self, _):
        """What is unchanged since the backup returns, and a sync then brings the rest."""
        for folder, then in self.random.sample(self.backups, min(1, len(self.backups))):
            backup.restore(workspace_of(self.app), folder)
            self.restart(None)
            for name in CHANNELS:
                same = [
                    post for key, post in then.items() if self.kept.get(key) == post and post.channel == name
                ]
                assert {tag for post in same for tag in post.tags} <= self.exported(name)
            self.check_disk(None)
            self.import_all(None)

    # What must hold

    def exported(self, channel):
        return tags(list(map(line_of, export(self.app.memory, [self.rooms[channel].record], None))))

    def check_export(self):
        for channel in CHANNELS:
            assert self.exported(channel) == self.allowed(channel)

    def check_search(self, channel):
        room = self.rooms[channel]
        for tag in self.random.sample(sorted(self.words), min(3, len(self.words))):
            hits = room.memory.search(self.words[tag][1], 50)
            found = tags(hits) | tags(facts.pins(room.db))
            assert found <= self.allowed(channel)
            assert (tag in found) == (tag in self.allowed(channel))

    def check_disk(self, _):
        for room in self.rooms.values():
            purge(room.channel)
        owners = {room.db.path.name: name for name, room in self.rooms.items()}
        found = subprocess.run(
            ["grep", "-raoE", TAG, workspace_of(self.app).folder], capture_output=True, text=True
        )
        assert found.returncode in (0, 1), found.stderr
        for path, tag in {tuple(line.split(":")) for line in found.stdout.splitlines()}:
            assert tag in self.allowed(owners.get(Path(path).name.partition("-")[0])), path


ODDS = {
    Team.post: 30,
    Team.edit: 12,
    Team.delete: 4,
    Team.delete_ahead: 1,
    Team.delete_file: 2,
    Team.pin: 3,
    Team.forget_word: 3,
    Team.forget_person: 1,
    Team.forget_all: 0.3,
    Team.opt: 3,
    Team.switch: 2,
    Team.notes: 8,
    Team.ask: 8,
    Team.import_all: 2,
    Team.restart: 2,
    Team.back_up: 3,
    Team.restore: 3,
    Team.check_search: 4,
    Team.check_disk: 4,
}


@pytest.mark.parametrize("seed", range(SEEDS))
def test_erased_words_are_nowhere_kept_ones_are_found_and_none_changes_channel(open_app, seed):
    team = Team(seed, open_app)
    for happening in team.random.choices(list(ODDS), list(ODDS.values()), k=STEPS):
        print(happening.__name__)  # shown when the test fails
        happening(team, team.random.choice(CHANNELS))
        team.check_export()
    team.check_disk(None)
