"""Linking an episode's stored findings to the rest: facts to their like, commitments to their fulfilment.

This comes after storing, so of two episodes in flight the later one always meets the other. The model
returns only ids, so nothing that it sees of other episodes is kept, and no erasure spreads through here.
"""

import threading
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import combinations
from typing import NamedTuple

import numpy as np

from memory.channel import Channel
from memory.erasure import applying
from memory.errors import LoreError
from memory.index import embedding_queue
from memory.language.quoting import quoted
from memory.language.terms import query_terms
from memory.notes.model import Fulfilments, NoteModel, Verdicts, ask
from memory.store.derived import commitments, facts, summary, topics
from memory.store.derived.commitments import Commitment
from memory.store.derived.facts import Fact
from memory.store.talk import vectors
from memory.store.talk.passages import Passage
from memory.store.workspace.agenda import Job

SIMILAR = 5  # known facts shown for each new one
FRESH_VECTORS = 128
# Only these are compared by meaning, so that the work does not grow with the channel.
LAST_STORED, TERMS, PER_TERM = 500, 12, 15
NEAR_PINS = 3  # shown for each new fact by its words, and as many by its meaning
NEAR_IN_TIME = 40  # commitments before a report, or reports after a commitment

_embedding = threading.Lock()  # or else episodes in flight would all embed the same passages


class _Link(NamedTuple):
    one: Fact
    other: Fact
    same: bool  # or else they compete


def link_facts(channel: Channel, model: NoteModel, episode: int) -> None:
    """Ask the model which of the episode's facts repeat or replace others, and which contradict a pin."""
    _link_extracted(channel, model, episode)
    _check_pins(channel, model, episode)


def _link_extracted(channel: Channel, model: NoteModel, episode: int) -> None:
    known, new = _named(channel, _similar(channel, facts.of_episode(channel.db, episode)), episode)
    if not new or len(new | known) < 2:
        return
    judged = _judged(model, "compare", known, new)
    with applying.after_ledger(channel):
        for one, other, same in (*judged, *_word_for_word((new | known).values())):
            topics.link(channel.db, one.number, other.number, same=same)


def _check_pins(channel: Channel, model: NoteModel, episode: int) -> None:
    """A call of its own, since a fact may both replace another and contradict a pin. No pin is changed."""
    pins, new = _named(channel, _pins_near(channel, facts.of_episode(channel.db, episode)), episode)
    if not (pins and new):
        return
    judged = [link for link in _judged(model, "pins", pins, new) if link.other.pin]
    with applying.after_ledger(channel):
        for said, pin, same in judged:
            facts.record_check(channel.db, pin.number, said.number, agrees=same)
        if not all(link.same for link in judged):
            channel.agenda.add(channel.number, [Job.STALE_PINS])


def _named(channel: Channel, known: list[int], episode: int) -> tuple[dict[str, Fact], dict[str, Fact]]:
    """The known facts and the episode's, by the ids that the model sees, less any that were just erased."""
    applying.apply_ledger(channel)
    return (
        {f"K{fact.number}": fact for fact in facts.fetch(channel.db, known)},
        {f"N{place}": fact for place, fact in enumerate(facts.of_episode(channel.db, episode), 1)},
    )


def _judged(model: NoteModel, purpose: str, known: dict[str, Fact], new: dict[str, Fact]) -> list[_Link]:
    named, lines = new | known, f"# Known\n{_listed_facts(known)}# New\n{_listed_facts(new)}"
    return [
        _link(new[verdict.fact], named[verdict.other], same=verdict.relation == "same")
        for verdict in ask(model, purpose, lines, Verdicts).verdicts
        if verdict.relation != "new" and verdict.fact in new and verdict.other in named
    ]


def link_commitments(channel: Channel, model: NoteModel, episode: int) -> None:
    """Ask the model which open commitments are reported as done. A backlog brings the report first."""
    applying.apply_ledger(channel)
    waiting, reports = _commitments_and_reports(channel, episode)
    if not waiting or not reports:
        return
    notes = {name: one.note for name, one in waiting.items()}
    lines = f"# Open commitments\n{_listed_notes(notes)}# Reports\n{_listed_notes(reports)}"
    found = ask(model, "fulfilment", lines, Fulfilments).fulfilments
    with applying.after_ledger(channel):
        for pair in found:
            one, report = waiting.get(pair.commitment), reports.get(pair.report)
            follows = one and report and one.note.order[:2] < report.order[:2]
            if one and report and follows and commitments.fulfil(channel.db, one.number, report.id):
                summary.mark_outdated(channel.db)


def _commitments_and_reports(
    channel: Channel, episode: int
) -> tuple[dict[str, Commitment], dict[str, Passage]]:
    db = channel.db
    made, reported = commitments.open_in(db, episode), commitments.reports_in(db, episode)
    earlier = reported and commitments.open_before(db, max(one.time for one in reported), NEAR_IN_TIME)
    later = made and commitments.reports_after(db, min(one.note.time for one in made), NEAR_IN_TIME)
    return (
        {f"C{one.number}": one for one in (*made, *earlier)},
        {f"R{one.id}": one for one in (*reported, *later)},
    )


def _link(one: Fact, other: Fact, *, same: bool) -> _Link:
    """Link two facts, as competing if their dates differ: "Friday", said a week later, is another day."""
    moved = one.resolved and other.resolved and one.resolved != other.resolved
    return _Link(one, other, same and not moved)


def _word_for_word(listed: Iterable[Fact]) -> Iterator[_Link]:
    """Repetitions that need no model to be recognised."""
    for one, other in combinations(listed, 2):
        if (one.statement, one.value, one.resolved) == (other.statement, other.value, other.resolved):
            yield _Link(one, other, same=True)


def _similar(channel: Channel, new: list[Fact]) -> list[int]:
    """Other extracted facts with the same subject or a near vector."""
    own = [fact.number for fact in new]
    numbers = [n for fact in new for n in facts.numbers_about(channel.db, fact.subject, own, SIMILAR)]
    with suppress(LoreError):  # subjects serve alone while the embedding model is missing
        numbers += _nearest(channel, new)
    return numbers


def _nearest(channel: Channel, new: list[Fact]) -> list[int]:
    db = channel.db
    words = {term for fact in new for term in query_terms(f"{fact.subject} {fact.statement}")[:TERMS]}
    likely = {number for term in words for number in facts.numbers_with_term(db, term, PER_TERM)}
    likely = likely.union(facts.last_numbers(db, LAST_STORED)) - {fact.number for fact in new}
    return _by_meaning(channel, new, list(likely), SIMILAR, pinned=False)


def _pins_near(channel: Channel, new: list[Fact]) -> list[int]:
    """The current pins from before the facts that are most like them, in words or in meaning."""
    if not new:
        return []
    said = max(fact.time for fact in new)
    pins = [pin for pin in facts.all_pinned(channel.db) if pin.current and pin.time < said]
    held, numbers = {pin.number: set(query_terms(pin.statement)) for pin in reversed(pins)}, []
    for fact in new:
        words = query_terms(f"{fact.subject} {fact.statement}")
        shared = Counter({number: len(terms.intersection(words)) for number, terms in held.items()})
        numbers += [number for number, _ in shared.most_common(NEAR_PINS)]
    with suppress(LoreError):
        numbers += (
            _by_meaning(channel, new, list(held), NEAR_PINS, pinned=True) if len(held) > NEAR_PINS else []
        )
    return numbers


def _by_meaning(channel: Channel, new: list[Fact], among: list[int], each: int, *, pinned: bool) -> list[int]:
    db, embedder = channel.db, channel.embedder
    if not new or embedding_queue.made_by_another(db, embedder):
        return []
    with _embedding:
        embedding_queue.embed_pending(db, embedder, FRESH_VECTORS)
    if not (known := vectors.of_facts(db, among, pinned=pinned)):
        return []
    numbers, matrix = known
    scores = embedder.embed_passages([fact.statement for fact in new]) @ matrix.T
    return [numbers[place] for place in np.argsort(-scores)[:, :each].flat]


def _listed_facts(named: Mapping[str, Fact]) -> str:
    return "".join(
        f"{name}: {quoted(fact.statement)}{f' ({fact.resolved})' if fact.resolved else ''}\n"
        for name, fact in named.items()
    )


def _listed_notes(named: Mapping[str, Passage]) -> str:
    in_order = sorted(named.items(), key=lambda pair: pair[1].order)
    return "".join(f"{name}: ({note.time.date()}) {quoted(note.text)}\n" for name, note in in_order)
