"""What a team teaches one channel: pins, offers of pins, corrections and instructions."""

from memory.channel_view import ChannelView, on_channel, on_file
from memory.erasure.applying import after_ledger
from memory.records import Author
from memory.store.derived import facts, instructions, offers
from memory.store.derived.facts import Fact
from memory.store.derived.offers import OFFER_LIFE, Offer
from memory.teaching import corrections, pins
from memory.teaching.corrections import without_mention, worded
from memory.teaching.pins import Draft, Pinned, statements_in

__all__ = [
    "OFFER_LIFE",
    "Draft",
    "Offer",
    "Pinned",
    "Teaching",
    "TooManyOffers",
    "statements_in",
    "without_mention",
    "worded",
]


class TooManyOffers(Exception):
    """A member has made as many offers within the hour as they may."""


class Teaching(ChannelView):
    pin = on_channel(pins.pin)
    pin_missing = on_channel(pins.pin_missing)
    correction = on_channel(corrections.draft)
    facts_behind = on_file(facts.behind)
    disputes = on_file(facts.disputes)
    draft_of = on_channel(pins.draft_of)
    discard = on_channel(pins.close)
    mark_sent = on_file(offers.mark_sent)
    add_card = on_file(offers.add_card)
    instruct = on_channel(pins.instruct)

    def facts_with(self, words: str, limit: int | None = None, offset: int = 0) -> tuple[list[Fact], int]:
        """Some of the current facts that hold every word, pinned first, and how many there are in all."""
        db = self._channel.db
        numbers = facts.current_with(db, words)
        shown = numbers[offset:][:limit]
        found = {fact.number: fact for fact in facts.fetch(db, shown)}
        return [found[number] for number in shown if number in found], len(numbers)

    def offer(self, author: Author, draft: Draft, per_hour: int | None) -> Offer | None:
        """Keep an offer, if it may be kept. Raises `TooManyOffers`."""
        with after_ledger(channel := self._channel):
            if per_hour and offers.made_lately(channel.db, author.id, channel.clock()) >= per_hour:
                raise TooManyOffers
            return pins.offer(channel, author, draft)

    def offers(self) -> dict[str, Offer]:
        """The open ones by their ids, oldest first."""
        return offers.still_open(self._channel.db, self.clock())

    def replaced_by(self, draft: Draft) -> list[Fact]:
        """The fact that it corrects, and the current pins of its names."""
        names = set(filter(None, map(facts.topic_named_in, statements_in(draft.text))))
        current = (fact for fact in facts.all_pinned(self._channel.db) if fact.current)
        named = (fact for fact in current if facts.topic_named_in(fact.statement) in names)
        return list({fact.number: fact for fact in (draft.corrects, *named) if fact}.values())

    def accept(self, offer: Offer, admin: Author) -> list[Pinned]:
        """Pin an offer, unless it has been settled or erased meanwhile."""
        with after_ledger(channel := self._channel):
            draft = pins.close(channel, offer.id)
            return pins.pin(channel, admin, draft) if draft else []

    def instructions(self) -> str:
        given = instructions.get(self._channel.db)
        return given.text if given else ""
