"""A hit brings the talk that makes it mean something, and little else."""

from dataclasses import replace

import pytest

from memory.ingest import details, gate
from memory.language.specificity import specificity
from memory.search import hybrid
from memory.search.query import Query
from memory.store.derived import facts
from memory.store.derived.facts import Candidate
from memory.store.talk import passages
from memory.store.talk.passages import Kind


def hits(room, text, limit=10):
    room.embed()
    return hybrid.listed(room.channels, Query(text), limit).passages


def recalled(room, text, tokens=200):
    room.embed()
    return hybrid.recalled(room.channels, Query(text), tokens).passages


def days_of_chatter(room, clock, days, seed=0):
    for day in range(days):
        clock.advance(days=1)
        room.chat(20, seed=seed + day)
    clock.advance(days=1)


def test_a_request_brings_its_volunteer(room, clock):
    days_of_chatter(room, clock, 3)
    asked = room.say("Ada", "The invoice exporter is broken. Who can take this?")
    taken = room.say("Bo", "I can")
    room.say("Cy", "Thanks @Bo!")
    days_of_chatter(room, clock, 3, seed=3)
    found = [hit.message for hit in recalled(room, "Who is repairing the invoice exporter?", 500)]
    assert set(found[:2]) == {asked.id, taken.id}


def test_a_subject_is_followed_to_where_it_is_settled_in_other_words(room, clock):
    days_of_chatter(room, clock, 3)
    room.say("Ada", "Customers are charged twice when they press pay again, I filed 48213")
    days_of_chatter(room, clock, 3, seed=3)
    settled = room.say("Bo", "48213 went out with last night's batch")
    days_of_chatter(room, clock, 1, seed=6)
    other = room.say("Bo", "51177 went out with last night's batch")
    found = [hit.message for hit in hits(room, "What became of the double billing?", 200)]
    assert settled.id in found[:5]
    assert other.id not in found[: found.index(settled.id) + 2]


@pytest.mark.parametrize(
    ("title", "question"), [("Renewing leases", "lease renewal"), ("办公室续租", "续租")]
)
def test_a_threads_title_counts_for_its_messages(room, clock, title, question):
    days_of_chatter(room, clock, 2)
    root = room.say("Ada", "Any news?", title=title)
    reply = room.say("Bo", "They want eight percent more", thread=root.id, title=title)
    days_of_chatter(room, clock, 2, seed=2)
    assert {hit.message for hit in hits(room, question, 2)} == {root.id, reply.id}


def test_a_former_title_finds_nothing(room):
    root = room.say("Ada", "Any news?", title="Project Gannet")
    assert hybrid.listed(room.channels, Query("gannet"), 5).matches == 1
    details.name_thread(room.channel, root.id, "Project Heron")
    assert [hybrid.listed(room.channels, Query(bird), 5).matches for bird in ("gannet", "heron")] == [0, 1]


def noted(room, message, text, *, as_fact):
    """Store a note or a fact on a message, as note-taking does."""
    episode = room.db.value("INSERT INTO episodes (first, last) VALUES (0, 0) RETURNING number")
    if as_fact:
        fact = Candidate(message.id, range(4, 10), "tent", "larger", None, text, False)
        facts.write_extracted(room.db, episode, fact)
    else:
        seq = passages.of_message(room.db, message.id)[0].seq
        passages.add(room.db, Kind.DECISION, text, message=seq, episode=episode)


@pytest.mark.parametrize("as_fact", [False, True])
def test_a_note_leads_to_its_message_and_does_not_stand_beside_it(room, clock, as_fact):
    days_of_chatter(room, clock, 2)
    said = room.say("Ada", "The larger one, then")
    days_of_chatter(room, clock, 2, seed=2)
    noted(room, said, "The wedding will have the larger marquee", as_fact=as_fact)
    room.embed()
    found = hybrid.listed(room.channels, Query("Which marquee for the wedding?"), 20)
    assert (found.passages[0].message, found.passages[0].text) == (said.id, said.text)
    assert not found.facts
    assert not any(hit.is_note for hit in found.passages)


def test_a_note_leads_to_a_message_that_has_new_passages(room):
    said = room.say("Ada", "The larger one, then")
    room.chat(40)
    noted(room, said, "The wedding will have the larger marquee", as_fact=False)
    hits(room, "loaded")
    gate.admit(room.channel, [replace(said, title="Saturday")])
    assert hits(room, "Which marquee for the wedding?")[0].message == said.id


@pytest.mark.parametrize("line", [0, 11, 23])
def test_a_long_paste_gives_its_matching_part_to_a_prompt(room, line, monkeypatch):
    log = [f"worker {number} finished its batch and went idle" for number in range(24)]
    log[line] = "FATAL certificates expired on gateway"
    said = room.say("Ada", "\n".join(log))
    assert recalled(room, "Which certificate expired?")[0].text == said.text  # as the best hit
    monkeypatch.setattr("memory.search.hybrid.WHOLE", 0)
    part = recalled(room, "Which certificate expired?")[0].text
    assert log[line] in part
    assert part.strip("…") in said.text
    assert (part.startswith("…"), part.endswith("…")) == (line > 0, line < 23)
    assert 300 < sum(map(str.isalnum, part)) < 400
    assert hits(room, "Which certificate expired?")[0].text == said.text


def test_an_excerpt_goes_on_after_its_last_term(room, monkeypatch):
    monkeypatch.setattr("memory.search.hybrid.WHOLE", 0)
    aside = "and we talked it over at length " * 11
    room.say(
        "Ada",
        f"The kiln came up {aside}so the repair goes to Noor in March, on the first Friday. {aside * 2}",
    )
    part = recalled(room, "kiln repair")[0].text
    assert "first Friday" in part
    assert part.endswith("…")


def test_a_paste_that_matches_only_in_meaning_stays_whole(room, monkeypatch):
    monkeypatch.setattr("memory.search.hybrid.WHOLE", 0)
    said = room.say("Ada", "My automobile would not start this morning, so I rang the garage. " * 15 + "Sigh")
    assert recalled(room, "car trouble")[0].text == said.text


def test_everyday_words_say_less_than_names_and_numbers():
    assert specificity("up") < specificity("actually") < specificity("gzip") <= specificity("4.2") == 1
