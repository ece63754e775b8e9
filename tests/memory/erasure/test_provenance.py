"""Derived text dies with anything that its model call saw, and with nothing else."""

from datetime import timedelta

from memory import forgetting
from memory.erasure.purge import purge, purge_if_due
from memory.ingest import details, gate
from memory.records import Mark, Role
from memory.store import provenance, state
from memory.store.derived import facts, topics
from memory.store.talk import messages, passages
from tests.support.channels import on_disk, person
from tests.support.echo_models import LORE, answer, take_notes
from tests.support.storage import edit, forget, mark, number_of, statements, texts

CI = person("ci", Role.BOT)


def reply_to(room, text, *seen):
    room.keep_reply(reply := room.message(LORE, text), *seen)
    return reply


def purges(room):
    return state.counters(room.db).purged


def test_a_fixed_typo_takes_only_the_replies_that_saw_it(room):
    typo, other = room.say("Mei", "teh launch is Friday"), room.say("Tom", "lunch is noodles")
    reply_to(room, "Noodles.", other)
    reply_to(room, "Friday.", typo)
    edit(room, typo, "the launch is Friday")
    assert texts(room) == ["the launch is Friday", "lunch is noodles", "Noodles."]


def test_erasure_is_followed_through_a_long_chain_of_replies(room):
    last = secret = room.say("Mei", "kiwi42")
    with room.db.transaction():
        for _ in range(1100):  # longer than SQLite lets triggers recurse
            last = reply_to(room, "As I said, kiwi42.", last)
    mark(room, Mark.MESSAGE, secret.id)
    assert texts(room) == []


def test_erasure_is_followed_through_notes_that_were_since_taken_again(room):
    secret, aside = room.say("Mei", "the door code is kiwi42"), room.say("Tom", "fine")
    take_notes(room)
    [note] = passages.newest_notes(room.db, 9)
    gate.admit_reply(room.channel, room.message(LORE, "It is kiwi42."), note.seen)
    edit(room, aside, "fine, thanks")
    provenance.delete_unused(room.db)
    assert "It is kiwi42." in texts(room)
    mark(room, Mark.MESSAGE, secret.id)
    purge(room.channel)
    assert not on_disk(room.workspace.folder, "kiwi42")


def test_an_answer_in_flight_outlasts_the_erasure_of_what_it_did_not_see(room):
    question = room.say("Tom", "@Lore hello?")
    answer(room, question, "Hello.", lambda: mark(room, Mark.MESSAGE, room.say("Mei", "oops").id))
    assert texts(room) == ["@Lore hello?", "Hello."]


def test_a_bots_edits_are_updates_until_it_has_been_still(room, clock):
    status = room.say(CI, "build kiwi0")
    take_notes(room)
    reply_to(room, "It is at kiwi0.", status)
    calls = []
    for step in range(1, 6):
        edit(room, status, f"build plum{step}")
        take_notes(room, calls.append)
        assert purge_if_due(room.channel) == clock() + timedelta(minutes=30)
    assert (room.find("plum5", 1), calls, purges(room)) == ([status.id], [], 0)
    assert not room.workspace.ledger.entries()
    reply_to(room, "It is at plum5.", status)

    clock.advance(minutes=30)
    purge_if_due(room.channel)
    assert texts(room) == ["build plum5", "It is at plum5."]
    assert len(room.workspace.ledger.entries()) == 1
    assert not any(on_disk(room.workspace.folder, old) for old in ("kiwi0", "plum4"))


def test_a_bot_that_is_never_still_loses_its_earlier_versions_daily(room, clock):
    status = room.say(CI, "build kiwi0")
    for step in range(75):
        clock.advance(minutes=19)
        edit(room, status, f"build plum{step}")
        purge_if_due(room.channel)
    assert (purges(room), on_disk(room.workspace.folder, "kiwi0")) == (1, False)


def test_an_answer_in_flight_outlasts_a_bots_update(room):
    status, question = room.say(CI, "build 1 of 9"), room.say("Tom", "@Lore how is the build?")
    answer(room, question, "At 1.", lambda: edit(room, status, "build 2 of 9"))
    assert "At 1." in texts(room)


def test_members_edits_share_one_purge_an_hour_and_a_delete_does_not_wait(room, clock):
    first, second, third, fourth = (room.say("Mei", f"kiwi{number}") for number in range(4))
    edit(room, first, "one")
    assert purge_if_due(room.channel) is None
    next_purge = clock() + timedelta(hours=1)
    edit(room, second, "two")
    assert purge_if_due(room.channel) == next_purge
    assert on_disk(room.workspace.folder, "kiwi1")
    clock.now = next_purge
    purge_if_due(room.channel)
    assert not on_disk(room.workspace.folder, "kiwi1")
    edit(room, third, "three")
    mark(room, Mark.MESSAGE, fourth.id)
    purge_if_due(room.channel)
    assert not on_disk(room.workspace.folder, "kiwi3")


def test_a_dismissal_holds_against_notes_and_summaries_that_are_redone(room):
    room.say("Tom", "so when?")
    room.say("Mei", "launch is Friday")
    aside = room.say("Tom", "ok")
    take_notes(room)
    forget(room, forgetting.fact(room.channel, number_of(room, "launch is Friday"), with_sources=False))
    edit(room, aside, "okay then")
    shown = []
    take_notes(room, lambda request: shown.append(request.content))
    assert "okay then" in room.summary
    assert "Friday" not in " ".join([*shown, room.summary, *statements(room)])


def test_a_fact_that_is_found_again_keeps_its_number_and_its_links(room):
    room.say("Mei", "launch is Friday")
    take_notes(room)
    room.say("Mei", "launch is Monday")
    aside = room.say("Tom", "ok")
    take_notes(room)
    [before] = facts.current(room.db, 9)
    mark(room, Mark.MESSAGE, aside.id)
    take_notes(room)
    assert facts.current(room.db, 9) == [before]
    assert before.earlier == "Friday"


def test_erasing_the_fact_that_joined_two_topics_parts_them(room):
    said = [room.say("Mei", text) for text in ("launch is Friday", "party is Sunday", "both is Monday")]
    take_notes(room)
    for statement in ("launch is Friday", "party is Sunday"):
        topics.link(room.db, number_of(room, "both is Monday"), number_of(room, statement), same=False)
    assert statements(room) == ["both is Monday"]
    plan = forgetting.fact(room.channel, number_of(room, "both is Monday"), with_sources=False)
    forget(room, plan)
    assert statements(room) == [fact.statement for fact in plan.revived] == [one.text for one in said[:2]]


def test_erasing_a_value_in_the_middle_revives_no_outdated_one(room):
    said = []
    for day in ("Friday", "Monday", "Tuesday"):
        said.append(room.say("Mei", f"launch is {day}"))
        take_notes(room)
    forget(room, forgetting.fact(room.channel, number_of(room, "launch is Monday"), with_sources=False))
    assert [(fact.value, fact.earlier) for fact in facts.current(room.db, 9)] == [("Tuesday", "Friday")]


def test_a_threads_title_goes_with_its_root_and_with_a_rename(room):
    root = room.say("Mei", "kiwi42", title="kiwi42")
    reply = room.say("Tom", "nice", thread=root.id, title="kiwi42")
    details.name_thread(room.channel, root.id, "plum77")
    assert messages.get(room.db, reply.id).title == "plum77"
    mark(room, Mark.MESSAGE, root.id)
    room.say("Tom", "still here", thread=root.id, title="plum77")
    purge(room.channel)
    assert not any(on_disk(room.workspace.folder, title) for title in ("kiwi42", "plum77"))


def test_erasing_a_bridge_erases_all_who_spoke_through_it(room):
    earlier = room.message(CI.speaking_as("Bo"), "the lease")
    room.say(CI.speaking_as("Ada"), "the keys")
    room.say(person("ci2", Role.BOT), "another bot")
    forget(room, forgetting.author(room.channel, CI.id))
    gate.admit(room.channel, [earlier])
    assert texts(room) == ["another bot"]


def test_blank_words_match_nothing(room):
    room.say("Mei", "two words")
    assert not forgetting.words(room.channel, " \u3000").entries
