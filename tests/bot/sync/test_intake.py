"""Posts that arrive faster than they can be committed one by one."""

import asyncio

import pytest

from adapters.platform import Posted
from bot.languages import Languages
from bot.notices import Notices
from bot.sync.intake import Intake
from memory.api import Memory
from memory.errors import StorageError
from tests.support.channels import chatter


@pytest.fixture
def commits():
    return []


@pytest.fixture
def flood(room, commits):
    intake = Intake(
        Memory(room.workspace),
        Languages(None, Notices("en", {}), room.workspace.clock, personal=False),
        lambda: commits.append(None),
    )

    def flood(lines):
        posts = [Posted(room.record.info, room.message("Ola", line)) for line in lines]
        return [asyncio.create_task(intake.keep(room.record, [post])) for post in posts]

    return flood


def stored(room):
    return room.db.column("SELECT text FROM messages ORDER BY seq")


async def test_posts_that_wait_for_one_commit_share_the_next(room, flood, commits):
    lines, keeping = chatter(50), []
    with room.db.lock:  # holds up the first commit
        for line in lines:
            keeping += flood([line])
            await asyncio.sleep(0.001)
    await asyncio.gather(*keeping)
    assert stored(room) == lines
    assert len(commits) <= 2


async def test_a_failed_commit_is_reported_for_each_post_and_spoils_no_later_one(room, flood):
    room.db.run("PRAGMA query_only = ON")
    failures = await asyncio.gather(*flood(chatter(3)), return_exceptions=True)
    assert [type(failure) for failure in failures] == [StorageError] * 3
    await asyncio.gather(*flood(["mended"]))
    assert stored(room) == ["mended"]


async def test_one_who_stops_waiting_takes_no_post_from_the_others(room, flood):
    first, second = flood(["one", "two"])
    await asyncio.sleep(0)
    first.cancel()
    await second
    assert stored(room) == ["one", "two"]
