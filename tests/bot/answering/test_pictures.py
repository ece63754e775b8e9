"""An image goes to the model while it is fresh. After that its description stands in for it."""

import base64

import pytest

from memory.erasure.purge import purge
from memory.ingest import gate
from memory.notes import taking as notes
from memory.records import Document, File, Picture, Section
from memory.store import files
from tests.support.channels import on_disk
from tests.support.claude_scripts import asked_for, in_turn
from tests.wire.claude import Says

PICTURE = Picture(b"pixels of a chart", 1000, 1000)
DESCRIBED = {"description": "A chart of zeppelin sales, peaking at 4,180"}


def post(office, text="Look", name="chart.png"):
    message = office.say("Ola", text, files=(File(f"F-{name}", name),))
    gate.admit_file(office.channel, message.id, f"F-{name}", Document((Section(picture=PICTURE),)))
    return message


def images_in(request):
    blocks = request.body["messages"][0]["content"]
    return [base64.b64decode(block["source"]["data"]) for block in blocks if block["type"] == "image"]


async def test_image_in_the_question_is_sent_and_counted_by_its_size(open_office, claude):
    office = await open_office(LORE_TOKEN_FACTOR=1)
    answer = await office.ask("", message=post(office, "").id)
    [request] = claude.requests
    assert images_in(request) == [PICTURE.data]
    assert answer.prompt.tokens - claude.billed(request) == pytest.approx(1296, abs=20)


async def test_images_bill_is_not_taken_for_dearer_text(office, claude):
    asked = post(office)
    claude.answer = lambda request: Says("Hm.", usage={"input_tokens": claude.billed(request) + 1296})
    first, second = [(await office.ask("What is it?", message=asked.id)).prompt.tokens for _ in range(2)]
    assert second == pytest.approx(first, abs=5)


async def test_description_stands_in_after_three_turns_and_is_searchable(office, claude):
    claude.notes["Description"] = in_turn(DESCRIBED)
    shown = post(office)
    await office.take_notes()
    for name in ("Tom", "Ines", "Mei"):
        await office.ask("How many airships were sold?")
        office.say(name, "Nice")
    await office.take_notes()
    await office.ask("How many airships were sold?")
    assert [len(images_in(request)) for request in claude.questions] == [1, 1, 1, 0]
    assert "4,180" in claude.questions[-1].text
    assert office.find("zeppelin")[0] == shown.id
    assert [images_in(request) for request in asked_for(claude, "Description")] == [[PICTURE.data]]


async def test_images_that_do_not_fit_the_budget_are_left_out(office, claude):
    for place in range(5):
        post(office, name=f"{place}.png")
    answer = await office.ask("What are these?")
    assert len(images_in(claude.requests[0])) == 2 and answer.prompt.tokens <= 8000


async def test_image_erased_while_it_is_described_leaves_nothing(office, claude):
    shown = post(office)
    claude.notes["Description"] = lambda _: office.erase(shown) or DESCRIBED
    await office.take_notes()
    purge(office.channel)
    assert asked_for(claude, "Description")
    assert not on_disk(office.workspace.folder, "zeppelin") and not on_disk(
        office.workspace.folder, "pixels of"
    )


@pytest.mark.parametrize(("reply", "attempts"), [({"description": " "}, 3), (Says(stop="refusal"), 1)])
async def test_image_that_cannot_be_described_waits_for_the_operator(office, claude, reply, attempts):
    claude.notes["Description"] = in_turn(*[reply] * attempts, DESCRIBED)
    post(office)
    await office.take_notes()
    assert len(asked_for(claude, "Description")) == attempts and asked_for(claude, "EpisodeNotes")
    notes.retry_now(office.channel)
    await office.take_notes()
    assert "zeppelin" in office.prompt("What sold?").text


async def test_pixels_go_after_a_week_unless_they_still_await_a_description(office, clock):
    described = post(office)
    await office.take_notes()
    waiting = post(office, name="other.png")
    clock.advance(days=8)
    files.drop_old_pixels(office.db, clock())
    assert [name for _, name, _ in files.pictures(office.db, [described.id, waiting.id])] == ["other.png"]
