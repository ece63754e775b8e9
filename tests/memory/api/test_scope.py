"""Questions that draw on several channels."""

import os
import re
from datetime import timedelta

import pytest

from memory.api import STRATEGIES, Budget, Question, ToolCall
from memory.api.scope import Scope
from memory.language.periods import Period
from memory.language.tokens import Factors, raw_count
from memory.records import Author, File, LedgerEntry, Mark, Role
from tests.support.channels import SampleChannel, chatter, person, workspace_of


@pytest.fixture
def design(room):
    return SampleChannel(room.workspace, "design")


@pytest.fixture
def ops(room):
    return SampleChannel(room.workspace, "ops")


def across(*channels):
    for channel in channels:
        channel.embed()
    return Scope(channels[0].workspace, None, [channel.record for channel in channels])


def ask(scope, text, tokens=4000, **fields):
    budget = Budget(tokens, STRATEGIES["full"], Factors(1, 1))
    return scope.prompt(Question(text, person("Mei"), **fields), budget)


def number_of(prompt, words):
    return int(re.search(rf"^\[(\d+)\] .*{words}", prompt.text, re.MULTILINE)[1])


def erase(channel, message):
    entry = LedgerEntry(Mark.MESSAGE, channel.record.info.id, message.id, channel.workspace.clock())
    channel.workspace.ledger.record([entry])


def test_lines_and_citations_name_their_channel_though_ids_and_names_are_alike(design, ops):
    design.say(Author("slack:U1", "Alex"), "The launch poster is teal", id="1")
    ops.say(Author("slack:U2", "Alex"), "The launch server is called bramble", id="1")
    prompt = ask(across(design, ops), "What do we know of the launch?").prompt
    assert re.search(r"In #design:\n.*\n\[\d\] Alex.*teal", prompt.body)
    assert re.search(r"In #ops:\n.*\n\[\d\] Alex.*bramble", prompt.body)
    assert prompt.body.count("Alex (no. 2)") == 1
    cited = [prompt.renderer.source(number_of(prompt, word)) for word in ("teal", "bramble")]
    assert [source.channel for source in cited] == ["design", "ops"]


def test_recent_talk_and_the_summary_are_only_those_of_the_asking_channel(room, ops):
    ops.say("Tom", "The backup runs at two")
    ops.summary = "Ops is busy"
    room.say("Mei", "good morning")
    room.summary = "A quiet place"
    text = ask(room.scope(ops), "When does the backup run?", dm=True).prompt.text
    assert "A quiet place" in text
    assert "Ops is busy" not in text
    assert text.index("runs at two") < text.index("# Recent talk") < text.index("good morning")
    assert "cannot see" not in text


def test_pins_of_other_channels_count(design, ops):
    design.chat(20)
    ops.pin("guest wifi = heron")
    prompt = ask(across(design, ops), "What is the guest wifi?").prompt
    assert re.search(r"\(pinned by Root .* in #ops\) guest wifi = heron", prompt.text)


@pytest.mark.parametrize(
    ("question", "found"),
    [
        ("What is the budget in #Design?", ["teal"]),
        ("#design里的 budget 是多少", ["teal"]),
        ("What is the budget in #design and #ops?", ["teal", "servers"]),
        ("What is the budget for paint and servers in #design-secret?", ["teal", "servers"]),
    ],
)
def test_naming_a_channel_narrows_only_within_the_scope(design, ops, question, found):
    design.say("Ana", "The budget for teal paint is 40")
    ops.say("Tom", "The budget for servers is 900")
    SampleChannel(ops.workspace, "design-secret").say("Bo", "The budget for bonuses is 7")
    scope = across(design, ops)
    for text in (ask(scope, question).prompt.text, str(scope.search(question, 10))):
        assert [word for word in ("teal", "servers", "bonuses") if word in text] == found


def test_tools_search_and_read_the_same_channels(design, ops):
    design.say("Ana", "The poster is teal")
    ops.say("Tom", "Pager duty goes to Ines")
    ops.say("Ines", "fine by me")
    live = ask(across(design, ops), "Catch me up", since=ops.workspace.clock().replace(year=2030))
    tools = live.tools()
    found = tools.round([ToolCall("a", "search", {"query": "pager", "person": "Tom"})], 0)["a"]
    assert re.search(r"In #ops:\n.*\n\[1\] Tom: Pager duty goes to Ines\n", found)
    assert "fine by me" in tools.round([ToolCall("b", "read", {"line": 1})], 0)["b"]
    assert list(live.seen) == [ops.record.number]


def test_an_erasure_or_lost_access_spoils_only_what_saw_it(design, ops):
    said, unrelated = design.say("Ana", "The poster is teal"), ops.say("Tom", "The backup runs at two")
    scope = across(design, ops)
    live = ask(scope, "What colour is the poster in #design?")
    seen = live.seen
    erase(ops, unrelated)
    assert scope.is_intact(seen)
    assert not live.refresh()
    assert not across(ops).is_intact(seen)
    erase(design, said)
    assert not scope.is_intact(seen)
    assert live.refresh()
    assert "teal" not in live.prompt.text


def test_an_answer_from_other_channels_is_not_stored(room, ops):
    ops.say("Tom", "The backup runs at two")
    reply = room.message(person("Lore", Role.LORE), "At two")
    room.memory.admit_reply(reply, ask(room.scope(ops), "When does the backup run?"))
    assert room.memory.message(reply.id) is None


def test_a_damaged_channel_is_skipped(design, ops):
    design.say("Ana", "The poster is teal")
    ops.say("Tom", "The poster printer is broken")
    scope, db = across(design, ops), ops.db
    db.close()
    db.path.write_bytes(b"not a database" * 1000)
    assert "teal" in ask(scope, "What about the poster?").prompt.text
    assert [hit.record for hit in scope.search("poster", 5)] == [design.record]


def test_a_follow_up_is_searched_with_the_exchange_before_it(design, ops):
    design.chat(150)
    ops.say("Tom", "Ines looks after the billing service")
    ops.chat(150, seed=1)
    earlier = (("Is the billing service up?", "Yes [1]\n# Key facts"),)
    prompt = ask(across(design, ops), "And who owns that?", 700, earlier=earlier).prompt
    assert "Ines looks after" in prompt.body
    assert "Is the billing service up?\n(your answer) Yes ［1］\n  # Key facts\n" in prompt.body


@pytest.mark.parametrize("tokens", [550, 2000])
def test_the_budget_holds_across_channels_and_long_earlier_answers(design, ops, tokens):
    design.chat(100)
    ops.chat(100, seed=1)
    earlier = (("why? " * 900, "because " * 900),) * 5
    prompt = ask(across(design, ops), "Who borrowed the stapler?", tokens, earlier=earlier).prompt
    assert raw_count(prompt.text) <= prompt.tokens <= tokens


def test_a_catch_up_takes_from_all_and_first_what_concerns_the_asker(design, ops):
    since = design.workspace.clock()
    ops.say("Tom", "Mei, can you renew the certificate?")
    ops.chat(100)
    design.chat(100, seed=1)
    design.say("Ana", "We decided on the teal poster")
    prompt = ask(across(design, ops), "Catch me up", 700, since=since).prompt
    assert "renew the certificate" in prompt.best[0].text
    assert "teal poster" in prompt.body


def test_a_scope_without_channels_finds_nothing(room):
    scope = Scope(room.workspace, None)
    assert scope.search("poster", 5) == []
    assert ask(scope, "What about the poster?").seen == {}


@pytest.fixture
def many(room):
    channels = [SampleChannel(room.workspace, f"team{number}") for number in range(12)]
    for seed, channel in enumerate(channels):
        channel.say("Ola", f"We are waiting for an order, and the delivery of parcel {seed} is late")
        channel.say("Tom", chatter(1, seed)[0])
    return channels


def at_rest(channels):
    """Close the files, as if they were last written long ago."""
    for channel in channels:
        db = channel.db
        db.close()
        os.utime(db.path, (0, 0))


def opened(channels):
    return [one for one in channels if one.workspace.channel_skipping_erasures(one.record).db.last_used]


def test_talk_that_fits_the_budget_is_sent_whole(many):
    said = [many[0].say("Ines", text) for text in ("Bye all", "worker idle " * 90 + "late parcel")]
    prompt = ask(across(*many), "Is the parcel late?").prompt
    assert len(prompt.context) == 2 * len(many) + len(said)
    assert all(one.text in prompt.body for one in said)


def test_a_word_is_found_in_every_channel_that_holds_it(many):
    assert {hit.record for hit in across(*many).find("parcel", "", "", 50)} == {one.record for one in many}


def test_each_half_of_a_question_gets_its_channel(design, ops):
    design.chat(100)
    design.say("Ana", "The alarm code in Tromso is 4471")
    ops.say("Tom", "Our contact in Tromso is Sigrid")
    ops.chat(100, seed=1)
    body = ask(across(design, ops), "Alarm code and contact for Tromso?", 700).prompt.body
    assert "4471" in body
    assert "Sigrid" in body


def test_memory_covers_the_dates_of_all_its_channels(design, ops):
    design.chat(100)
    design.workspace.clock.advance(days=40)
    ops.say("Tom", "The backup runs at two")
    assert "Memory covers 2026-03-02 to 2026-04-11." in ask(across(design, ops), "backup", 900).prompt.body


def test_rewordings_find_what_the_askers_words_do_not_and_a_wrong_one_loses_nothing(design, ops):
    design.say("Ana", "The hallway poster is teal")
    design.chat(150)
    ops.say("Tom", "Bramble: 14 March")
    ops.chat(150, seed=1)
    scope, question = across(design, ops), "What colour is the hallway poster, and when is it due?"
    assert "Bramble" not in ask(scope, question, 700).prompt.body
    body = ask(scope, question, 700, searches=("bramble", "zeppelin insurance")).prompt.body
    assert "14 March" in body
    assert "is teal" in body


def test_the_readings_people_and_period_steer_and_exclude_nothing(room, clock):
    said = {}
    for name in ("Ada", "Bo", "Cy"):
        said[name] = room.say(name, f"I would use Postgres for this, says {name[::-1]}")
        room.chat(35, seed=len(said))
        clock.advance(days=9)
    scope, day = across(room), Period(said["Ada"].time, said["Ada"].time + timedelta(days=1))
    for reading, name in (({"people": ("bo",)}, "Bo"), ({"period": day}, "Ada")):
        prompt = ask(scope, "Which database was preferred?", 900, **reading).prompt
        assert prompt.best[0].message == said[name].id
        assert {one.id for one in said.values()} <= set(prompt.context)


def test_a_word_that_the_reading_takes_for_no_name_is_looked_for(room):
    room.chat(60)
    said = room.say("Tom", "Invoices get 30 days of grace")
    room.chat(60, seed=1)
    for text in ("I am away for a period", "The trial period went well", "Lunch, anyone?"):
        room.say("Grace", text)
    room.chat(60, seed=2)
    rule = room.say("Tom", "The grace period is two weeks")
    prompt = ask(across(room), "Grace period", 700, people=()).prompt
    assert prompt.best[0].message == rule.id
    assert said.id in prompt.context


def test_a_prepared_question_is_not_embedded_again_and_sees_what_came_since(design, ops, monkeypatch):
    design.chat(100)
    scope, embedder, embedded = across(design, ops), design.workspace.embedder, []
    embed = embedder.embed_query
    monkeypatch.setattr(embedder, "embed_query", lambda text: embedded.append(text) or embed(text))
    scope.prepare(Question("When is the backup?", person("Mei")))
    ops.say("Tom", "The backup runs at two")
    assert "at two" in ask(scope, "When is the backup?", 700, searches=("backup time",)).prompt.body
    assert embedded == ["When is the backup?", "backup time"]


def test_an_order_number_is_found_in_the_one_channel_that_holds_it(many, ops):
    said = ops.say("Ines", "A20240517 -> locker 119")
    scope = across(*many, ops)
    assert "locker 119" in ask(scope, "Is the delivery of order A20240517 late?").prompt.body
    assert scope.search("order A20240517", 1)[0].passage.message == said.id


def test_answers_in_five_channels_all_reach_the_prompt(many):
    for seed, channel in enumerate(many[:5]):
        channel.say("Ines", f"The kiln of {channel.record.info.name} needs a new thermostat")
        channel.chat(20, seed)
    assert ask(across(*many), "Which kilns need a thermostat?", 900).prompt.body.count("new thermostat") == 5


def test_only_files_with_hits_are_opened_and_another_process_is_heard_at_once(many, open_app):
    scope, last = across(*many), many[-1]
    at_rest(many)
    assert scope.must_load
    scope.search("stapler", 5)
    assert not scope.must_load
    at_rest(many)
    assert scope.find("", "", "2020", 5) == opened(many) == []
    elsewhere = SampleChannel(workspace_of(open_app()), last.record.info.name)
    said = elsewhere.say("Ines", "The zeppelin is moored")
    assert scope.search("zeppelins", 1)[0].passage.message == said.id
    erase(elsewhere, said)
    assert "moored" not in str(scope.search("zeppelins", 5))


def test_a_named_file_is_read_from_a_channel_at_rest(many):
    many[-1].say("Tom", "here", files=(File("f2", "Lease.PDF", "The rent is due in March"),))
    scope = across(*many)
    at_rest(many)
    scope.search("stapler", 5)
    at_rest(many)
    (layer,) = (one for one in ask(scope, "Summarise lease.pdf").prompt.layers if one.name == "document")
    assert layer.kept == 1


@pytest.mark.parametrize("tie", ["thread", "reply_to", None])
def test_a_catch_up_has_the_older_question_that_a_new_line_answers(room, clock, tie):
    asked = room.say("Ada", "May I order the second kiln?")
    room.chat(3 if tie else 0)
    clock.advance(days=2)
    since = clock()
    room.say("Bo", "Yes, approved. Do it.", **({tie: asked.id} if tie else {}))
    assert "second kiln" in ask(across(room), "Catch me up", since=since).prompt.body


def test_a_time_or_a_person_leads_to_the_channel(many, ops):
    ops.workspace.clock.advance(days=30)
    said = ops.say("Ines", "Swapped the fuse")
    ops.workspace.clock.advance(days=1)
    scope = across(*many, ops)
    assert "fuse" in ask(scope, "What happened yesterday?").prompt.body
    for person_and_time in (("Ines", ""), ("", "yesterday")):
        assert [hit.passage.message for hit in scope.find("", *person_and_time, 5)] == [said.id]


def test_asking_again_does_not_hide_the_channel_with_the_answer(room, ops):
    ops.say("Tom", "Snapshots of postgres are taken nightly at two")
    question = "When does the database backup run?"
    for _ in range(3):
        asked = room.message("Mei", question)
        room.memory.admit([asked], asking=[asked.id])
    room.embed()
    ops.embed()
    assert "nightly at two" in ask(room.scope(ops), question, message=asked.id).prompt.body
