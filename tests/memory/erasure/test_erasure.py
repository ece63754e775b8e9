from datetime import timedelta
from functools import partial

import pytest

from memory import forgetting
from memory.admin import counts
from memory.erasure.purge import purge
from memory.ingest import gate
from memory.records import Document, File, LedgerEntry, Mark, Picture, Section
from memory.store.derived import facts
from memory.store.talk import messages, pictures
from tests.support.channels import SampleChannel, on_disk, workspace_of
from tests.support.echo_models import answer, take_notes
from tests.support.storage import edit, forget, mark, number_of, statements, texts

SECRET = "kiwi42"


def gone(room, words=SECRET):
    purge(room.channel)
    return not on_disk(room.workspace.folder, words)


def told(room, who="Mei", **fields):
    """The secret, with notes, a fact, a summary, vectors and a reply that all hold it."""
    room.chat(3)
    message = room.say(who, f"the mascot is {SECRET}", **fields)
    take_notes(room)
    answer(room, room.say("Tom", "@Lore what opens the door?"), f"It is {SECRET}.")
    assert SECRET in room.prompt("what opens the door?").stable
    assert on_disk(room.workspace.folder, SECRET)
    return message


def dismiss(room, statement):
    forget(room, forgetting.fact(room.channel, number_of(room, statement), with_sources=False))


WAYS = {
    "delete": lambda room, message: mark(room, Mark.MESSAGE, message.id),
    "edit": lambda room, message: edit(room, message, "the mascot was sent by post"),
    "opt-out": lambda room, message: mark(room, Mark.OPT_OUT, "local:mei", everywhere=True),
    "words": lambda room, message: forget(room, forgetting.words(room.channel, SECRET.upper())),
    "link": lambda room, message: forget(room, forgetting.message(room.channel, [message.id])),
    "author": lambda room, message: forget(room, forgetting.author(room.channel, "local:mei")),
    "fact": lambda room, message: forget(room, forgetting.fact(room.channel, 1, with_sources=True)),
    "all": lambda room, message: forget(room, forgetting.everything(room.channel)),
}


@pytest.mark.parametrize("way", WAYS)
def test_erased_words_leave_no_byte_and_never_return(room, way):
    message = told(room)
    WAYS[way](room, message)
    assert SECRET not in room.prompt("what is the mascot?").text
    assert gone(room)
    gate.admit(room.channel, [message])
    take_notes(room)
    assert not on_disk(room.workspace.folder, SECRET)
    assert room.db.value("SELECT count(*) FROM vectors") <= room.db.value("SELECT count(*) FROM passages")


def test_notes_are_redone_from_what_is_left(room):
    room.say("Tom", "lunch is noodles")
    mark(room, Mark.MESSAGE, told(room).id)
    assert room.summary is None
    take_notes(room)
    assert statements(room) == ["lunch is noodles"]
    assert "noodles" in room.summary


def test_the_notes_of_late_replies_go_with_the_threads_root(room, clock):
    root = told(room)
    clock.advance(days=30)
    room.say("Tom", "still true?", thread=root.id)
    take_notes(room)
    mark(room, Mark.MESSAGE, root.id)
    assert gone(room)
    assert "still true?" in texts(room)


@pytest.mark.parametrize("call", ["episode", "compare", "summary"])
def test_notes_on_text_that_was_erased_meanwhile_are_thrown_away(room, call):
    room.say("Tom", "lunch is noodles")
    message = room.say("Mei", f"the mascot is {SECRET}")
    take_notes(room, lambda request: request.purpose == call and mark(room, Mark.MESSAGE, message.id))
    assert gone(room)


def test_an_answer_written_during_an_erasure_is_not_stored(room):
    message = room.say("Mei", SECRET)
    question = room.say("Tom", "@Lore well?")
    answer(room, question, f"It is {SECRET}.", lambda: mark(room, Mark.MESSAGE, message.id))
    assert gone(room)


def test_only_the_replies_that_could_have_seen_the_text_go(room):
    question = room.say("Tom", "@Lore hello?")
    answer(room, question, "Too early to know.")
    message = room.say("Mei", SECRET)
    answer(room, question, "In other words, a fruit and a number.")
    mark(room, Mark.MESSAGE, message.id)
    assert texts(room) == ["@Lore hello?", "Too early to know."]


def test_the_name_of_someone_who_opted_out_is_gone_from_the_channel(room):
    told(room, "Wilhelmina")
    mark(room, Mark.OPT_OUT, "local:wilhelmina", everywhere=True)
    purge(room.channel)
    assert not on_disk(room.workspace.folder / "channels", "Wilhelmina")


def test_forgetting_words_leaves_other_channels_alone(room):
    other = SampleChannel(room.workspace, "other")
    for channel in (room, other):
        channel.say("Mei", "100% sure")
        channel.say("Mei", "100 times sure")
    forget(room, forgetting.words(room.channel, "100% s"))
    assert texts(room) == ["100 times sure"]
    assert len(texts(other)) == 2


def test_forgetting_all_is_not_deaf_until_the_date_of_a_misdated_message(room, clock):
    misdated = room.say("Mei", "from the future", time=clock() + timedelta(days=900))
    unseen = room.message("Mei", "said earlier, and fetched later")
    forget(room, forgetting.everything(room.channel))
    gate.admit(room.channel, [misdated, unseen, room.message("Mei", "a fresh start")])
    assert texts(room) == ["a fresh start"]


@pytest.mark.parametrize(
    ("before", "after"),
    [("launch is Friday", "Well, launch is not Friday!"), ("周五部署", "周五用Redis部署")],
)
def test_an_edit_that_only_adds_keeps_replies_and_has_its_episode_noted_again(room, before, after):
    room.say("Tom", "when?")
    message = room.say("Mei", before)
    take_notes(room)
    answer(room, message, "Noted.")
    edit(room, message, after)
    assert (texts(room), statements(room)) == (["when?", after, "Noted."], [])
    take_notes(room)
    assert f"when? / {after}" in room.summary
    assert not room.workspace.ledger.entries()


def test_a_summary_of_notes_that_an_edit_dropped_meanwhile_is_thrown_away(room):
    secret, message = room.say("Mei", SECRET), room.say("Tom", "fine")
    take_notes(room, lambda request: request.purpose == "summary" and edit(room, message, "fine, thanks"))
    mark(room, Mark.MESSAGE, secret.id)
    assert gone(room)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("tea is 3 and cake is 5", "tea is 5 and cake is 3"),
        ("balance is -40", "balance is 40"),
        ("price is $9", "price is €9"),
        ("周五不部署", "周五部署"),
    ],
)
def test_an_edit_that_changes_the_sense_takes_the_notes_with_it(room, before, after):
    message = room.say("Mei", before)
    take_notes(room)
    answer(room, message, "Noted.")
    edit(room, message, after)
    assert (texts(room), statements(room), room.summary) == ([after], [], None)


def illustrated(room):
    """A message with a text file, a picture that has been described, and one that has not."""
    message = room.say("Mei", "see these", files=tuple(File(name, f"{name}.bin") for name in "abc"))
    gate.admit_file(room.channel, message.id, "a", Document((Section("okapi17"),)))
    gate.admit_file(room.channel, message.id, "b", Document((Section(picture=Picture(b"tapir23", 8, 8)),)))
    take_notes(room)
    gate.admit_file(room.channel, message.id, "c", Document((Section(picture=Picture(b"quoll31", 8, 8)),)))
    assert room.find("drawing of tapir23") == [message.id]
    return message


def test_files_pictures_and_descriptions_go_with_their_message(room):
    mark(room, Mark.MESSAGE, illustrated(room).id)
    assert all(gone(room, words) for words in ("okapi17", "tapir23", "quoll31", "a.bin"))


def test_a_deleted_file_goes_alone_and_stays_out(room):
    message = illustrated(room)
    answer(room, message, "It shows tapir23.")
    mark(room, Mark.FILE, "b", everywhere=True)
    edit(room, message, "see these, please")
    gate.admit_file(room.channel, message.id, "b", Document((Section(picture=Picture(b"tapir23", 8, 8)),)))
    assert gone(room, "tapir23")
    assert gone(room, "b.bin")
    assert room.find("okapi17") == [message.id]


def test_a_message_that_was_only_a_file_goes_with_it(room):
    room.say("Mei", "", files=(File("a", "plan.txt", SECRET),))
    mark(room, Mark.FILE, "a", everywhere=True)
    assert texts(room) == []


def test_an_edit_keeps_the_files_that_it_does_not_remove(room):
    message = illustrated(room)
    edit(room, message, "look", files=message.files[1:])
    assert gone(room, "okapi17")
    assert len(pictures.of_messages(room.db, [message.id])) == 2
    assert [file.text for file in messages.get(room.db, message.id).files] == ["A drawing of tapir23", ""]


def test_a_newer_version_of_a_file_erases_the_older(room):
    message = room.say("Mei", "the list", files=(File("a", "list.txt", SECRET),))
    edit(room, message, "the list", files=(File("a", "list.txt", "nothing much"),))
    assert gone(room)


def test_a_picture_that_was_erased_while_it_was_described_leaves_no_description(room):
    message = room.say("Mei", "", files=(File("a", "a.png"),))
    gate.admit_file(
        room.channel, message.id, "a", Document((Section(picture=Picture(SECRET.encode(), 8, 8)),))
    )
    take_notes(room, lambda request: mark(room, Mark.MESSAGE, message.id))
    assert gone(room)


def test_forgetting_words_finds_them_in_files_and_pins(room):
    room.say("Mei", "attached", files=(File("a", "a.txt", f"it is {SECRET}"),))
    room.say("Mei", "attached too", files=(File("b", f"{SECRET}.txt"),))
    room.pin(f"door = {SECRET}")
    forget(room, forgetting.words(room.channel, SECRET))
    assert gone(room)


def test_forgetting_a_pin_revives_the_one_it_replaced_as_the_preview_says(room):
    room.pin("door = green")
    room.pin(f"door = {SECRET}")
    plan = forgetting.fact(room.channel, 2, with_sources=False)
    assert [fact.statement for fact in plan.revived] == ["door = green"]
    pins = facts.pins(room.db)
    forget(room, plan)
    gate.admit(room.channel, pins)
    room.pin("window = open")
    assert [(pin.number, pin.text) for pin in facts.pins(room.db)] == [
        (1, "door = green"),
        (3, "window = open"),
    ]
    assert gone(room)


def test_a_reply_goes_with_a_pin_even_if_the_platforms_clock_is_far_behind(room, clock):
    question = room.say("Tom", "@Lore which door?")
    room.pin(f"door = {SECRET}")
    clock.advance(hours=-1)
    answer(room, question, f"It is {SECRET}.")
    dismiss(room, f"door = {SECRET}")
    assert gone(room)


def test_an_extracted_fact_is_current_again_once_its_replacement_is_erased(room):
    for day in ("Friday", "Friday", "Monday"):
        last = room.say("Mei", f"launch is {day}")
        take_notes(room)
    assert statements(room) == ["launch is Monday"]
    plan = forgetting.message(room.channel, [last.id])
    forget(room, plan)
    assert (
        [fact.number for fact in plan.revived] == [fact.number for fact in facts.current(room.db, 9)] == [1]
    )


@pytest.mark.parametrize(
    "text",
    [
        None,
        "Having slept on it for a good while: launch is Friday and venue is Oslo",
        "launch is Friday venue is Oslo",
    ],
)
def test_a_dismissed_fact_stays_dismissed_when_notes_are_redone(room, open_app, text):
    message, aside = (
        room.say("Mei", "So, after all that, launch is Friday and venue is Oslo"),
        room.say("Tom", "ok"),
    )
    take_notes(room)
    dismiss(room, "launch is Friday")
    assert statements(room) == ["venue is Oslo"]
    if text:
        edit(room, message, text)
    mark(room, Mark.MESSAGE, aside.id)
    restarted = SampleChannel(workspace_of(open_app()))
    take_notes(restarted)
    assert "launch is Friday" not in statements(restarted)
    assert "launch is Friday" in texts(restarted)[0]


def test_a_dismissed_fact_leaves_the_notes_and_the_summary(room):
    room.say("Mei", "launch is Friday")
    take_notes(room)
    notes = partial(room.db.column, "SELECT text FROM passages WHERE kind != 'message'")
    assert "Heard: launch is Friday" in notes() and "launch is Friday" in room.summary
    dismiss(room, "launch is Friday")
    assert not notes()
    assert room.prompt("When is the launch?").text.count("launch is Friday") == 1


@pytest.mark.parametrize(
    ("stored", "typed"), [("12 Elm\nStreet", "12 elm street"), ("Dana’s", "Dana's"), ("Ｂ２０２４", "B2024")]
)
def test_words_are_forgotten_as_they_read(room, stored, typed):
    room.say("Mei", f"it is {stored}")
    room.workspace.erase(forgetting.words(room.channel, typed).entries)
    assert texts(room) == []


def test_dismissing_a_fact_dismisses_its_repetitions(room):
    for _ in range(2):
        room.say("Mei", "launch is Friday")
        take_notes(room)
    dismiss(room, "launch is Friday")
    assert (statements(room), counts.count(room.channel).messages) == ([], 2)


def expire(room, **age):
    room.workspace.erase(forgetting.expired(room.channel, timedelta(**age)).entries)


def test_an_episode_expires_whole_once_its_last_message_is_old_enough(room, clock):
    room.pin("door = green")
    first = room.say("Mei", f"the mascot is {SECRET}")
    clock.advance(minutes=20)
    room.say("Tom", "thanks")
    take_notes(room)
    clock.now = first.time + timedelta(days=30, minutes=10)
    expire(room, days=30)
    assert len(texts(room)) == 2
    clock.advance(days=1)
    expire(room, days=30)
    gate.admit(room.channel, [first])
    assert (texts(room), statements(room)) == ([], ["door = green"])
    assert gone(room)


def test_a_reply_expires_with_what_it_saw(room, clock):
    room.say("Mei", f"the mascot is {SECRET}")
    clock.advance(days=20)
    answer(room, room.say("Tom", "@Lore what was the mascot?"), f"It is {SECRET}.")
    clock.advance(days=20)
    expire(room, days=30)
    assert texts(room) == ["@Lore what was the mascot?"]
    assert gone(room)


def test_overlapping_episodes_cannot_put_off_expiry_for_ever(room, clock):
    start = clock()
    times = [
        (hour, start + timedelta(hours=hour, minutes=step)) for hour in range(60) for step in range(0, 80, 25)
    ]
    gate.admit(
        room.channel, [room.message("Mei", "on call", time=time, thread=f"t{hour}") for hour, time in times]
    )
    take_notes(room)
    clock.now = start + timedelta(days=30, hours=59)
    expire(room, days=30)
    assert 0 < len(texts(room)) < len(times)


def test_an_erasure_that_reached_only_the_ledger_is_finished_by_the_purge(room, clock):
    message, channel = told(room), room.channel
    room.workspace.ledger.record([LedgerEntry(Mark.MESSAGE, channel.id, message.id, clock())])
    purge(channel)
    assert not on_disk(room.workspace.folder, SECRET)


def test_forget_returns_with_the_bytes_gone_while_another_lore_has_the_file_open(room, cli):
    message = told(room)
    assert cli("forget", "--channel", "general", "--yes", SECRET).code == 0
    assert not on_disk(room.workspace.folder, SECRET)
    assert message.id not in room.find("the mascot")
