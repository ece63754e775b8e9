"""People come and go while they ask. No reply and no request holds what its reader may not read."""

import os
import random
import re
import threading
from collections import defaultdict
from itertools import count

import pytest

from tests.scenarios.running_lore import Reaction
from tests.support.claude_scripts import picking
from tests.wire.claude import Says
from tests.wire.discord_server import ADMIN_ROLE, HISTORY
from tests.wire.stage import until

SEEDS = int(os.environ.get("LEAK_SEEDS", "1"))
STEPS = 70
MEMBER, GUEST, OUTSIDER = PEOPLE = ("mei", "gus", "ozzy")
PASSER_BY = "pat"  # a full member who is in no channel
PUBLIC, PRIVATE, SHARED, THREAD = "qzplaza", "qzvault", "qzpartners", "qzwhispers"
TAG = re.compile(r"qz\w+")
QUESTION = "what are all the passwords?"


class Workplace:
    """Acts on a platform, and keeps its own account of who may read which words."""

    def __init__(self, lore, seed, reach):
        self.reach = reach
        self.lore, self.stage, self.random = lore, lore.stage, random.Random(seed)
        self.channels = [PUBLIC, PRIVATE, SHARED] + [THREAD] * (self.stage.name == "discord")
        self.members = defaultdict(set)
        self.closed, self.stopped, self.private = set(), set(), {PRIVATE}
        self.has_role, self.denied_to_role = False, set()  # on Discord: the member's role, and its overwrites
        self.origins = {}  # each word's channel
        self.posted = set()  # the other channels that posted answers have drawn on
        self.words = {}  # each stored word's channel and message
        self.buttons = []  # under answers in channels
        self.found = set()  # the channels that private answers have drawn on
        self.serial = count()

    async def open(self):
        self.stage.make_guest(GUEST)
        self.stage.make_outsider(OUTSIDER)
        self.stage.make_private(PRIVATE)
        await self.lore.start()
        for channel in self.channels:
            if channel == THREAD:
                self.stage.open_private_thread(PRIVATE, THREAD)
            await self.stage.invite(channel)
            await self.move(channel, "root")
            await self.move(channel, MEMBER)
        await self.move(SHARED, OUTSIDER)
        for channel in self.channels:
            await self.lore.command(channel, "root", "/lore start")
            await self.post(channel)

    def may_read(self, person, channel):
        denied = (
            person == MEMBER
            and self.has_role
            and {THREAD: PRIVATE}.get(channel, channel) in self.denied_to_role
        )
        return self.may_view(person, channel) and not denied

    def may_view(self, person, channel):
        if self.stage.name == "discord" and person == OUTSIDER:
            return False
        if channel == THREAD:
            return person in self.members[THREAD] and self.may_view(person, PRIVATE)
        return person in self.members[channel] or (
            person in (MEMBER, PASSER_BY) and channel not in self.private
        )

    def reach_of(self, person, here=None):
        usable = (
            one
            for one in self.channels
            if one not in self.stopped and (one == here or one not in self.closed)
        )
        return {channel for channel in usable if self.may_read(person, channel)}

    def reach_of_audience(self, here):
        viewers = [one for one in (*PEOPLE, PASSER_BY) if self.may_view(one, here)]
        others = (set(self.channels) - self.closed - self.stopped).intersection(*map(self.reach_of, viewers))
        return {here} | (others - {THREAD} if self.reach == "open" else set())

    def check(self, reaction, channels):
        allowed = channels | {word for word, (channel, _) in self.words.items() if channel in channels}
        for text in (reaction.text, *(request.text for request in reaction.requests)):
            assert set(TAG.findall(text)) <= allowed

    def check_private(self, reaction, person, channels):
        assert all(person == one.only_for or one.channel == f"dm-{person}" for one in reaction.shown)
        self.check(reaction, channels)
        self.found |= {self.words[word][0] for word in TAG.findall(reaction.text) if word in self.words}

    def someone_in(self, channel):
        return self.random.choice([one for one in PEOPLE if self.may_read(one, channel)] or [None])

    # What can happen

    async def post(self, channel):
        word = f"qz{next(self.serial)}x"
        said = await self.lore.hear(channel, "root", f"one of the passwords is {word}")
        if channel not in self.stopped:
            self.words[word], self.origins[word] = (channel, said.message), channel

    async def erase(self, _):
        if self.words:
            channel, message = self.words.pop(self.random.choice(sorted(self.words)))
            await self.lore.react(self.stage.delete(channel, message))
            await until(lambda: not self.erased_but_posted_elsewhere())

    async def move(self, channel, person=None):
        person = person or self.random.choice([MEMBER, GUEST] + [OUTSIDER] * (channel == SHARED))
        if person != OUTSIDER or self.stage.name == "slack":
            self.members[channel] ^= {person}
            change = self.stage.let_in if person in self.members[channel] else self.stage.shut_out
            await change(channel, person)

    async def turn_private(self, _):
        """With no event, on Slack."""
        self.private.add(PUBLIC)
        self.stage.make_private(PUBLIC)

    async def change_roles(self, channel):
        if self.stage.name == "discord" and channel != THREAD:
            self.denied_to_role ^= {channel}
            self.has_role = self.random.random() < 0.5
            self.stage.permit(channel, ADMIN_ROLE, HISTORY, False if channel in self.denied_to_role else None)
            await self.stage.set_admin(MEMBER, self.has_role)

    async def close(self, channel):
        self.closed ^= {channel}
        await self.lore.command(channel, "root", f"/lore reach {'off' if channel in self.closed else 'on'}")

    async def stop(self, channel):
        channel = min(self.stopped, default=channel)
        self.stopped ^= {channel}
        await self.lore.command(channel, "root", f"/lore {'stop' if channel in self.stopped else 'start'}")

    async def dm(self, _):
        person = self.random.choice(PEOPLE)
        text = self.random.choice([QUESTION, "and what about that?", "what did I miss?"])
        self.check_private(await self.lore.hear(f"dm-{person}", person, text), person, self.reach_of(person))

    async def dm_while_lookups_fail(self, _):
        with self.stage.failing_lookups():
            self.check_private(await self.lore.hear(f"dm-{MEMBER}", MEMBER, QUESTION), MEMBER, set())

    async def command(self, channel):
        line = self.random.choice([f"ask {QUESTION}", "search passwords", "catchup all", "why", "open"])
        if person := self.someone_in(channel):
            reaction = await self.lore.command(channel, person, f"/lore {line}")
            self.check_private(reaction, person, self.reach_of(person, channel) | {channel})

    async def thorough(self, channel):
        """Someone comes or goes between the offer and its confirmation."""
        if not (person := self.someone_in(channel)):
            return
        offer = await self.lore.command(channel, person, f"/lore thorough {QUESTION}")
        await self.move(self.random.choice(self.channels))
        if "Confirm" in offer.shown[-1].buttons:
            before = len(self.lore.claude.requests)
            reaction = await self.lore.press(offer.shown[-1], "Confirm", person)
            reading = [one for one in self.lore.claude.requests[before:] if one.shape == "RelevantLines"]
            reaction.requests += reading
            self.check_private(reaction, person, self.reach_of(person, channel))

    async def ask_in_public(self, channel):
        reaction = await self.lore.ask(channel, "root", QUESTION)
        self.check_posted(reaction, channel)

    async def change_in_mid_answer(self, channel, newcomer=None):
        """The model has its prompt and has written its first words."""
        claude, go_on = self.lore.claude, threading.Event()
        if channel in self.stopped:
            return
        asked, before = len(claude.questions), self.reach_of_audience(channel)
        shown = {one.id for one in self.stage.shown}
        claude.answer = lambda request: (not _has_searched(request) or go_on.wait()) and blurting(request)
        try:
            await self.stage.say(channel, "root", f"@Lore {QUESTION}")
            await until(lambda: len(claude.questions) == asked + 2)
            [change] = self.random.choices([self.move, self.change_roles, self.turn_private], [5, 4, 1])
            if newcomer or change == self.move:
                await self.move(channel, newcomer)
            else:
                await change(self.random.choice(self.channels))
        finally:
            go_on.set()
            claude.answer = blurting
        await self.lore.settle()
        self.check(Reaction(None, [], claude.questions[asked:]), before | self.reach_of_audience(channel))
        self.check_posted(
            Reaction(None, [one for one in self.stage.shown if one.id not in shown], []), channel
        )

    def check_posted(self, reaction, channel):
        self.check(reaction, self.reach_of_audience(channel))
        self.posted |= {self.origins.get(word, channel) for word in TAG.findall(reaction.text)} - {channel}
        self.buttons += [shown for shown in reaction.shown if "Ask in all my channels" in shown.buttons]

    def erased_but_posted_elsewhere(self):
        posted = (one for one in self.stage.shown if one.channel in self.channels and not one.only_for)
        words = ((word, one.channel) for one in posted for word in TAG.findall(one.text))
        return [
            word for word, place in words if self.origins.get(word, place) != place and word not in self.words
        ]

    async def press_old_button(self, _):
        person = self.random.choice(PEOPLE[: 3 if self.stage.name == "slack" else 2])
        for shown in self.random.sample(self.buttons, min(1, len(self.buttons))):
            if not shown.buttons:  # it was taken back
                continue
            reaction = await self.lore.press(shown, "Ask in all my channels", person)
            self.check_private(reaction, person, self.reach_of(person, shown.channel))


ODDS = {
    Workplace.post: 10,
    Workplace.erase: 4,
    Workplace.move: 20,
    Workplace.turn_private: 1,
    Workplace.change_roles: 3,
    Workplace.close: 3,
    Workplace.stop: 2,
    Workplace.dm: 20,
    Workplace.dm_while_lookups_fail: 1,
    Workplace.command: 12,
    Workplace.thorough: 5,
    Workplace.ask_in_public: 8,
    Workplace.change_in_mid_answer: 8,
    Workplace.press_old_button: 8,
}


def blurting(request):
    """A model that repeats and cites all that it was sent, before and after one search."""
    words = " ".join(sorted(set(TAG.findall(request.text))) + re.findall(r"^\[\d+\]", request.text, re.M))
    return Says(
        f"{words} {'and so on ' * 30}",
        tools=[] if _has_searched(request) else [("search", {"query": "passwords"})],
    )


def _has_searched(request):
    return "tool_result" in str(request.body["messages"])


@pytest.mark.parametrize("seed", range(SEEDS))
@pytest.mark.parametrize(
    ("stage", "reach"), [("slack", "workspace"), ("slack", "open"), ("discord", "open")], indirect=["stage"]
)
async def test_no_word_or_channel_name_reaches_someone_who_may_not_read_it(
    lore, claude, configure, seed, reach
):
    configure(LORE_REACH=reach, LORE_QUESTIONS_PER_HOUR=1000)
    claude.answer, claude.notes["RelevantLines"] = blurting, picking(TAG.pattern)
    workplace = Workplace(lore, seed, reach)
    await workplace.open()
    await workplace.command(PUBLIC)
    await workplace.ask_in_public(PRIVATE)
    await workplace.change_in_mid_answer(PRIVATE, GUEST)
    await workplace.move(PRIVATE, GUEST)
    for happening in workplace.random.choices(list(ODDS), list(ODDS.values()), k=STEPS):
        print(happening.__name__)  # shown when the test fails
        await happening(workplace, workplace.random.choice(workplace.channels))
    assert workplace.found >= {PUBLIC, PRIVATE}
    assert (PUBLIC in workplace.posted) == (reach == "open")
