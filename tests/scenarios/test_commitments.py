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


REVIEW, INVOICE = "Mei asked Evan to review her PR", "Tom will pay the invoice"


@pytest.fixture
async def requested(lore, stage, claude, configure):
    """Mei waits for Evan, who has never written, and Tom is late in another channel."""

    def notes(request):
        found = {
            "review": {"quote": "can you review my PR?", "task": REVIEW, "asked": "evan"},
            "pay": {"quote": "I'll pay it", "task": INVOICE, "due": "tomorrow"},
        }
        lines = talk_of(request).items()
        made = [one | {"line": line} for word, one in found.items() for line, text in lines if word in text]
        return {"points": [], "facts": [], "commitments": made}

    configure(LORE_REACH="workspace")
    claude.notes["EpisodeNotes"] = notes
    text = "@evan can you review my PR? It blocks the release"
    await stage.say("general", "mei", text, time=ago(days=3), live=False)
    await stage.say("design", "tom", "I'll pay it tomorrow", time=ago(days=9), live=False)
    await lore.start("general", "design")
    await until(lambda: all(lore.memory(one).commitments.open() for one in ("general", "design")))


async def test_a_request_shows_to_both_sides_and_all_puts_the_overdue_first(lore, requested):
    assert f"{REVIEW} · mei is waiting on you" in (await lore.command("dm-evan", "evan", "/lore open")).text
    assert f"{REVIEW} · you are waiting on evan" in (await lore.command("dm-mei", "mei", "/lore open")).text
    assert INVOICE not in (await lore.command("general", "evan", "/lore open")).text
    every = (await lore.command("general", "evan", "/lore open all")).text
    assert every.index(INVOICE) < every.index("overdue") < every.index(REVIEW)
    assert INVOICE not in (await lore.command("general", "tom", "/lore open all @evan")).text


async def test_plain_words_list_tasks_and_other_channels_stay_private(lore, requested, claude):
    claude.reads("waiting on me", wanted="open_tasks", words="mine")
    claude.reads("overdue", wanted="open_tasks", words="overdue")
    mine = await lore.ask("design", "evan", "is anyone waiting on me?")
    assert (REVIEW in mine.text, INVOICE in mine.text, mine.requests) == (True, False, [])
    assert mine.card.only_for == "evan" or mine.card.channel == "dm-evan"
    late = (await lore.ask("general", "mei", "what's overdue?")).card
    assert "nothing overdue here" in late.text
    wider = await lore.press(late, "In all my channels", "mei")
    assert [one.only_for for one in wider.shown if INVOICE in one.text] == ["mei"]


async def test_a_digest_holds_what_its_reader_owes_in_a_quiet_channel(lore, stage, requested, claude, clock):
    for channel in ("general", "design"):
        await stage.let_in(channel, "evan")
    await lore.command("dm-evan", "evan", f"/lore digest daily {ago(hours=-6):%H:%M}")
    await lore.hear("design", "tom", "Initech signed")
    clock.advance(days=1)
    (request,) = await until(lambda: claude.questions)
    assert (REVIEW in request.text, "Asked by evan" in request.text) == (True, True)
