from dataclasses import replace
from datetime import timedelta
from itertools import permutations

import pytest

from memory.ingest import gate
from memory.ingest.gate import Outcome
from memory.records import ChannelInfo, Document, File, LedgerEntry, Mark, Pin, Role, Section
from memory.store.talk import messages, people
from tests.support.channels import SampleChannel, on_disk, person
from tests.support.echo_models import LORE, answer
from tests.support.storage import edit, mark, statements, texts, version

# In two parts, so that no scanner takes it for a real one.
TOKEN = "ghp_" + "a1B2" * 9


def outcome(room, item):
    return gate.admit(room.channel, [item])[0]


def test_a_message_is_stored_once_with_all_its_fields(room):
    fields = {"thread": "t", "reply_to": "r", "url": "https://chat.example/1", "forwards": ("local:tom",)}
    message = room.message("Mei", "see the plan", files=(File("f", "plan.txt", "dig"),), **fields)
    assert gate.admit(room.channel, [message, message]) == [Outcome.ADDED, Outcome.KNOWN]
    assert list(messages.every(room.db)) == [message]


@pytest.mark.parametrize("batched", [False, True])
@pytest.mark.parametrize(("last", "kept"), [("in June", ["in June"]), ("", []), ("/lore status", [])])
def test_the_newest_version_wins_in_any_order(room, batched, last, kept):
    for order in permutations(range(3)):
        first = room.message("Mei", "in May")
        versions = [first, version(room, first, "in May, I think"), version(room, first, last)]
        arrivals = [versions[place] for place in order]
        for batch in [arrivals] if batched else [[one] for one in arrivals]:
            gate.admit(room.channel, batch)
        assert room.db.column("SELECT text FROM messages WHERE id = ?", first.id) == kept, order


def test_other_text_without_a_later_edit_time_changes_nothing(room):
    message = room.say("Mei", "the original")
    assert outcome(room, replace(message, text="an impostor", author=person("Zed"))) is Outcome.CONFLICTING
    assert texts(room) == ["the original"]
    assert list(people.names(room.db).values()) == ["Mei"]


def test_a_link_preview_is_no_edit(room):
    message = room.say("Mei", "see example.org")
    room.embed()
    assert outcome(room, version(room, message, message.text)) is Outcome.KNOWN
    assert room.db.value("SELECT count(*) FROM vectors") == 1


def test_a_delete_that_overtakes_its_message_keeps_it_out(room):
    message = room.message("Mei", "never mind")
    mark(room, Mark.MESSAGE, message.id)
    assert outcome(room, message) is Outcome.ERASED
    assert outcome(room, version(room, message, "edited later")) is Outcome.ERASED


def test_a_delete_that_overtakes_its_channel_keeps_the_message_out(room):
    message = room.message("Mei", "never mind")
    room.workspace.erase([LedgerEntry(Mark.MESSAGE, "local:new", message.id, message.time)])
    assert outcome(SampleChannel(room.workspace, "new"), message) is Outcome.ERASED
    assert outcome(room, message) is Outcome.ADDED


def test_a_retried_delete_adds_nothing_to_the_ledger(room):
    for _ in range(3):
        mark(room, Mark.MESSAGE, "m")
    assert len(room.workspace.ledger.entries()) == 1


def test_a_deleted_thread_loses_its_replies_and_takes_no_more(room):
    root = room.say("Mei", "root")
    room.say("Tom", "early reply", thread=root.id)
    mark(room, Mark.THREAD, root.id)
    room.say("Tom", "late reply", thread=root.id)
    assert texts(room) == ["root"]


def test_what_was_said_between_stop_and_start_stays_out(room):
    before = room.message("Mei", "before")
    mark(room, Mark.STOP)
    during = room.message("Mei", "during")
    mark(room, Mark.START)
    gate.admit(room.channel, [before, during, version(room, during, "edited"), room.message("Mei", "after")])
    assert texts(room) == ["before", "after"]


@pytest.mark.parametrize(
    ("off", "on", "target"), [(Mark.STOP, Mark.START, ""), (Mark.OPT_OUT, Mark.OPT_IN, "local:mei")]
)
def test_of_two_switches_in_one_instant_the_second_holds(room, clock, off, on, target):
    room.workspace.erase([LedgerEntry(kind, "local:general", target, clock()) for kind in (off, on)])
    assert outcome(room, room.message("Mei", "back again")) is Outcome.ADDED


def test_an_opt_out_reaches_every_channel_even_a_later_one(room):
    other = SampleChannel(room.workspace, "other")
    for channel in (room, other):
        channel.say("Mei", "mine")
        channel.say("Tom", "his")
    mark(room, Mark.OPT_OUT, "local:mei", everywhere=True)
    assert texts(room) == texts(other) == ["his"]
    assert outcome(SampleChannel(room.workspace, "later"), room.message("Mei", "more")) is Outcome.OPTED_OUT


def test_an_opt_in_keeps_only_what_is_said_after_it(room):
    before = room.say("Mei", "before")
    mark(room, Mark.OPT_OUT, "local:mei", everywhere=True)
    during = room.say("Mei", "during")
    mark(room, Mark.OPT_IN, "local:mei", everywhere=True)
    gate.admit(room.channel, [before, during, room.message("Mei", "after")])
    assert texts(room) == ["after"]
    assert not room.workspace.ledger.opted_out("local:mei")


def test_a_second_opt_in_erases_nothing(room):
    mark(room, Mark.OPT_OUT, "local:mei", everywhere=True)
    mark(room, Mark.OPT_IN, "local:mei", everywhere=True)
    room.say("Mei", "worth keeping")
    mark(room, Mark.OPT_IN, "local:mei", everywhere=True)
    assert texts(room) == ["worth keeping"]


def test_a_forward_goes_with_its_original_authors_opt_out(room):
    room.say("Tom", "Mei wrote: hello", forwards=("local:mei",))
    plain = room.say("Tom", "a draft")
    mark(room, Mark.OPT_OUT, "local:mei", everywhere=True)
    assert texts(room) == ["a draft"]
    room.say("Tom", "Mei wrote: again", forwards=("local:mei",))
    edit(room, plain, "Mei wrote: instead", forwards=("local:mei",))
    assert texts(room) == []


def test_an_opted_out_members_question_and_its_reply_are_not_stored(room):
    mark(room, Mark.OPT_OUT, "local:mei", everywhere=True)
    for asker in ("Mei", "Tom"):
        answer(room, room.say(asker, f"@Lore who is {asker}?"), f"You are {asker}.")
    assert texts(room) == ["@Lore who is Tom?", "You are Tom."]
    assert not on_disk(room.workspace.folder / "channels", "who is Mei")


def test_credentials_are_masked_wherever_text_comes_in(room):
    attached = (File("a", f"{TOKEN}.txt", f"key {TOKEN}"), File("b", "later.txt"))
    message = room.say("Mei", f"use {TOKEN}", files=attached)
    gate.admit_file(room.channel, message.id, "b", Document((Section(f"read later: {TOKEN}"),)))
    answer(room, message, f"It is {TOKEN}")
    room.pin(f"token = {TOKEN}")
    assert texts(room) == ["use [secret]", "It is [secret]"]
    assert statements(room) == ["token = [secret]"]
    assert not on_disk(room.workspace.folder, TOKEN[4:])


@pytest.mark.parametrize(
    "text", ["/forget kiwi", "@Lore /forget kiwi", "@Lore/forget kiwi", " @Lore: /REMEMBER a = b\nc", "/lore"]
)
def test_a_command_is_not_stored(room, text):
    assert outcome(room, room.message("Mei", text)) is Outcome.COMMAND
    assert texts(room) == []


@pytest.mark.parametrize(
    "text", ["/etc/hosts is wrong", "/forgetful me", "try /forget kiwi", "/lore/docs", "@acme/lore is out"]
)
def test_talk_that_looks_like_a_command_is_stored(room, text):
    assert outcome(room, room.message("Mei", text)) is Outcome.ADDED


def test_other_bots_posts_are_kept_but_not_lores(room):
    assert outcome(room, room.message(LORE, "an old answer")) is Outcome.OWN
    room.say(person("Pager", Role.BOT), "disk alert")
    assert texts(room) == ["disk alert"]


def test_characters_that_sqlite_cannot_hold_do_not_cost_the_batch(room):
    odd = room.message(replace(person("Mei"), name="Mei\ud83d"), "half \ud83d and \0 nothing")
    assert gate.admit(room.channel, [odd, odd]) == [Outcome.ADDED, Outcome.KNOWN]
    assert texts(room) == ["half \ufffd and \ufffd nothing"]


def test_a_pin_with_an_absurd_number_gets_the_next_one(room, clock):
    gate.admit(room.channel, [Pin("p", person("Root"), clock(), "first", 2**63 - 1)])
    room.pin("second")
    assert room.db.column("SELECT number FROM facts") == [1, 2]


def test_a_dismissal_that_names_no_words_does_not_block_the_ledger(room):
    mark(room, Mark.DISMISSAL, "nonsense", everywhere=True)
    assert outcome(room, room.message("Mei", "still here")) is Outcome.ADDED


@pytest.mark.parametrize("heard_first", [False, True])
def test_marks_under_either_id_follow_a_channel_that_changes_its_id(room, clock, heard_first):
    workspace, doomed, late = room.workspace, room.say("Mei", "doomed"), room.message("Mei", "late")
    mark(room, Mark.MESSAGE, late.id)
    if heard_first:
        workspace.channels.register(ChannelInfo("local:moved", "general"))
    workspace.erase([LedgerEntry(Mark.MESSAGE, "local:moved", doomed.id, clock() + timedelta(minutes=1))])
    mark(room, Mark.OPT_OUT, "local:nobody", everywhere=True)
    room.record = workspace.move(room.record, "local:moved")
    gate.admit(room.channel, [late, room.message("Mei", "kept")])
    assert texts(room) == ["kept"]
    assert workspace.channels.find("local:general") == workspace.channels.find("local:moved") == room.record
