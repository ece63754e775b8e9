"""Finding messages, with the real embedding model."""

import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from memory.channel_set import ChannelSet
from memory.embedding import LocalEmbedder
from memory.embedding.cache import GRAPH, exported
from memory.errors import LoreError
from memory.index.timeline import TimelineLoader
from memory.ingest import gate
from memory.language import names
from memory.prompting.query import query_for
from memory.records import Author, Document, File, LedgerEntry, Mark, Role, Section
from memory.search import hybrid
from memory.search.query import Query
from memory.search.question import Question
from memory.store.talk import passages, people
from tests.support.channels import SampleChannel, chatter, person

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
    assert busy.memory.search("invoice migrated", 1)[0].message == said.id
    assert busy.db.value("SELECT count(*) FROM vectors") == 0


def test_a_new_message_outranks_embedded_chatter_before_it_has_a_vector(busy):
    busy.embed()
    said = busy.say("Mei", "The physician comes on Friday")
    assert busy.memory.search("physician", 1)[0].message == said.id


def test_other_words_for_the_same_thing_are_found(busy):
    said = busy.say("Mei", "Shellfish makes me seriously ill")
    busy.chat(20, seed=1)
    assert busy.find("who has a seafood allergy?")[0] == said.id
    assert busy.find("谁对海鲜过敏？")[0] == said.id


def test_an_order_number_is_told_from_its_look_alikes(room):
    orders = {n: room.say("Shop", f"Order A202405{n:02} has shipped to locker {n * 7}") for n in range(1, 32)}
    assert room.find("What happened to order A20240517?")[0] == orders[17].id
    assert "Order A20240517 has shipped to locker 119" in room.prompt("Where is A20240517?", tokens=600).body


@pytest.mark.parametrize(
    ("query", "stored"),
    [("20240517", "A20240517"), ("OPS-1234", "OPS1234"), ("12500", "$12,500"), ("2.14.3", "v2.14.3")],
)
def test_a_code_is_found_as_people_retype_it(busy, query, stored):
    said = busy.say("Mei", f"it is {stored}, I think")
    busy.say("Tom", "host 10.0.3.14")
    assert busy.memory.search(query, 1)[0].message == said.id


@pytest.mark.parametrize(
    ("question", "meant"),
    [
        ("what did Will say?", ["Will"]),
        ("what did jose tell Nair?", ["José", "Priya Nair"]),
        ("@May 和张伟说了什么", ["May", "张伟"]),
        ("Will the bill come in May?", []),
    ],
)
def test_people_are_named_in_many_ways_and_words_are_nobody(room, question, meant):
    for name in ("Will", "José", "Priya Nair", "May", "Bill", "张伟"):
        room.say(name, "hello")
    assert list(names.named_in(people.roster(room.db), question)) == [person(name).id for name in meant]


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
    assert busy.prompt(query).body.splitlines()[-1].startswith("Asked by Mei: ")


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
    best = busy.memory.search("Which database did Robert prefer?", 1)[0]
    assert (best.message, best.author.name) == (said["Bo"].id, "Robert")


def test_what_others_said_about_a_named_person_is_found(busy):
    for seed, name in enumerate(("Ola", "Tom", "Ines")):
        told = busy.say("Bo", f"{name}'s birthday is on the {seed + 11}th of May")
        busy.chat(35, seed)
    assert busy.find("When is Ines's birthday?")[0] == told.id


def test_only_a_members_name_is_left_out_of_what_is_embedded(room):
    room.say("Mei Lin", "hello")
    texts = ["Mei: use marp", "@Lore 周五部署", "Error: disk full", "Mei is away", "@Mei"]
    assert names.unaddressed(people.names(room.db).values(), texts) == ["use marp", "周五部署", *texts[2:]]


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


def test_the_same_question_twenty_times_does_not_crowd_out_its_source(busy):
    source = busy.say("Ada", "The guest wifi is called Heron")
    busy.chat(35, seed=1)
    for round_ in range(20):
        asked = busy.say("Bo", "@Lore what is the guest wifi called?")
        reply = busy.message(LORE, f"The guest wifi is called Heron, as I said {round_} times.")
        busy.keep_reply(reply, asked)
    assert busy.find("what is the guest wifi called?")[0] == source.id
    prompt = busy.prompt("what is the guest wifi called?", tokens=800)
    assert prompt.best[0].message == source.id
    assert recalled(prompt).count("@Lore what is") <= 1


def test_a_long_file_is_recalled_by_the_passage(busy):
    answers = [f"Question {n}: shelf {n} holds spare cables of type {n}. " * 6 for n in range(40)]
    answers[23] = "How do refunds work? Refunds take nine working days and go to the original card."
    shared = busy.say("Ada", "Here is the FAQ", files=(File("F1", "faq.txt"),))
    gate.admit_file(busy.channel, shared.id, "F1", Document((Section("\n\n".join(answers)),)))
    body = busy.prompt("How long does a refund take?", tokens=3000).body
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


def test_a_very_common_term_does_not_hide_a_rare_one(room):
    rare = room.say("Ada", "deploy needs the gannet flag")
    for number in range(60):
        room.say("Bo", f"deploy number {number} is done")
    assert room.memory.search("deploy gannet", 1)[0].message == rare.id


def test_history_that_arrives_out_of_order_joins_its_conversation(room, clock):
    asked = room.message("Ada", "Does anybody know the name of our accountant?")
    reply = room.message("Bo", "Winifred")
    room.chat(70)
    gate.admit(room.channel, [reply])
    assert room.find("Winifred")[0] == reply.id  # the index is loaded by now
    gate.admit(room.channel, [asked])
    assert set(room.find("What is our accountant called?", 2)) == {asked.id, reply.id}


def test_replies_find_a_root_that_comes_late_or_is_edited(room, clock):
    root = room.message("Ada", "Where shall we hold the winter retreat?")
    reply = room.say("Bo", "Zermatt, booked", thread=root.id)
    room.chat(70)
    room.find("loaded")
    for version in (root, replace(root, text="Where is the winter retreat held?", edited=clock())):
        gate.admit(room.channel, [version])
        assert reply.id in room.find("Where is the winter retreat?", 3)


def test_a_timeline_that_grew_in_any_order_equals_one_loaded_at_once(room, clock):
    dice, said = random.Random(0), []
    for text in chatter(120):
        clock.advance(hours=dice.choice([0, 0, 0, 4]))
        thread = dice.choice([None, *(message.id for message in said[:1])])
        time = dice.choice([clock(), *(message.time for message in said[-1:])])  # some share an instant
        said.append(room.message(dice.choice(["Ada", "Bo"]), text, thread=thread, time=time))
    dice.shuffle(said)
    grown, whole = TimelineLoader(), TimelineLoader()
    while batch := [said.pop() for _ in said[: dice.randint(1, 6)]]:
        gate.admit(room.channel, batch)
        grown.extend(room.db)
    whole.extend(room.db)
    grown, whole = grown.timeline, whole.timeline
    in_order = "SELECT p.id FROM passages p JOIN messages m ON seq = message ORDER BY thread, time, p.id"
    assert grown.id.tolist() == room.db.column(in_order)
    for column in ("id", "time", "size", "parent", "conversation", "opens"):
        assert getattr(grown, column).tolist() == getattr(whole, column).tolist(), column


def test_a_loaded_index_learns_whom_a_new_name_addresses(busy, clock):
    busy.say("Ada", "Which tool turns our markdown into slides?")
    busy.chat(12, seed=1)
    busy.find("loaded")
    people.rename(busy.db, Author(person("Ada").id, "Countess"), clock())
    reply = busy.say("Bo", "Countess: marp, if I recall")
    assert reply.id in busy.find("What did people use for making slides from markdown?", 3)


def test_of_a_daily_alert_the_newest_few_are_found(room, clock):
    alerts = []
    for _ in range(10):
        clock.advance(days=1)
        alerts.append(room.say(person("ci", Role.BOT), "The nightly backup job has failed").id)
    assert room.find("When did the backup last fail?") == alerts[:-4:-1]


def test_a_question_that_matches_nothing_quotes_nothing(busy, clock):
    clock.advance(days=1)
    asked = busy.say("Mei", "@Lore zebra?")
    question = Question("zebra?", person("Mei"), asked.id)
    query = query_for(ChannelSet.of(busy.channel), question)
    assert hybrid.listed(busy.channels, query, 10).passages == []


def test_weak_hits_are_sent_to_the_model_and_not_quoted(busy):
    said = busy.say("Ada", "The spare key is with Noor")
    prompt = busy.prompt("Who has the spare key?")
    assert [item.message for item in prompt.best] == [said.id]
    assert len(prompt.context) > 10


def test_a_prompt_takes_the_shorter_of_two_like_hits_first(room, clock):
    ids = []
    for text in ("kiln " + "hot " * 280, "kiln " + "hot " * 25, "kiln"):
        clock.advance(days=1)
        ids.append(room.say("Ada", text).id)
    long, short, best = ids
    for find, order in ((hybrid.listed, [best, long, short]), (hybrid.recalled, [best, short, long])):
        found = find(room.channels, Query("kiln"), 100)
        assert [hit.message for hit in found.passages] == order


def test_a_question_that_replies_to_a_message_has_it_in_the_prompt_and_the_search(busy, clock):
    owner = busy.say("Ada", "Priya looks after the billing service")
    busy.chat(35, seed=1)
    answered = busy.say("Bo", "The billing service is down again")
    busy.chat(35, seed=2)
    prompt = busy.prompt(
        "Whom should we wake up at this hour of the night?", tokens=700, reply_to=answered.id
    )
    assert {answered.id, owner.id} <= set(prompt.context)


def test_a_month_without_a_year_is_that_month_in_any_year(room, clock, monkeypatch):
    monkeypatch.setattr(
        "memory.search.matching.PROPOSED", 5
    )  # so that only the period's own search can reach it
    clock.now = datetime(2023, 3, 10, tzinfo=UTC)
    wanted = room.say("Ada", "My automobile would not start")
    clock.advance(days=1)
    room.say("Tom", "The soup is lovely")
    clock.now = datetime(2025, 8, 1, tzinfo=UTC)
    for number in range(40):
        room.say("Bo", f"My vehicle broke down, number {number}")
    assert room.find("Who had car trouble in March?")[0] == wanted.id


def test_keywords_serve_while_the_model_cannot_be_loaded(busy, tmp_path, caplog):
    said = busy.say("Ada", "The spare key is with Noor")
    busy.embed()
    folder = exported(busy.workspace.embedder.name, Path.home() / ".cache" / "lore")
    (tmp_path / folder.name).mkdir()
    (tmp_path / folder.name / GRAPH).write_text("damaged")
    busy.channel.embedder = LocalEmbedder(busy.workspace.embedder.name, tmp_path)
    with pytest.raises(LoreError):
        busy.channel.embedder.embed_query("spare key")
    assert busy.memory.search("spare key", 1)[0].message == said.id
    caplog.clear()
    following = Query("And who has that?", searches=("the spare key",))
    assert hybrid.listed(busy.channels, following, 1).passages[0].message == said.id
    assert caplog.text.count("keywords alone") == 1  # each attempt to load can take seconds


@pytest.mark.parametrize("text", ["And when?", ""])
def test_a_rewording_counts_by_meaning_too(busy, text):
    deploy = busy.say("Wei", "周五把新版本部署到生产服务器")
    busy.chat(40, seed=1)
    dinner = busy.say("Wei", "周五晚上大家一起去餐厅吃火锅")
    busy.chat(40, seed=2)
    busy.embed()
    for said, context in ((deploy, "We deploy to production"), (dinner, "We have hotpot for dinner")):
        found = hybrid.listed(busy.channels, Query(text, searches=(context,)), 3)
        assert said.id in [hit.message for hit in found.passages]


def test_the_index_sheds_erased_vectors_and_is_rebuilt_as_the_channel_grows(room):
    said = room.say("Ada", "The spare key is with Noor")
    room.chat(9)
    room.find("loaded")
    first = room.channel.index.snapshot.vectors
    before = first.vectors(range(10))
    room.workspace.erase([LedgerEntry(Mark.MESSAGE, room.channel.id, said.id, said.time)])
    room.find("loaded")
    assert (first.vectors(range(10)) != before).any(axis=1).sum() == 1
    room.chat(20, seed=1)
    room.find("loaded")
    assert room.channel.index.snapshot.vectors is not first


def test_the_least_lately_searched_index_goes_when_too_much_is_loaded(busy, monkeypatch):
    monkeypatch.setattr("memory.workspace.MAX_LOADED_PASSAGES", 10)
    other = SampleChannel(busy.workspace, "other")
    other.chat(20)
    busy.find("loaded")
    busy.workspace.clock.advance(minutes=1)
    other.find("loaded")
    busy.workspace.release_idle()
    assert (bool(busy.channel.index), bool(other.channel.index)) == (False, True)


def test_a_search_beside_writes_and_erasures_never_misses_a_kept_message(busy):
    kept = busy.say("Ada", "The spare key is with Noor")
    busy.embed()

    def churn():
        for number in range(40):
            said = busy.say("Bo", f"passing remark {number}")
            busy.embed()
            busy.workspace.erase([LedgerEntry(Mark.MESSAGE, busy.channel.id, said.id, said.time)])

    with ThreadPoolExecutor(1) as pool:
        churning, firsts = pool.submit(churn), set()
        while not churning.done() or not firsts:
            firsts.add(busy.memory.search("spare key", 1)[0].message)
        churning.result()
    assert firsts == {kept.id}
