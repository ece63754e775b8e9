"""Shared files, from the upload to the prompt and off the disk again."""

import asyncio

from PIL import Image

from bot.ops.documents import DocumentImporter
from bot.ops.import_export import Report
from memory.store.talk import documents
from tests.scenarios.running_lore import ago, only_on
from tests.support.channels import on_disk, person, workspace_of
from tests.support.sample_files import (
    HEIC,
    deck,
    drawn_pdf,
    encoded,
    pdf,
    photographed,
    png_claiming,
    word_document,
    workbook,
    written,
)
from tests.wire.stage import until

OLD_WORD = b"\xd0\xcf\x11\xe0" + bytes(600)


def stored(lore, message):
    files = documents.of_message(lore.channel("general").db, message)
    return {file.name: [(passage.place, passage.text) for passage in file.passages] for file in files}


def notices(stage):
    return [
        (shown.only_for or shown.channel.removeprefix("dm-"), shown.text)
        for shown in stage.shown
        if "I skipped" in shown.text
    ]


@only_on("slack")
async def test_documents_are_stored_by_place_and_leave_the_disk_with_their_message(lore, stage, claude):
    await lore.start("general")
    claude.notes["Description"] = lambda _: {"description": "kiwi-seen"}
    files = {
        "contract.docx": word_document("kiwi-word"),
        "budget.xlsx": workbook(Plan=[["item", "cost"], ["kiwi-cell", 45]]),
        "roadmap.pptx": deck("Intro", "kiwi-slide"),
        "manual.pdf": pdf("kiwi-locked", password="", owner_password="owner"),
        "scan.pdf": drawn_pdf(photographed() + written("Scanned by Acme", y=10)),
        "photo.HEIC": HEIC,
        "tall.png": encoded(Image.new("RGB", (300, 2000))),
    }
    shared = await lore.hear("general", "mei", "", files=files)
    await until(
        lambda: (
            not lore.census("general").images_waiting
            and all(stored(lore, shared.message).values())
            and len(stored(lore, shared.message)["tall.png"]) == 2
        )
    )
    assert shared.shown == []
    assert stored(lore, shared.message) == {
        "contract.docx": [(None, "kiwi-word")],
        "budget.xlsx": [("sheet Plan", "item | cost\nkiwi-cell | 45")],
        "roadmap.pptx": [("slide 1", "Intro"), ("slide 2", "kiwi-slide")],
        "manual.pdf": [("page 1", "kiwi-locked")],
        "scan.pdf": [("page 1", "kiwi-seen")],
        "photo.HEIC": [(None, "kiwi-seen")],
        "tall.png": [("part 1", "kiwi-seen"), ("part 2", "kiwi-seen")],
    }
    folder = workspace_of(lore.app).folder
    assert on_disk(folder, "kiwi") and on_disk(folder, "JFIF")
    await lore.react(stage.delete("general", shared.message))
    await asyncio.to_thread(lore.memory("general").forgetting.purge)
    assert not on_disk(folder, "kiwi") and not on_disk(folder, "JFIF")


async def test_skipped_file_is_named_to_the_model_and_privately_to_its_sharer(lore, stage):
    await lore.start("general")
    files = {"terms.msg": OLD_WORD, "map.png": png_claiming(60_000, 60_000)}
    question = await lore.ask("general", "mei", "what does this say?", files=files)
    assert "(file: terms.msg, not read: unsupported format)" in question.prompt
    assert "(file: map.png, not read: too large)" in question.prompt
    [(reader, text)] = notices(stage)
    assert (reader, "`terms.msg`" in text, "`map.png`: it is too large" in text) == ("mei", True, True)


@only_on("slack")
async def test_sharer_is_told_once_and_only_of_documents(lore, stage):
    await lore.start("general")
    # Were the film downloaded, it would be read as text.
    film = await lore.hear("general", "mei", "", files={"party.mp4": b"words", "app.bin": bytes(99)})
    assert (film.shown, stored(lore, film.message)) == ([], {"party.mp4": [], "app.bin": []})

    passing = await stage.say("general", "tom", "", files={"terms.msg": OLD_WORD}, live=False)
    for _ in range(2):
        await lore.react(stage.redeliver("general", passing))
    assert [reader for reader, _ in notices(stage)] == ["tom"]


async def test_history_is_read_without_a_word_about_old_files(lore, stage):
    files = {"terms.msg": OLD_WORD, "plan.txt": b"dig"}
    old = await stage.say("general", "tom", "", files=files, live=False, time=ago(days=3))
    await lore.start("general")
    assert (stored(lore, old)["plan.txt"], notices(stage)) == ([(None, "dig")], [])


@only_on("slack")
async def test_the_sweep_reads_again_what_an_earlier_release_stored(lore, stage, clock):
    old = await stage.say("general", "tom", "", files={"plan.txt": b"dig"}, live=False, time=ago(days=3))
    await lore.start("general")
    lore.channel("general").db.run("UPDATE files SET read = 0, text = 'misread'")
    clock.advance(days=4)
    await lore.restart()
    await until(lambda: not lore.memory("general").unread_files(old))
    assert lore.memory("general").message(old).files[0].text == "dig"


async def test_imported_document_outlasts_a_sync(lore, stage, tmp_path):
    await lore.start("general")
    await lore.hear("general", "mei", "before")
    (tmp_path / "faq.txt").write_text("The rack key is kiwi42")
    importer = DocumentImporter(lore.app.memory, stage.channel_id("general"), person("Root"), Report())
    await asyncio.to_thread(importer.add, tmp_path / "faq.txt")
    await lore.hear("general", "mei", "after")
    await lore.restart()
    assert "kiwi42" in (await lore.ask("general", "tom", "what is the rack key?")).prompt


@only_on("slack")
async def test_file_that_comes_with_something_to_remember_is_read(lore):
    await lore.start("general")
    told = await lore.ask("general", "mei", "remember that this is our handbook", files={"a.txt": b"dig"})
    assert stored(lore, told.message) == {"a.txt": [(None, "dig")]}


@only_on("slack")
async def test_question_waits_for_the_file_that_was_just_shared(lore, stage):
    await lore.start("general")
    files = {"a.pdf": pdf("first"), "b.docx": word_document("kiwi-word")}
    await stage.say("general", "mei", "the terms", files=files)
    await until(lambda: lore.kept("general"))
    assert "kiwi-word" in (await lore.ask("general", "tom", "summarise b.docx")).prompt


@only_on("slack")
async def test_forwarded_file_is_read(lore, stage):
    await lore.start("general", "ops")
    shared = (await lore.hear("ops", "tom", "the terms", files={"terms.txt": b"deposit kiwi42"})).message
    forward = stage.forwarding("ops", shared)
    assert "kiwi42" in (await lore.ask("general", "mei", "summarise this document", **forward)).prompt
