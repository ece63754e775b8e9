"""Working out what a request to forget would erase, so that it can be shown before it is done."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta

from memory import facts, messages
from memory.channel import Channel
from memory.database import LISTED, moment
from memory.facts import Fact
from memory.records import Erasure, Mark, Message

SAMPLES = 5


@dataclass(frozen=True)
class Plan:
    erasures: list[Erasure] = field(default_factory=list)
    messages: int = 0
    samples: list[Message] = field(default_factory=list)
    facts: list[Fact] = field(default_factory=list)
    revived: list[Fact] = field(default_factory=list)  # current again once their replacements are gone


def words(channel: Channel, text: str) -> Plan:
    """Matches literally, whatever the case, in messages, files and facts."""
    holds = "instr(casefold({}), ?1)".format
    in_files = f"SELECT message FROM files WHERE {holds('text')} OR {holds('name')}"
    said = f"SELECT seq FROM messages WHERE {holds('text')}"
    # A note that has the words where its messages do not would only be written again.
    in_notes = (
        f"SELECT message FROM passages WHERE episode IS NOT NULL AND {holds('text')} "
        f"AND episode NOT IN (SELECT episode FROM inputs WHERE message IN ({said}))"
    )
    needle, clause = text.casefold(), f"m.seq IN ({said} UNION {in_files} UNION {in_notes})"
    return _plan(channel, clause, [needle], facts.select(channel.db, holds("f.statement"), needle))


def message(channel: Channel, ids: list[str]) -> Plan:
    return _plan(channel, f"m.id {LISTED}", [ids])


def missing(channel: Channel) -> Plan:
    """What a sync hid because too much had vanished at once."""
    return _plan(channel, "m.hidden", [])


def fact(channel: Channel, number: int, *, with_sources: bool) -> Plan:
    found = facts.with_repetitions(channel.db, number)
    sources = [fact.message for fact in found if fact.message and with_sources]
    return _plan(channel, f"m.id {LISTED}", [sources], found)


def author(channel: Channel, person: str) -> Plan:
    clause = "(m.author = ?1 OR ?1 IN (SELECT value FROM json_each(m.forwards)))"
    return _plan(channel, clause, [person], whole=Erasure(Mark.AUTHOR, channel.id, person, _latest(channel)))


def everything(channel: Channel) -> Plan:
    pinned = facts.select(channel.db, "f.pin IS NOT NULL")
    return _plan(channel, "1", [], pinned, whole=Erasure(Mark.ALL, channel.id, "", _latest(channel)))


def expired(channel: Channel, age: timedelta) -> list[Erasure]:
    """An episode expires whole, once its last message is old enough."""
    before = (channel.clock() - age).timestamp()
    while start := channel.db.value(
        "SELECT min(first) FROM episodes WHERE first < ?1 AND last >= ?1", before
    ):
        before = start
    anything = channel.db.value("SELECT 1 FROM messages WHERE time < ?", before)
    return [Erasure(Mark.EXPIRY, channel.id, "", moment(before))] if anything else []


def _plan(
    channel: Channel,
    clause: str,
    parameters: list[object],
    named: list[Fact] | None = None,
    whole: Erasure | None = None,
) -> Plan:
    """`clause` picks the messages. `whole` is one entry that covers them all, and their like to come."""
    db, now, named = channel.db, channel.clock(), named or []
    ids = db.column(f"SELECT id FROM messages m WHERE {clause}", *parameters)
    samples = messages.select(
        db, f"{clause} AND a.role != 'lore' ORDER BY m.time DESC LIMIT {SAMPLES}", *parameters
    )
    sourced = facts.select(db, f"f.message IS NOT NULL AND {clause}", *parameters)
    doomed = {fact.number: fact for fact in (*named, *sourced)}
    erasures = [whole] if whole else [Erasure(Mark.MESSAGE, channel.id, message, now) for message in ids]
    erasures += [_entry_for(channel, fact) for fact in named if fact not in sourced]
    revived = [
        heir for fact in doomed.values() if fact.current and (heir := _heir(channel, fact, set(doomed)))
    ]
    return Plan(erasures, len(ids), samples, list(doomed.values()), revived)


def _entry_for(channel: Channel, fact: Fact) -> Erasure:
    if fact.pin:
        return Erasure(Mark.PIN, channel.id, fact.pin, channel.clock())
    start = channel.db.value("SELECT instr(text, ?) - 1 FROM messages WHERE id = ?", fact.value, fact.message)
    start = max(start, 0)
    return Erasure(
        Mark.DISMISSAL, channel.id, f"{fact.message}:{start}:{start + len(fact.value)}", channel.clock()
    )


def _heir(channel: Channel, fact: Fact, doomed: set[int]) -> Fact | None:
    topic = "f.topic = (SELECT topic FROM facts WHERE number = ?) ORDER BY f.time DESC, f.number DESC"
    return next(
        (kin for kin in facts.select(channel.db, topic, fact.number) if kin.number not in doomed), None
    )


def _latest(channel: Channel) -> datetime:
    """Now, or later if a platform's clock runs ahead of this one."""
    newest = channel.db.value("SELECT max(time) FROM messages")
    return max(channel.clock(), moment(newest or 0))
