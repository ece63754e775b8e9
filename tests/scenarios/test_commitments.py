"""/lore open, and commitments in a catch-up or a digest."""

import pytest

from tests.scenarios.running_lore import ago, only_on
from tests.support.claude_scripts import talk_of
from tests.wire.stage import until

TASK = "Tom will post the Quillon lease"


@pytest.fixture
async def promised(lore, stage, claude, configure):
    def notes(request):
        made = {"quote": "I will send it", "task": TASK, "due": ""}
        found = [made | {"line": line} for line, text in talk_of(request).items() if "will send" in text]
        return {"points": [], "facts": [], "commitments": found}

    configure(LORE_REACH="workspace")
    claude.notes["EpisodeNotes"] = notes
    message = await stage.say("general", "tom", "I will send it", time=ago(days=20), live=False)
    await lore.start("general")
    await until(lambda: lore.memory("general").commitments.open(1))
    return message


async def test_open_commitments_are_listed_with_links_until_somebody_presses_done(lore, stage, promised):
    card = (await lore.command("general", "mei", "/lore open")).card
    assert TASK in card.text and stage.link("general", promised) in card.text
    assert TASK in (await lore.command("general", "mei", "/lore catchup yesterday")).prompt
    assert "no open commitments" in (await lore.press(card, "Done 1", "mei")).text
    assert TASK not in (await lore.command("general", "mei", "/lore catchup yesterday")).prompt


async def test_a_dm_lists_only_the_callers_own(lore, promised):
    assert TASK in (await lore.command("dm-tom", "tom", "/lore open")).text
    assert TASK not in (await lore.command("dm-mei", "mei", "/lore open")).text


@only_on("slack")
async def test_a_digest_holds_a_commitment_from_before_its_period(lore, promised, claude, clock, timings):
    timings.upkeep_round = 0.1
    await lore.restart()
    await lore.command("general", "root", f"/lore digest daily {ago(hours=-6):%H:%M}")
    await lore.hear("general", "mei", "We decided to launch on Friday")
    clock.advance(days=1)
    (request,) = await until(lambda: claude.questions)
    assert ("Write a short digest" in request.text, TASK in request.text) == (True, True)
