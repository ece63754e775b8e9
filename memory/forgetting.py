"""Working out what a request to forget would erase, so that it can be shown before it is done."""

from collections.abc import Container
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import takewhile

from memory import facts, ledger, messages, people, terms
from memory.channel import Channel
from memory.database import LISTED, moment
from memory.facts import Fact
from memory.records import Erasure, Mark, Message

SAMPLES = 5
# Longer than any episode. In a busy channel, episodes that overlap could put off expiry without end.
MAX_REPRIEVE = timedelta(days=2)


@dataclass(frozen=True)
class Plan:
    erasures: list[Erasure] = field(default_factory=list)
    messages: int = 0
    samples: list[Message] = field(default_factory=list)
    facts: list[Fact] = field(default_factory=list)
    revived: list[Fact] = field(default_factory=list)  # current again once their replacements are gone


def words(channel: Channel, text: str) -> Plan:
    """Matches literally in messages, files and facts, whatever the case, spacing or style of quote."""
    holds = "instr(as_typed({}), ?1)".format
    in_files = f"SELECT message FROM files WHERE {holds('text')} OR {holds('name')}"
    said = f"SELECT seq FROM messages WHERE {holds('text')}"
    # A note that has the words where its messages do not would only be written again.
    in_notes = (
        f"SELECT message FROM passages WHERE episode IS NOT NULL AND {holds('text')} "
        f"AND episode NOT IN (SELECT episode FROM inputs WHERE message IN ({said}))"
    )
    needle, clause = terms.as_typed(text), f"m.seq IN ({said} UNION {in_files} UNION {in_notes})"
    named = facts.select(channel.db, f"{holds('f.statement')} OR {holds('f.subject')}", needle)
    return _plan(channel, clause, [needle], named)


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
    return _plan(channel, clause, [person], whole=Erasure(Mark.AUTHOR, channel.id, person, channel.clock()))


def everything(channel: Channel) -> Plan:
    pinned = facts.select(channel.db, "f.pin IS NOT NULL")
    return _plan(channel, "1", [], pinned, whole=Erasure(Mark.ALL, channel.id, "", channel.clock()))


def expired(channel: Channel, age: timedelta) -> list[Erasure]:
    """An episode expires whole, once its last message is old enough."""
    due = channel.clock() - age
    before, straddling = due.timestamp(), "SELECT min(first) FROM episodes WHERE first < ?1 AND last >= ?1"
    while start := channel.db.value(f"{straddling} AND first >= ?2", before, due - MAX_REPRIEVE):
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
    times = dict(map(tuple, db.rows(f"SELECT id, time FROM messages m WHERE {clause}", *parameters)))
    samples = messages.select(
        db, f"{clause} AND a.role != 'lore' ORDER BY m.time DESC LIMIT {SAMPLES}", *parameters
    )
    sourced = {f.number: f for f in facts.select(db, f"f.message IS NOT NULL AND {clause}", *parameters)}
    doomed = {fact.number: fact for fact in named} | sourced
    # Another clock may have stamped a message later than now.
    singly = [message for message, time in times.items() if not whole or time > whole.time.timestamp()]
    erasures = [whole] if whole else []
    erasures += [Erasure(Mark.MESSAGE, channel.id, message, now) for message in singly]
    erasures += [_entry_for(channel, fact) for fact in named if fact.number not in sourced]
    revived = [heir for fact in doomed.values() if fact.current and (heir := _heir(channel, fact, doomed))]
    replies = db.value(f"SELECT count(*) FROM messages m WHERE {clause} AND {people.BY_LORE}", *parameters)
    return Plan(erasures, len(times) - replies, samples, list(doomed.values()), revived)


def _entry_for(channel: Channel, fact: Fact) -> Erasure:
    if fact.pin:
        return Erasure(Mark.PIN, channel.id, fact.pin, channel.clock())
    source, text = channel.db.rows("SELECT id, text FROM messages WHERE id = ?", fact.message)[0]
    quote = facts.quote_in(text, fact.value) or range(len(text))
    return ledger.dismissal(channel.id, source, quote, channel.clock())


def _heir(channel: Channel, fact: Fact, doomed: Container[int]) -> Fact | None:
    """The latest value that is left, as it was first said."""
    rows = channel.db.rows(
        "SELECT number, sense FROM facts WHERE topic = (SELECT topic FROM facts WHERE number = ?) "
        "ORDER BY time DESC, message DESC, number DESC",
        fact.number,
    )
    left = [row for row in rows if row["number"] not in doomed]
    latest = list(takewhile(lambda row: row["sense"] == left[0]["sense"], left))
    return facts.get(channel.db, latest[-1]["number"]) if latest else None
