"""From the facts that a model found in an episode to the ones that are kept, and how they relate."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import combinations

import numpy as np

from memory.channel import Channel
from memory.errors import LoreError
from memory.index import embedding_queue
from memory.language.periods import Period, periods_in
from memory.language.quoting import quoted
from memory.language.terms import CJK
from memory.notes.model import FoundFact, NoteModel, Verdicts, ask
from memory.records import Message, Role
from memory.store import facts, messages, topics, vectors
from memory.store.facts import Candidate, Fact
from memory.store.passages import Passage

MAX_FACTS = 30  # from one episode
MAX_CHARS = 400  # of a statement or a value: anything longer is a passage, not a fact
SIMILAR = 5  # known facts shown for each new one
FRESH_VECTORS = 128
DAY = timedelta(days=1)

# The rest of a clause that ends in a question mark. A dash, a "so" or a space in Chinese ends one too.
_CLAUSE_END = rf"[.,;!\n。，；！]| (?:[-–—]|so|but|and) |(?<=[{CJK}]) "
_ASKED = re.compile(rf"(?:(?!{_CLAUSE_END}).)*(?:？|\?(?!\w))")


@dataclass(frozen=True)
class FactLink:
    """Two facts that repeat each other (`same`) or else compete."""

    one: Fact | Candidate
    other: Fact | Candidate
    same: bool


def grounded(channel: Channel, found: Iterable[FoundFact], lines: Mapping[int, Passage]) -> list[Candidate]:
    """The facts whose values a member's own words state."""
    candidates = [
        _candidate(fact, message.id, message.time.astimezone(channel.clock().tzinfo))
        for fact in found
        if fact.line in lines
        and fact.statement
        and max(len(fact.value), len(fact.statement), len(fact.subject)) <= MAX_CHARS
        and (message := messages.get(channel.db, lines[fact.line].message))
        and _states(channel, message, fact.value)
    ]
    return list(dict.fromkeys(candidates))[:MAX_FACTS]


def relate(channel: Channel, model: NoteModel, candidates: list[Candidate]) -> list[FactLink]:
    """Ask the model which facts repeat or replace others.

    It returns only ids, so nothing of the known facts that it sees is stored.
    """
    known = {f"K{fact.number}": fact for fact in _similar(channel, candidates)}
    new = {f"N{place}": candidate for place, candidate in enumerate(candidates, 1)}
    named: dict[str, Fact | Candidate] = {**new, **known}
    if len(named) < 2:
        return []
    lines = f"# Known\n{_listed(known)}# New\n{_listed(new)}"
    judged = [
        _link(new[verdict.fact], named[verdict.other], same=verdict.relation == "same")
        for verdict in ask(model, "compare", lines, Verdicts).verdicts
        if verdict.relation != "new" and verdict.fact in new and verdict.other in named
    ]
    return [*judged, *_word_for_word(named.values())]


def store(channel: Channel, episode: int, candidates: list[Candidate], links: list[FactLink]) -> None:
    db = channel.db
    numbers: dict[Fact | Candidate, int] = {
        link.other: link.other.number for link in links if isinstance(link.other, Fact)
    }
    for candidate in candidates:
        # It may have been edited or dismissed while the model compared.
        message = messages.get(db, candidate.message)
        if (
            message
            and _states(channel, message, candidate.value)
            and (quote := facts.quote_in(message.text, candidate.value))
        ):
            numbers[candidate] = facts.write_extracted(db, episode, candidate, quote)
    for link in links:
        if link.one in numbers and link.other in numbers:
            topics.link(db, numbers[link.one], numbers[link.other], same=link.same)


def _states(channel: Channel, message: Message, value: str) -> bool:
    """Whether a member states the value: not within a longer number or a question, nor dismissed."""
    if message.author.role is not Role.MEMBER or message.forwards:
        return False
    quote = facts.quote_in(message.text, value)
    if not quote or channel.marks.dismisses(message.id, quote):
        return False
    whole = r"(?<!\d)" * value[0].isdigit() + re.escape(value) + r"(?!\d)" * value[-1].isdigit()
    return any(not _ASKED.match(message.text, at.end() - 1) for at in re.finditer(whole, message.text))


def _candidate(found: FoundFact, message: str, said: datetime) -> Candidate:
    period = None if found.when == "none" else _period(found.value, said, ahead=found.when == "future")
    days = (period.start.date(), (period.end - timedelta(seconds=1)).date()) if period else ()
    resolved = " to ".join(dict.fromkeys(map(str, days))) or None
    return Candidate(message, found.subject, found.value, resolved, found.statement, found.standing)


def _period(value: str, said: datetime, *, ahead: bool) -> Period | None:
    periods = periods_in(value, said, ahead=ahead)
    if len(periods) != 1:  # of two, as in "Monday, not Friday", either might be meant
        return None
    # "Moved to Monday", said on a Monday, does not mean today.
    [period], step = periods, DAY if ahead else -DAY
    week_off = Period(period.start + 7 * step, period.start + 7 * step + DAY)
    return week_off if periods_in(value, said + step, ahead=ahead) == [week_off] else period


def _link(one: Fact | Candidate, other: Fact | Candidate, *, same: bool) -> FactLink:
    """Link two facts, as competing if their dates differ: "Friday", said a week later, is another day."""
    moved = one.resolved and other.resolved and one.resolved != other.resolved
    return FactLink(one, other, same and not moved)


def _word_for_word(listed: Iterable[Fact | Candidate]) -> Iterator[FactLink]:
    """Repetitions that need no model to be recognised."""
    for one, other in combinations(listed, 2):
        if (one.statement, one.value, one.resolved) == (other.statement, other.value, other.resolved):
            yield FactLink(one, other, same=True)


def _similar(channel: Channel, candidates: list[Candidate]) -> list[Fact]:
    """Extracted facts with the same subject or a near vector. Pinned ones are no model's business."""
    if not candidates:
        return []
    numbers = facts.numbers_about(channel.db, [one.subject for one in candidates], SIMILAR * len(candidates))
    with suppress(LoreError):  # subjects serve alone while the embedding model is missing
        numbers += _nearest(channel, [candidate.statement for candidate in candidates])
    return facts.fetch(channel.db, numbers)


def _nearest(channel: Channel, statements: list[str]) -> list[int]:
    if embedding_queue.made_by_another(channel.db, channel.embedder):
        return []
    embedding_queue.embed_pending(channel.db, channel.embedder, FRESH_VECTORS)
    if not (known := vectors.of_extracted_facts(channel.db)):
        return []
    numbers, matrix = known
    scores = channel.embedder.embed_passages(statements) @ matrix.T
    return [numbers[place] for place in np.argsort(-scores)[:, :SIMILAR].flat]


def _listed(named: Mapping[str, Fact | Candidate]) -> str:
    return "".join(
        f"{name}: {quoted(fact.statement)}{f' ({fact.resolved})' if fact.resolved else ''}\n"
        for name, fact in named.items()
    )
