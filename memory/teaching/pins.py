"""How pins, offers and instructions come in: after the ledger, and masked, as messages do."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from memory import forgetting
from memory.channel import Channel
from memory.erasure import applying, cascade
from memory.ingest import gate
from memory.language.cleaning import safe, storable
from memory.records import Author, LedgerEntry, Mark, Message, PinSource
from memory.store import provenance
from memory.store.derived import facts, instructions, offers
from memory.store.derived.facts import Fact
from memory.store.derived.instructions import Instructions
from memory.store.derived.offers import Offer
from memory.store.marks import NEVER
from memory.store.provenance import Seen
from memory.store.talk import messages
from memory.store.workspace.agenda import AT_ONCE


@dataclass(frozen=True)
class Draft:
    """Words to be pinned."""

    text: str
    sources: tuple[Message, ...] = ()  # whose words they are, as those stood when they were read
    corrects: Fact | None = None
    offer: Offer | None = None  # that it came as
    answer: int | None = None  # the number of the answer that it corrects
    answered_in: int | None = None  # the number of that answer's channel, if it is another


@dataclass(frozen=True)
class Pinned:
    fact: Fact
    replaced: Fact | None


def statements_in(text: str) -> list[str]:
    """Several lines of "name = value" are several facts. Any other text is one."""
    lines = [line.strip().removeprefix("- ").removeprefix("• ") for line in text.splitlines() if line.strip()]
    return lines if len(lines) > 1 and all(map(facts.topic_named_in, lines)) else [text.strip()]


def pin(channel: Channel, admin: Author, draft: Draft) -> list[Pinned]:
    """Pin the words. Nothing is pinned if a source has been erased or edited meanwhile."""
    with applying.after_ledger(channel):
        if not _still_stands(channel, draft):
            return []
        sources = tuple(PinSource(one.id, one.author.id, one.url) for one in draft.sources)
        if draft.offer and draft.offer.author.id != admin.id:  # so that it goes with its offerer's opt-out
            sources += (PinSource(draft.offer.id, draft.offer.author.id),)
        made = [gate.pin(channel, admin, one, sources) for one in statements_in(safe(draft.text))]
        pinned = [Pinned(fact, replaced) for fact, replaced in made if fact]
        if pinned and draft.corrects and _withdraw(channel, draft.corrects.number):
            pinned[0] = replace(pinned[0], replaced=draft.corrects)
        return pinned


def pin_missing(channel: Channel, admin: Author, statements: Sequence[str]) -> list[Pinned]:
    """Pin those that are not current pins already, all or none. A name's last value counts."""
    wanted = {facts.topic_named_in(text) or text: text for text in (safe(one).strip() for one in statements)}
    with applying.after_ledger(channel):
        known = {fact.statement for fact in facts.all_pinned(channel.db) if fact.current}
        made = [gate.pin(channel, admin, text) for text in wanted.values() if text not in known]
    return [Pinned(fact, replaced) for fact, replaced in made if fact]


def offer(channel: Channel, author: Author, draft: Draft) -> Offer | None:
    """Keep an offer, unless its author has opted out or what it was made from is gone."""
    db, ids = channel.db, [one.id for one in draft.sources]
    with applying.after_ledger(channel):
        now = gate.now(channel)
        seen = provenance.of_messages(db, ids) | (draft.corrects.seen if draft.corrects else Seen())
        intact = _still_stands(channel, draft) and provenance.is_intact(db, seen)
        if not intact or now <= channel.marks.erased_until(author.id):
            return None
        named = replace(author, name=storable(author.name))
        corrects = draft.corrects.number if draft.corrects else None
        text, answer = safe(draft.text).strip(), (draft.answer, draft.answered_in)
        made = Offer(uuid.uuid4().hex, named, now, text, tuple(ids), corrects, *answer)
        offers.write(db, made, provenance.record(db, seen))
        return made


def draft_of(channel: Channel, offered: Offer) -> Draft:
    sources = filter(None, (messages.get(channel.db, one) for one in offered.sources))
    return Draft(offered.text, tuple(sources), facts.get(channel.db, offered.corrects or 0), offered)


def close(channel: Channel, offer_id: str) -> Draft | None:
    """Take an offer away for good, a backup's copy included. Only one caller gets its words."""
    with applying.after_ledger(channel):
        if not (offered := offers.still_open(channel.db, channel.clock()).get(offer_id)):
            return None
        draft = draft_of(channel, offered)
        applying.carry_out(channel, [LedgerEntry(Mark.PIN, channel.id, offer_id, channel.clock())])
        return draft


def instruct(channel: Channel, text: str) -> None:
    """Replace the channel's instructions. An empty text leaves it with none."""
    with applying.after_ledger(channel):
        _replace_instructions(channel, uuid.uuid4().hex, gate.now(channel), text)


def adopt_instructions(channel: Channel, given: str, time: datetime, text: str) -> bool:
    """Take an export's instructions, with the id `given`, unless they were changed or erased since."""
    with applying.after_ledger(channel):
        changed = instructions.last_change(channel.db) or NEVER
        if channel.marks.has(Mark.PIN, given) or time <= max(changed, channel.marks.time(Mark.ALL)):
            return False
        _replace_instructions(channel, given, time, text)
        return True


def _replace_instructions(channel: Channel, given: str, time: datetime, text: str) -> None:
    instructions.record_change(channel.db, time)
    if instructions.get(channel.db):
        instructions.delete(channel.db)
        cascade.need_purge(channel, AT_ONCE)
    if text:
        derivation = provenance.record(channel.db, Seen())
        instructions.write(channel.db, Instructions(given, derivation, time, safe(text)))


def _withdraw(channel: Channel, number: int) -> bool:
    """Dismiss a corrected fact, unless a pin of its name has replaced it.

    Its earlier values go too, or else the last of them would be current again.
    """
    if not ((wrong := facts.get(channel.db, number)) and wrong.current):
        return False
    plans = [
        forgetting.fact(channel, one, with_sources=False) for one in facts.on_topic_of(channel.db, number)
    ]
    applying.carry_out(channel, dict.fromkeys(entry for one in plans for entry in one.entries))
    return True


def _still_stands(channel: Channel, draft: Draft) -> bool:
    stored = ((messages.get(channel.db, source.id), source) for source in draft.sources)
    return all(now and now.text == safe(source.text) for now, source in stored)
