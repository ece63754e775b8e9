"""`lore facts`, `lore remember --file`, and teaching at the terminal."""

import json
from pathlib import Path

from memory.teaching import Draft
from tests.support.channels import person
from tests.support.cli import refusal

HERE = ("--channel", "general")


def listed(cli, *words):
    return json.loads(cli("facts", *HERE, "--json", *words).out)["facts"]


def texts(cli, *words):
    return sorted(fact["text"] for fact in listed(cli, *words))


def load(cli, name, text):
    Path(name).write_text(text, "utf-8")
    return cli("remember", *HERE, "--file", name)


def test_search_finds_only_current_facts_with_every_word(cli, room):
    for text in ("Guest Wi-Fi = heron", "Guest Wi-Fi = egret", "Guest parking is free", "门禁密码 = 1234"):
        room.pin(text)
    assert texts(cli, "wifi") == texts(cli, "EGRET", "guests") == ["Guest Wi-Fi = egret"]
    assert (texts(cli, "密码"), texts(cli, "heron"), texts(cli, '"(*'), len(texts(cli))) == (
        ["门禁密码 = 1234"],
        [],
        [],
        3,
    )
    assert cli("facts", *HERE, "wifi").out == "#2 Guest Wi-Fi = egret (pinned; before: heron)\n"


def test_pin_of_a_message_keeps_its_link_through_an_export(cli, room, configure):
    said = room.say("Mei", "We ship on Fridays", url="https://chat.example/1")
    room.memory.teaching.pin(person("Root"), Draft(said.text, (said,)))
    Path("all.jsonl").write_text(cli("export").out)
    configure(LORE_DATA_DIR="elsewhere")
    cli("import", "all.jsonl")
    (fact,) = listed(cli)
    assert fact == {"number": 1, "text": said.text, "pinned": True, "time": fact["time"], "url": said.url}
    cli("forget", *HERE, "--message", said.id, "--yes")
    cli("import", "all.jsonl")
    assert listed(cli) == []


def test_loading_a_file_again_pins_only_what_changed(cli, room):
    question = "Whom do I ask when the coffee machine on the third floor is broken again?"
    table = f"Question;Answer\nwifi;heron\n{question};Ola\n"
    assert "2 facts pinned" in load(cli, "faq.csv", table).out
    before = listed(cli)
    assert (load(cli, "faq.csv", table).out, listed(cli)) == ("0 facts pinned, 2 already known.\n", before)
    load(cli, "faq.csv", table.replace("Ola", "Tom"))
    assert texts(cli) == [f"{question} = Tom", "wifi = heron"]


def test_list_that_gives_a_name_two_values_loads_the_same_each_time(cli, room):
    for _ in range(2):
        load(cli, "facts.txt", "door = 1\ndoor = 2\n")
    assert [(fact["number"], fact["text"]) for fact in listed(cli)] == [(1, "door = 2")]


def test_file_with_an_overlong_fact_pins_nothing(cli, room):
    assert "over 1,500 characters" in refusal(load(cli, "facts.txt", f"door = 1\n{'long ' * 400}\n"))
    assert listed(cli) == []


def test_chat_offers_pins_and_corrections(cli, claude, room):
    claude.answer = lambda request: f"On the first [{request.line_of('(pinned by')}]."
    lines = [
        "remember that we launch on 1 February",
        "y",
        "launch day?",
        "That's wrong, it's 2 February",
        "1",
    ]
    assert "1) Pin it  2) Discard" in cli("chat", *HERE, typed="\n".join([*lines, ""])).out
    assert texts(cli) == ["launch day? — 2 February"]


def test_names_with_an_equals_sign_stay_apart(cli, room, tmp_path):
    (tmp_path / "faq.csv").write_text("Question,Answer\nIs 1=1?,yes\nIs 1=2?,no\n")
    cli("remember", "--channel", "general", "--file", "faq.csv")
    assert len(json.loads(cli("facts", "--channel", "general", "--json").out)["facts"]) == 2
