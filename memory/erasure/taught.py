"""Erasing what a team has taught Lore: offers, pins of messages, and a channel's instructions.

The ledger names an offer or instructions as it does a pin: by an id, under `Mark.PIN`.
"""

from datetime import datetime

from memory.channel import Channel
from memory.erasure import cascade
from memory.language.literal import comparable
from memory.records import Author, LedgerEntry, Mark, PinSource
from memory.store import provenance
from memory.store.derived import facts, instructions, offers, pin_sources
from memory.store.derived.instructions import Instructions
from memory.store.derived.offers import OFFER_LIFE, Offer
from memory.store.talk import messages, people
from memory.store.workspace.agenda import AT_ONCE

_BY_AUTHOR = (Mark.AUTHOR, Mark.OPT_OUT, Mark.OPT_IN)


def apply(channel: Channel, entry: LedgerEntry) -> None:
    """Erase the offers, instructions and pins that an entry covers. Call it after erasing its messages."""
    if entry.mark in (Mark.PIN, Mark.ALL, *_BY_AUTHOR):
        delete_offers(channel, [one.id for one in offers.every(channel.db) if _covers(channel, entry, one)])
        if (given := instructions.get(channel.db)) and _covers(channel, entry, given):
            provenance.erase_made_from(channel.db, derivations=[given.derivation])
            cascade.need_purge(channel, AT_ONCE)
    _erase_pins(channel, entry)


def holding(channel: Channel, words: str) -> dict[str, str]:
    """The texts of the offers and instructions that hold the words, by their ids."""
    kept: list[Offer | Instructions | None] = [*offers.every(channel.db), instructions.get(channel.db)]
    return {one.id: one.text for one in kept if one and comparable(words) in comparable(one.text)}


def source_is_erased(channel: Channel, source: PinSource, pinned: datetime, text: str) -> bool:
    """Whether a pin's source was erased, or edited so that the pinned words are no longer in it."""
    marks = channel.marks
    if marks.has(Mark.MESSAGE, source.message) or pinned <= marks.erased_until(source.author):
        return True
    edited = marks.time(Mark.VERSION, source.message) > pinned and messages.get(channel.db, source.message)
    return bool(edited and text not in edited.text)


def is_private_pin_erased(channel: Channel, author: Author, pinned: datetime) -> bool:
    """Whether it was pinned in a DM by someone since erased. An admin's pin in a channel is the team's."""
    return channel.is_dm and pinned <= channel.marks.erased_until(author.id)


def delete_offers(channel: Channel, ids: list[str]) -> None:
    """Delete offers down to the disk, where no later request to forget could find their words."""
    if ids:
        offers.delete(channel.db, ids)
        cascade.need_purge(channel, AT_ONCE)


def delete_lapsed_offers(channel: Channel) -> datetime | None:
    """Returns when the next one lapses."""
    db, now = channel.db, channel.clock()
    with db.transaction():
        left = offers.still_open(db, now)
        delete_offers(channel, [offer.id for offer in offers.every(db) if offer.id not in left])
        offers.delete_old_times(db, now)
    return min((offer.time + OFFER_LIFE for offer in left.values()), default=None)


def _covers(channel: Channel, entry: LedgerEntry, kept: Offer | Instructions) -> bool:
    if entry.mark in _BY_AUTHOR:
        if isinstance(kept, Offer):
            return kept.time <= channel.marks.erased_until(kept.author.id)
        theirs = channel.is_dm and entry.target in people.names(channel.db)
        return theirs and kept.time <= channel.marks.erased_until(entry.target)
    return kept.time <= entry.time if entry.mark is Mark.ALL else kept.id == entry.target


def _erase_pins(channel: Channel, entry: LedgerEntry) -> None:
    """Erase the pins whose source message was erased. A message that only expired leaves its pin."""
    db = channel.db
    orphans = pin_sources.take_orphans(db)
    suspects = (
        pin_sources.every_pin(db) if entry.mark in _BY_AUTHOR else pin_sources.pins_from(db, entry.target)
    )
    doomed = [
        fact.number
        for fact in facts.fetch(db, suspects)
        for source in pin_sources.of(db, fact.number)
        if source_is_erased(channel, source, fact.time, fact.statement)
    ]
    doomed += [] if entry.mark is Mark.EXPIRY else orphans
    if entry.mark in _BY_AUTHOR:
        doomed += [
            pin.number for pin in facts.all_pinned(db) if is_private_pin_erased(channel, pin.author, pin.time)
        ]
    while doomed:  # a pin takes along the replies that saw it, and one of those may be pinned too
        cascade.erase_facts(channel, doomed)
        doomed = pin_sources.take_orphans(db)
