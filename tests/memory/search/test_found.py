"""What a search says about its hits, and exact phrases."""

import pytest

from memory.ingest import gate
from memory.search import hybrid
from memory.search.query import Query
from tests.support.channels import person


def found(room, text="", limit=10, **narrowing):
    room.embed()
    return hybrid.listed(room.channels, Query(text, **narrowing), limit)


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


def test_a_phrase_is_found_behind_any_number_of_newer_lines_with_its_words(room):
    said = room.say("Ada", "we call it blue heron")
    gate.admit(room.channel, [room.message("Bo", "heron blue") for _ in range(1100)])
    result = hybrid.listed(room.channels, Query("", phrase="blue heron"), 10)
    assert ([hit.message for hit in result.passages], result.matches) == ([said.id], 1)


def test_the_digits_of_a_version_must_follow_one_another(room):
    said = room.say("Ada", "We run 6.6 now")
    room.say("Bo", "6 of us run 6 laps")
    assert [hit.message for hit in found(room, "6.6").exact] == [said.id]


def test_words_are_found_whenever_they_came(room):
    for number in range(1, 30):
        room.say("Ada", f"kiln {number}")
        assert hybrid.listed(room.channels, Query("kilns"), 1).matches == number


def test_more_stems_than_are_read_at_once_are_all_found(room, monkeypatch):
    monkeypatch.setattr("memory.store.talk.keywords.STEMS_AT_ONCE", 2)
    words = ["apple", "部署", "café", "zebra", "42", "кошка", "mango"]
    for word in words:
        room.say("Ada", word)
    assert [hybrid.listed(room.channels, Query(word), 1).matches for word in words] == [1] * len(words)


def test_what_only_fills_the_list_is_marked_as_padding(room):
    room.chat(60)
    said = room.say("Ada", "Shellfish makes me seriously ill")
    result = found(room, "seafood allergy", limit=50)
    assert (result.matches, result.passages[0].message) == (0, said.id)
    assert result.passages[0] not in result.weak
    assert sum(hit in result.weak for hit in result.passages) > 35


def test_all_is_padding_when_nothing_comes_near(room):
    room.chat(60)
    result = found(room, "Byzantine tax law")
    assert result.passages
    assert all(hit in result.weak for hit in result.passages)
