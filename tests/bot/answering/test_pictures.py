"""An image goes to the model while it is fresh. After that its description stands in for it."""

import asyncio
import base64
import threading

import pytest

from bot.model.endings import Unavailable
from memory.erasure.purge import purge
from memory.ingest import gate
from memory.notes import taking
from memory.records import Document, File, Picture, Section
from memory.store.talk import documents, pictures
from tests.support.channels import on_disk
from tests.support.claude_scripts import asked_for, in_turn
from tests.wire.claude import Fails, Says

PICTURE = Picture(b"pixels of a chart", 1000, 1000)
DESCRIBED = {"description": "A chart of zeppelin sales, peaking at 4,180"}


def post(served, text="Look", name="chart.png"):
    message = served.say("Ola", text, files=(File(f"F-{name}", name),))
    gate.admit_file(served.channel, message.id, f"F-{name}", Document((Section(picture=PICTURE),)))
    return message


def images_in(request):
    blocks = request.body["messages"][0]["content"]
    return [base64.b64decode(block["source"]["data"]) for block in blocks if block["type"] == "image"]


async def test_image_in_the_question_is_sent_and_counted_by_its_size(open_served, claude):
    served = await open_served(LORE_TOKEN_FACTOR=1)
    answer = await served.ask("", message=post(served, "").id)
    [request] = claude.requests
    assert images_in(request) == [PICTURE.data]
    assert answer.prompt.tokens - claude.billed(request) == pytest.approx(1296, abs=20)


async def test_images_bill_is_not_taken_for_dearer_text(served, claude):
    asked = post(served)
    claude.answer = lambda request: Says("Hm.", usage={"input_tokens": claude.billed(request) + 1296})
    first, second = [(await served.ask("What is it?", message=asked.id)).prompt.tokens for _ in range(2)]
    assert second == pytest.approx(first, abs=5)


async def test_description_stands_in_after_three_turns_and_is_searchable(served, claude):
    claude.notes["Description"] = in_turn(DESCRIBED)
    shown = post(served)
    await served.take_notes()
    for name in ("Tom", "Ines", "Mei"):
        await served.ask("How many airships were sold?")
        served.say(name, "Nice")
    await served.take_notes()
    await served.ask("How many airships were sold?")
    assert [len(images_in(request)) for request in claude.questions] == [1, 1, 1, 0]
    assert "4,180" in claude.questions[-1].text
    assert served.find("zeppelin")[0] == shown.id
    assert [images_in(request) for request in asked_for(claude, "Description")] == [[PICTURE.data]]


async def test_images_that_do_not_fit_the_budget_are_left_out(served, claude):
    for place in range(5):
        post(served, name=f"{place}.png")
    answer = await served.ask("What are these?")
    assert len(images_in(claude.requests[0])) == 2 and answer.prompt.tokens <= 8000


async def test_image_erased_while_it_is_described_leaves_nothing(served, claude):
    shown = post(served)
    claude.notes["Description"] = lambda _: served.erase(shown) or DESCRIBED
    await served.take_notes()
    purge(served.channel)
    assert asked_for(claude, "Description")
    assert not on_disk(served.workspace.folder, "zeppelin") and not on_disk(
        served.workspace.folder, "pixels of"
    )


@pytest.mark.parametrize(("reply", "attempts"), [({"description": " "}, 3), (Says(stop="refusal"), 2)])
async def test_image_that_cannot_be_described_waits_for_the_operator(served, claude, reply, attempts):
    claude.notes["Description"] = in_turn(*[reply] * attempts, DESCRIBED)
    post(served)
    await served.take_notes()
    assert len(asked_for(claude, "Description")) == attempts and asked_for(claude, "EpisodeNotes")
    taking.retry_now(served.channel)
    await served.take_notes()
    assert "zeppelin" in served.prompt("What sold?").text


async def test_pixels_go_after_a_week_unless_they_still_await_a_description(served, clock):
    described = post(served)
    await served.take_notes()
    waiting = post(served, name="other.png")
    clock.advance(days=8)
    pictures.drop_old_pixels(served.db, clock())
    assert [name for _, name, _ in pictures.of_messages(served.db, [described.id, waiting.id])] == [
        "other.png"
    ]


def post_scan(served):
    """Pages 1 and 3 are pictures, and page 3 has a form's value too."""
    message = served.say("Ola", "", files=(File("F", "scan.pdf"),))
    pages = (
        Section("", "page 1", picture=Picture(b"first", 8, 8)),
        Section("typed words", "page 2"),
        Section("Sum: 12", "page 3", picture=Picture(b"third", 8, 8)),
    )
    gate.admit_file(served.channel, message.id, "F", Document(pages, unread=4))
    return message


async def test_scanned_pages_are_read_at_once_and_take_their_places(served, claude):
    both_asked = threading.Barrier(2, timeout=30)

    def transcribe(request):
        both_asked.wait()
        return {"description": f"the {images_in(request)[0].decode()} page"}

    claude.notes["Description"] = transcribe
    scan = post_scan(served)
    assert [name for _, name, _ in pictures.of_messages(served.db, [scan.id])] == [
        "scan.pdf, page 1",
        "scan.pdf, page 3",
    ]
    assert documents.of_message(served.db, scan.id)[0].unread == 6
    await asyncio.gather(served.step(), served.step())
    [stored] = documents.of_message(served.db, scan.id)
    assert [(passage.place, passage.text) for passage in stored.passages] == [
        ("page 1", "the first page"),
        ("page 2", "typed words"),
        ("page 3", "Sum: 12\nthe third page"),
    ]
    assert (stored.unread, len(asked_for(claude, "Description"))) == (4, 2)


async def test_long_page_is_kept_whole(served, claude):
    claude.notes["Description"] = in_turn(
        {"description": "The lessee shall pay. " * 300 + "Signed by Okapi."}
    )
    scan = post(served)
    await served.take_notes()
    assert documents.of_message(served.db, scan.id)[0].passages[-1].text.endswith("Signed by Okapi.")


async def test_image_that_breaks_the_server_is_given_up_and_holds_up_no_other_notes(served, claude, clock):
    claude.notes["Description"] = lambda _: Fails(500)
    post(served)
    await served.take_notes()
    assert asked_for(claude, "EpisodeNotes") and taking.next_due(served.channel, backlog=False) > clock()
    for _ in range(pictures.MAX_ATTEMPTS - 1):
        clock.now = taking.next_due(served.channel, backlog=False)
        assert await served.step()
    clock.advance(days=1)
    assert (await served.step(), taking.next_due(served.channel, backlog=False)) == (
        False,
        None,
    )


@pytest.mark.parametrize("status", [401, 429, 529])
async def test_being_turned_away_does_not_count_against_an_image(served, claude, clock, status):
    claude.notes["Description"] = lambda _: Fails(status)
    post(served)
    for _ in range(pictures.MAX_ATTEMPTS):
        with pytest.raises(Unavailable):
            await served.step()
    claude.notes["Description"] = in_turn(DESCRIBED)
    clock.advance(days=1)
    await served.take_notes()
    assert "zeppelin" in served.prompt("What sold?").text
