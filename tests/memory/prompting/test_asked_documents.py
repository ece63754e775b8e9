"""A file or a linked thread that a question is about."""

import re

import pytest

from memory.api import STRATEGIES, Budget, Question
from memory.language.tokens import Factors
from memory.records import File
from memory.search.question import Wanted
from tests.support.channels import person

REPORT = "\n\n".join(f"Section{n}. {'The committee met and went home. ' * 30}" for n in range(36))
SKIPPED = File("f2", "contract.doc", skipped="unsupported")


def share(room, text=REPORT, name="longreport.pdf", saying="here it is"):
    return room.say("Tom", saying, files=(File(f"f-{name}", name, text),))


def composed(room, text, tokens=4000, **fields):
    """Without vectors, which take long for a document and decide nothing here."""
    budget = Budget(tokens, STRATEGIES["full"], Factors(1, 1))
    return room.scope().prompt(Question(text, person("Mei"), **fields), budget).prompt


def sections(prompt):
    return [int(number) for number in re.findall(r"Section(\d+)", prompt.body)]


@pytest.mark.parametrize(
    "text",
    [
        *("Summarise this document", "summarise LongReport.pdf", "what does this say?", "总结一下这份文件"),
        *("can you summarize this for us?", "give me a summary of this", "summarise the report"),
        *("summarise the above", "summarise longreport", "translate it into Chinese, please"),
    ],
)
def test_a_document_fills_the_budget_from_its_start(room, text):
    room.chat(50)
    share(room)
    prompt = composed(room, text, wanted=Wanted.ANSWER if "longreport" in text.lower() else Wanted.DOCUMENT)
    shown = sections(prompt)
    assert shown == list(range(len(shown))) and 3500 < prompt.tokens <= 4000
    assert (prompt.coverage.shown, prompt.coverage.total) == (len(shown), 36)
    (layer,) = (layer for layer in prompt.layers if layer.name == "document")
    assert (layer.kept, layer.left_out) == (len(shown), 36 - len(shown))
    assert "only part of the document" in prompt.body


def test_a_document_that_fits_is_read_whole_without_a_remark(room):
    asked = share(room, saying="@Lore any risks?")
    prompt = composed(room, "any risks?", tokens=16_000, message=asked.id)
    assert (sections(prompt), prompt.coverage) == (list(range(36)), None)


def test_the_matching_part_comes_first_and_keeps_its_place(room):
    shared = share(room, REPORT.replace("Section33.", "Section33. The warranties last nine years."))
    room.chat(20)
    shown = sections(composed(room, "how long is the warranty?", reply_to=shared.id))
    assert 33 in shown and shown == sorted(shown) and shown[0] == 0


@pytest.mark.parametrize(
    ("later", "text"),
    [
        (0, "when is lunch?"),
        (0, "summarise Mei's objection"),
        (1, "what does this say?"),
        (6, "summarise this file"),
    ],
)
def test_a_file_that_is_not_meant_is_not_read(room, later, text):
    share(room)
    room.chat(later)
    assert "document" not in [layer.name for layer in composed(room, text).layers]


@pytest.mark.parametrize("attached", [True, False])
def test_a_skipped_file_is_named_and_no_other_stands_in_for_it(room, attached):
    share(room, "This says kiwi42.", "old.pdf")
    shared = room.say("Mei", "@Lore what does this say?" if attached else "", files=(SKIPPED,))
    asked = {"message": shared.id} if attached else {"wanted": Wanted.DOCUMENT}
    body = composed(room, "what does this say?", **asked).body
    assert '"contract.doc" could not be read (unsupported format)' in body and "kiwi42" not in body


def test_a_file_of_which_only_the_name_is_known_is_named_as_not_read(room):
    share(room, "", "plan.docx")
    assert '"plan.docx" could not be read' in composed(room, "summarise plan.docx").body


def test_no_other_file_stands_in_for_one_that_was_not_kept(room):
    share(room, "This says kiwi42.", "old.pdf")
    body = composed(room, "what does this say?", message="not stored", brings_files=True).body
    assert "was not kept" in body and "kiwi42" not in body


def test_pages_without_text_are_counted(room):
    room.say("Tom", "scan", files=(File("f1", "scan.pdf", "Page one.", unread=4),))
    assert composed(room, "summarise scan.pdf").coverage.unread == 4


def test_a_stored_messages_address_brings_its_thread(room):
    root = room.say("Tom", "Section0", url="https://chat.example/p/1?x=1")
    for number in range(1, 9):
        room.chat(40, seed=number)
        room.say("Ola", f"Section{number}", thread=root.id)
    room.say("Ola", "Section99", url="https://chat.example/p/10")
    body = composed(room, "what came of https://chat.example/p/1?").body
    assert re.findall(r"Section(\d+)", body.partition("# Re")[0]) == [*"012345678"]
