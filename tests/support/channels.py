"""A small team's chat, for tests that need no platform."""

import random
import subprocess
from datetime import UTC, datetime, timedelta
from itertools import count

from memory.api import ChannelMemory
from memory.api.scope import Scope
from memory.channel_set import ChannelSet
from memory.index import embedding_queue
from memory.ingest import gate
from memory.language.tokens import Factors
from memory.prompting import composer
from memory.prompting.prompt import Budget
from memory.prompting.strategies import STRATEGIES
from memory.records import Author, ChannelInfo, Message, Pin, Role
from memory.search.question import Question
from memory.store import provenance
from memory.store.derived import summary

START = datetime(2026, 3, 2, 9, tzinfo=UTC)  # a Monday

_WHO = ["the intern", "our designer", "the night shift", "somebody upstairs", "the new vendor", "my cousin"]
_DID = ["repainted", "misplaced", "complained about", "photographed", "borrowed", "reorganised", "admired"]
_WHAT = [
    "the whiteboard",
    "a stapler",
    "the hallway plants",
    "the old sofa",
    "the bike rack",
    "a poster",
    "the mugs",
]
_HOW = ["again", "before breakfast", "without asking", "for no reason", "twice", "in a hurry", "rather well"]


def chatter(amount, seed=0):
    """Lines that are about nothing that a test asks for."""
    pick = random.Random(seed).choice
    return [f"{pick(_WHO)} {pick(_DID)} {pick(_WHAT)} {pick(_HOW)}" for _ in range(amount)]


def person(name, role=Role.MEMBER):
    return name if isinstance(name, Author) else Author(f"local:{name.casefold()}", name, role)


def workspace_of(app):
    """What stands behind memory's front door, for a test to fill or inspect."""
    return app.memory._workspace


def on_disk(folder, words):
    """From a subprocess, since opening a live database file here would drop SQLite's locks."""
    found = subprocess.run(["grep", "-rlaiF", "-e", words, folder], capture_output=True, check=False)
    assert found.returncode in (0, 1), found.stderr
    return bool(found.stdout)


class Clock:
    def __init__(self, now=START):
        self.now = now

    def __call__(self):
        return self.now

    def advance(self, **by):
        self.now += timedelta(**by)


class SampleChannel:
    """A channel, with short ways to fill it and look into it. Each message takes a minute of a `Clock`."""

    _ids = count(1)

    def __init__(self, workspace, name="general"):
        self.workspace = workspace
        self.record = workspace.channels.register(ChannelInfo(f"local:{name}", name))

    @property
    def channel(self):
        return self.workspace.channel(self.record)

    @property
    def channels(self):
        return ChannelSet.of(self.channel)

    @property
    def db(self):
        return self.channel.db

    @property
    def memory(self):
        """The channel as the bot sees it."""
        return ChannelMemory(self.workspace, self.record)

    def scope(self, *others):
        return Scope(self.workspace, self.record, [other.record for other in others])

    @property
    def summary(self):
        return summary.get(self.db).text

    @summary.setter
    def summary(self, text):
        summary.save(self.db, text, provenance.Seen())

    def message(self, who, text, **fields):
        self.workspace.clock.advance(minutes=1)
        return Message(
            **{"id": f"m{next(self._ids)}", "time": self.workspace.clock()} | fields,
            author=person(who),
            text=text,
        )

    def say(self, who, text, **fields):
        message = self.message(who, text, **fields)
        gate.admit(self.channel, [message])
        return message

    def keep_reply(self, reply, *seen):
        """Store a reply of Lore's, which saw these messages."""
        gate.admit_reply(self.channel, reply, provenance.of_messages(self.db, [one.id for one in seen]))

    def chat(self, amount, seed=0):
        lines = enumerate(chatter(amount, seed))
        gate.admit(
            self.channel, [self.message(("Ola", "Tom", "Ines")[place % 3], line) for place, line in lines]
        )

    def pin(self, text):
        self.workspace.clock.advance(minutes=1)
        gate.admit(self.channel, [Pin(f"p{next(self._ids)}", person("Root"), self.workspace.clock(), text)])

    def embed(self):
        while embedding_queue.embed_pending(self.db, self.workspace.embedder, 1024):
            pass

    def find(self, query, limit=10):
        """The ids of the best messages."""
        self.embed()
        return [hit.message for hit in self.memory.search(query, limit)]

    def prompt(self, text, tokens=4000, strategy="full", asker="Mei", **fields):
        self.embed()
        budget = Budget(tokens, STRATEGIES[strategy], Factors(1, 1))
        return composer.compose(self.channels, Question(text, person(asker), **fields), budget)
