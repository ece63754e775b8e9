"""Finding messages, with the real embedding model."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from memory import files, gate, matching, passages, people, search
from memory.records import Author, File, Role
from tests.team import person

LORE = Author("slack:ULORE", "Lore", Role.LORE)


@pytest.fixture
def busy(room):
    room.chat(40)
    return room


def recalled(prompt):
    """The prompt's messages, less the recent talk."""
    return prompt.body.partition("# Recent talk")[0]


def test_chinese_with_an_english_word_is_found_in_every_way(busy):
    said = busy.say("Wei", "周五用Redis部署")
    busy.chat(40, seed=1)
    for query in ("部署", "Redis", "什么时候部署", "when do we deploy?", "署", "ＲＥＤＩＳ"):
        assert busy.find(query)[0] == said.id, query


def test_a_message_is_found_by_keyword_before_it_is_embedded(busy):
    said = busy.say("Mei", "We are migrating the invoices")
    assert search.messages_for(busy.channel, "invoice migrated", 1)[0].message == said.id
    assert busy.db.value("SELECT count(*) FROM vectors") == 0


def test_a_new_message_outranks_embedded_chatter_before_it_has_a_vector(busy):
    busy.embed()
    said = busy.say("Mei", "The physician comes on Friday")
    assert search.messages_for(busy.channel, "physician", 1)[0].message == said.id


def test_other_words_for_the_same_thing_are_found(busy):
    said = busy.say("Mei", "Shellfish makes me seriously ill")
    busy.chat(20, seed=1)
    assert busy.find("who has a seafood allergy?")[0] == said.id
    assert busy.find("谁对海鲜过敏？")[0] == said.id


def test_an_order_number_is_told_from_its_look_alikes(room):
    orders = {n: room.say("Shop", f"Order A202405{n:02} has shipped to locker {n * 7}") for n in range(1, 32)}
    assert room.find("What happened to order A20240517?")[0] == orders[17].id
    assert "Order A20240517 has shipped to locker 119" in room.prompt("Where is A20240517?", tokens=600).body


def test_a_date_and_an_apostrophe_are_plain_text(busy):
    date = busy.say("Mei", "The audit is on 2026-03-14")
    busy.chat(5, seed=1)
    warning = busy.say("Tom", "don't")
    assert busy.find("2026-03-14")[0] == date.id
    assert busy.find("don't")[0] == warning.id


@settings(max_examples=60, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    st.lists(
        st.sampled_from(['"', "'", "*", "NEAR(", "OR", "-", "^", ":", "🎉", "\0", "部", "x"])
        | st.text(max_size=3)
    )
)
def test_no_query_is_syntax(room, pieces):
    if not room.find("anchor"):
        room.say("Mei", "the anchor message")
    assert room.find(f"anchor {' '.join(pieces)} {''.join(pieces)}")


@pytest.mark.parametrize("query", ['"', "🎉🎉", " ", "?"])
def test_a_query_with_no_words_is_no_error(busy, query):
    assert busy.prompt(query).body.splitlines()[-1].startswith("Mei: ")


def test_an_empty_channel_finds_nothing(room):
    assert room.find("anything") == []


def test_a_reply_is_found_through_its_question_across_other_talk(busy):
    busy.say("Ada", "Which tool turns our markdown into slides?")
    busy.chat(12, seed=1)
    reply = busy.say("Bo", "Ada: marp, if I recall")
    busy.chat(40, seed=2)
    assert reply.id in busy.find("What did people use for making slides from markdown?", 3)


def test_a_thread_lends_its_root_to_its_replies_and_back(busy, clock):
    root = busy.say("Ada", "Where shall we hold the winter retreat?")
    busy.chat(70, seed=1)
    clock.advance(days=30)
    reply = busy.say("Bo", "Zermatt, booked", thread=root.id)
    busy.chat(10, seed=2)
    assert reply.id in busy.find("Where is the winter retreat?", 3)
    assert root.id in busy.find("Zermatt", 3)


def test_a_named_person_steers_the_search_under_their_new_name(busy, clock):
    said = {}
    for name in ("Ada Byron", "Bo", "Cy"):
        said[name] = busy.say(name, "I would rather use Postgres for this")
        busy.chat(35, seed=len(name))
    assert busy.find("Which database did Ada prefer?")[0] == said["Ada Byron"].id
    people.rename(busy.db, Author(person("Bo").id, "Robert"), clock())
    best = search.messages_for(busy.channel, "Which database did Robert prefer?", 1)[0]
    assert (best.message, best.author.name) == (said["Bo"].id, "Robert")


def test_what_others_said_about_a_named_person_is_found(busy):
    for seed, name in enumerate(("Ola", "Tom", "Ines")):
        told = busy.say("Bo", f"{name}'s birthday is on the {seed + 11}th of May")
        busy.chat(35, seed)
    assert busy.find("When is Ines's birthday?")[0] == told.id


def test_only_a_members_name_is_left_out_of_what_is_embedded(room):
    room.say("Mei Lin", "hello")
    texts = ["Mei: use marp", "@Lore 周五部署", "Error: disk full", "Mei is away", "@Mei"]
    assert people.unaddressed(room.db, texts) == ["use marp", "周五部署", *texts[2:]]


def test_what_did_i_promise_is_about_the_asker(busy):
    promises = {}
    for name, thing in (("Ada", "the budget"), ("Bo", "the slides"), ("Cy", "the contract")):
        promises[name] = busy.say(name, f"I promise to send {thing}")
        busy.chat(35, seed=len(thing))
    for name, promise in promises.items():
        assert busy.prompt("What did I promise?", asker=name).best[0].message == promise.id


def test_times_steer_the_search(room, clock):
    said = {}
    for day in (datetime(2025, 3, 10), datetime(2025, 6, 9), datetime(2026, 2, 17), datetime(2026, 2, 24)):  # noqa: DTZ001
        clock.now = day.replace(hour=10, tzinfo=UTC)
        said[f"{day:%m-%d}"] = room.say("Ada", f"The release slipped because of bug {day.day * 11}")
        room.chat(10, seed=day.day)
    clock.now = datetime(2026, 2, 27, 9, tzinfo=UTC)
    expected = {"in March": "03-10", "in June 2025": "06-09", "last Tuesday": "02-24", "上周": "02-17"}
    for when, day in expected.items():
        assert room.find(f"Why did the release slip {when}?")[0] == said[day].id, when


def test_yesterday_is_the_workspaces_and_not_utcs(room, clock):
    shanghai = ZoneInfo("Asia/Shanghai")
    said = {}
    for day, text in ((3, "仓库的灯坏了"), (4, "打印机修好了")):
        clock.now = datetime(2026, 3, day, 15, tzinfo=shanghai)
        said[day] = room.say("张伟", text)
    clock.now = datetime(2026, 3, 5, 0, 30, tzinfo=shanghai)  # still the 4th in UTC
    assert room.find("昨天说了什么")[0] == said[4].id


def test_a_follow_up_is_searched_with_the_turns_before_it(busy, clock):
    owner = busy.say("Ada", "Priya looks after the billing service")
    for seed, thing in enumerate(("coffee machine", "staging cluster", "company car", "style guide")):
        busy.chat(35, seed)
        busy.say("Bo", f"Sam owns the {thing}")
    busy.chat(35, seed=9)
    clock.advance(days=2)
    assert owner.id not in busy.prompt("And who owns that?", tokens=600).context
    busy.say("Mei", "The billing service is down again")
    assert owner.id in busy.prompt("And who owns that?", tokens=600).context


def test_the_same_question_twenty_times_does_not_crowd_out_its_source(busy):
    source = busy.say("Ada", "The guest wifi is called Heron")
    busy.chat(35, seed=1)
    for round_ in range(20):
        asked = busy.say("Bo", "@Lore what is the guest wifi called?")
        reply = busy.message(LORE, f"The guest wifi is called Heron, as I said {round_} times.")
        gate.admit_reply(busy.channel, reply, asked.id, busy.channel.erasures)
    assert busy.find("what is the guest wifi called?")[0] == source.id
    prompt = busy.prompt("what is the guest wifi called?", tokens=800)
    assert prompt.best[0].message == source.id
    assert recalled(prompt).count("@Lore what is") <= 1


def test_a_long_file_is_recalled_by_the_passage(busy):
    answers = [f"Question {n}: shelf {n} holds spare cables of type {n}. " * 6 for n in range(40)]
    answers[23] = "How do refunds work? Refunds take nine working days and go to the original card."
    shared = busy.say("Ada", "Here is the FAQ", files=(File("F1", "faq.txt"),))
    files.attach(busy.channel, shared.id, "F1", "\n\n".join(answers))
    body = busy.prompt("How long does a refund take?", tokens=8000).body
    assert "(file faq.txt)" in body
    assert "nine working days" in body
    assert sum(f"Question {n}:" in body for n in range(40)) < 20


@settings(max_examples=100, derandomize=True, deadline=None)
@given(
    st.lists(
        st.tuples(st.sampled_from(["word ", "句子。", "x", "🎉", "\n\n", "Done. "]), st.integers(1, 900)),
        max_size=6,
    )
)
def test_passages_are_bounded_and_lose_nothing(runs):
    text = "".join(piece * times for piece, times in runs)
    pieces = list(passages.split(text))
    assert all(0 < len(piece.encode()) <= passages.PASSAGE_BYTES for piece in pieces)
    assert "".join("".join(pieces).split()) == "".join(text.split())


def test_a_very_common_term_does_not_hide_a_rare_one(room, monkeypatch):
    monkeypatch.setattr(matching, "COMMON", 20)
    rare = room.say("Ada", "deploy needs the gannet flag")
    for number in range(60):
        room.say("Bo", f"deploy number {number} is done")
    assert search.messages_for(room.channel, "deploy gannet", 1)[0].message == rare.id


def test_history_that_arrives_out_of_order_joins_its_conversation(room, clock):
    asked = room.message("Ada", "Does anybody know the name of our accountant?")
    reply = room.message("Bo", "Winifred")
    room.chat(70)
    gate.admit(room.channel, [reply])
    assert room.find("Winifred")[0] == reply.id  # the index is loaded by now
    gate.admit(room.channel, [asked])
    assert set(room.find("What is our accountant called?", 2)) == {asked.id, reply.id}


def test_an_idle_index_is_dropped_and_loads_again(busy, clock):
    said = busy.say("Ada", "The spare key is with Noor")
    assert busy.find("spare key")[0] == said.id
    busy.workspace.release(busy.channel)
    assert busy.channel.index
    clock.now += timedelta(hours=1)
    busy.workspace.release(busy.channel)
    assert busy.channel.index is None
    assert busy.find("spare key")[0] == said.id
