"""What a search says about its hits, and exact phrases."""

import pytest

from memory.search import hybrid as search
from memory.search.matching import Query
from tests.support.channels import person


def found(room, text="", limit=10, **narrowing):
    room.embed()
    return search.search(room.channel, Query(text, **narrowing), limit)


@pytest.mark.parametrize(
    ("phrase", "holds", "lacks"),
    [
        ("Blue Heron", "we call it blue\nHERON now", "a heron, and a blue one"),
        ("running late", "I am running late", "the runs late at night"),
        ("to be", "it is to be done", "be nice to them"),
        ('a" OR "b', 'type a" or "b there', "a or b"),
        ("新的版本", "周五部署新的版本", "版本是新的"),
        ("🎉", "shipped 🎉", "shipped"),
    ],
)
def test_only_what_holds_a_phrase_is_found(room, phrase, holds, lacks):
    said = room.say("Ada", holds)
    room.say("Bo", lacks)
    result = found(room, phrase=phrase)
    assert ([hit.message for hit in result.passages], result.matches) == ([said.id], 1)
    assert not result.weak


def test_matches_counts_all_that_hold_every_term_and_are_allowed(room):
    for number in range(7):
        room.say("Ada" if number < 2 else "Bo", f"The kiln cracked pot {number}")
    room.say("Ada", "The kiln is hot")
    assert found(room, "cracked kiln", limit=3).matches == 7
    assert found(room, "cracked kiln", only_by=(person("Ada").id,)).matches == 2
    assert found(room, only_by=(person("Ada").id,)).matches == 3
    assert found(room, "kiln zebra").matches == 0
    assert found(room, "?").matches == 0


@pytest.mark.parametrize("per_token", [False, True])
def test_hits_come_in_the_order_of_their_worth(room, per_token):
    room.chat(30)
    room.say("Ada", "The spare key is with Noor, " + "who keeps it safe " * 20)
    room.embed()
    result = search.search(room.channel, Query("spare key"), 20, per_token=per_token)
    worths = [result.worth[hit.id] for hit in result.passages]
    assert worths == sorted(worths, reverse=True)
    assert worths[0] > worths[-1]


def test_what_only_fills_the_list_is_marked_as_padding(room):
    room.chat(60)
    said = room.say("Ada", "Shellfish makes me seriously ill")
    result = found(room, "seafood allergy", limit=50)
    assert (result.matches, result.passages[0].message) == (0, said.id)
    assert result.passages[0].id not in result.weak
    assert sum(hit.id in result.weak for hit in result.passages) > 35


def test_all_is_padding_when_nothing_comes_near(room):
    room.chat(60)
    result = found(room, "Byzantine tax law")
    assert result.passages
    assert all(hit.id in result.weak for hit in result.passages)
