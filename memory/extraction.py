"""From the facts that a model found in an episode to the ones that are kept, and how they relate."""

from dataclasses import dataclass
from datetime import timedelta

import numpy as np

from memory import facts, messages, vectors
from memory.channel import Channel
from memory.database import LISTED
from memory.facts import Candidate, Fact
from memory.passages import Passage
from memory.periods import periods_in
from memory.records import Role
from memory.scribe import FoundFact, Scribe, Verdicts, ask
from memory.script import quoted

MAX_FACTS = 30  # from one episode
MAX_CHARS = 400  # of a statement or a value: anything longer is a passage, not a fact
SIMILAR = 5  # known facts shown for each new one
FRESH_VECTORS = 128


@dataclass(frozen=True)
class Kinship:
    """A known fact's number, or the place of an earlier candidate."""

    known: int | None = None
    candidate: int | None = None
    same: bool = False


def grounded(channel: Channel, found: FoundFact, source: Passage) -> Candidate | None:
    """The fact, if a member's own words hold its value and no admin has dismissed it."""
    message, value = messages.get(channel.db, source.message), found.value.strip()
    if not message or message.author.role is not Role.MEMBER or message.forwards:
        return None
    quote = facts.quote_in(message.text, value)
    if not quote or channel.marks.dismisses(message.id, quote):
        return None
    if not found.statement.strip() or max(len(value), len(found.statement), len(found.subject)) > MAX_CHARS:
        return None
    said = message.time.astimezone(channel.clock().tzinfo)
    periods = [] if found.when == "none" else periods_in(value, said, ahead=found.when == "future")
    days = [day.date().isoformat() for p in periods[:1] for day in (p.start, p.end - timedelta(seconds=1))]
    resolved = " to ".join(dict.fromkeys(days)) or None
    return Candidate(
        message.id, found.subject.strip(), value, resolved, found.statement.strip(), found.standing
    )


def relate(channel: Channel, scribe: Scribe, candidates: list[Candidate]) -> list[Kinship]:
    """The model returns only ids, so nothing of the known facts that it sees is stored."""
    known = {f"K{fact.number}": fact for fact in _similar(channel, candidates)}
    new = {f"N{place + 1}": candidate for place, candidate in enumerate(candidates)}
    kinships = dict.fromkeys(new, Kinship())
    if known or len(new) > 1:
        listing = f"# Known\n{_listed(known)}# New\n{_listed(new)}"
        for verdict in ask(scribe, "compare", listing, Verdicts).verdicts:
            if verdict.relation == "new" or verdict.fact not in new:
                continue
            same = verdict.relation == "same"
            if verdict.other in known:
                kinships[verdict.fact] = Kinship(known=known[verdict.other].number, same=same)
            elif verdict.other in new and verdict.other != verdict.fact:
                earlier, later = sorted(int(name[1:]) for name in (verdict.other, verdict.fact))
                if kinships[f"N{later}"] == Kinship():
                    kinships[f"N{later}"] = Kinship(candidate=earlier - 1, same=same)
    return list(kinships.values())


def store(channel: Channel, episode: int, candidates: list[Candidate], kinships: list[Kinship]) -> None:
    numbers: dict[int, int] = {}
    for place, (candidate, kinship) in enumerate(zip(candidates, kinships, strict=True)):
        quote = facts.quote_in(
            channel.db.value("SELECT text FROM messages WHERE id = ?", candidate.message), candidate.value
        )
        if quote and not channel.marks.dismisses(candidate.message, quote):  # it may have been, meanwhile
            kin = kinship.known if kinship.candidate is None else numbers.get(kinship.candidate)
            numbers[place] = facts.write_extracted(channel.db, episode, candidate, kin, same=kinship.same)


def _similar(channel: Channel, candidates: list[Candidate]) -> list[Fact]:
    """Extracted facts with the same subject or a near vector. Pinned ones are no model's business."""
    if not candidates:
        return []
    db = channel.db
    vectors.embed_pending(db, channel.embedder, FRESH_VECTORS)
    numbers = db.column(
        "SELECT number FROM facts WHERE pin IS NULL AND replaced_by IS NULL "
        f"AND casefold(subject) {LISTED} ORDER BY time DESC LIMIT ?",
        *([candidate.subject.casefold() for candidate in candidates], SIMILAR * len(candidates)),
    )
    rows = db.rows(
        "SELECT f.number, v.vector FROM facts f CROSS JOIN passages p ON p.fact = f.number "
        "CROSS JOIN vectors v ON v.passage = p.id WHERE f.pin IS NULL GROUP BY f.sense"
    )
    if rows:
        asked = channel.embedder.embed_passages([candidate.statement for candidate in candidates])
        scores = asked @ vectors.matrix([row["vector"] for row in rows]).T
        numbers += [rows[place]["number"] for place in np.argsort(-scores)[:, :SIMILAR].flat]
    return facts.select(db, f"f.number {LISTED} ORDER BY f.number", numbers)


def _listed(named: dict[str, Fact] | dict[str, Candidate]) -> str:
    return "".join(
        f"{name}: {quoted(fact.statement)}{f' ({fact.resolved})' if fact.resolved else ''}\n"
        for name, fact in named.items()
    )
