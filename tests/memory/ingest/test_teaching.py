"""What becomes of offers, pins of messages and instructions when things change around them."""

from dataclasses import replace
from datetime import timedelta

import pytest

from memory.api import STRATEGIES, Budget, Question
from memory.ingest import gate
from memory.language.tokens import Factors
from memory.records import Role
from memory.teaching import Draft
from tests.support.channels import on_disk, person

ROOT = person("Root")


def statements(room):
    return [fact.statement for fact in room.memory.teaching.facts_with("")[0]]


@pytest.fixture
def said(room):
    message = room.say("Mei", "hm, the door is kiwi42", url="https://chat.example/1")
    room.memory.teaching.pin(ROOT, Draft("the door is kiwi42", (message,)))
    return message


def test_pin_stays_through_an_edit_only_while_its_words_do(room, said, clock):
    for text, left in (("the door is kiwi42", ["the door is kiwi42"]), ("the door is secret", [])):
        clock.advance(minutes=1)
        gate.admit(room.channel, [replace(said, text=text, edited=clock())])
        assert statements(room) == left


def test_pin_outlasts_the_retention_but_not_the_erasure_of_its_author(room, said, clock):
    forgetting = room.memory.forgetting
    clock.advance(days=40)
    forgetting.carry_out(forgetting.expired(timedelta(days=30)))
    assert (room.memory.message(said.id), room.memory.fact(1).url) == (None, said.url)
    forgetting.carry_out(forgetting.author(said.author.id))
    assert not on_disk(room.workspace.folder, "kiwi42")


def test_preview_names_the_pin_that_goes_with_a_message(room, said):
    assert [fact.number for fact in room.memory.forgetting.messages([said.id]).facts] == [1]


def test_offer_and_instructions_are_masked(room):
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    offer = room.memory.teaching.offer(person("Mei"), Draft(f"token = {token}"), None)
    room.memory.teaching.instruct(f"Use {token}")
    assert offer.text.startswith("token = ")
    assert not on_disk(room.workspace.folder, token)


def test_corrected_fact_does_not_give_way_to_its_earlier_value(room):
    room.pin("launch = 1 January")
    room.pin("launch = 1 February")
    room.memory.teaching.pin(ROOT, Draft("release = 2 February", corrects=room.memory.fact(2)))
    assert statements(room) == ["release = 2 February"]


def prompt_with(room, tokens):
    return room.memory.prompt(
        Question("what is new?", ROOT), Budget(tokens, STRATEGIES["full"], Factors(1, 1))
    )


def test_instructions_count_inside_the_budget_and_never_crowd_out_the_question(room):
    room.chat(200)
    room.memory.teaching.instruct("请用海盗的口气回答。" * 100)
    for tokens, followed in ((3000, True), (1000, False)):
        prompt = prompt_with(room, tokens).prompt
        assert ("海盗" in prompt.instructions, prompt.tokens <= tokens) == (followed, True)
        assert "what is new?" in prompt.body


def test_reply_goes_with_the_instructions_that_it_followed(room):
    room.memory.teaching.instruct("Mention Project Heron.")
    reply = room.message(person("Lore", Role.LORE), "The bird is on schedule.")
    room.memory.admit_reply(reply, prompt_with(room, 3000))
    assert room.memory.message(reply.id)
    room.memory.forgetting.carry_out(room.memory.forgetting.words("heron"))
    assert not room.memory.message(reply.id)
