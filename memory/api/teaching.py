"""What a team teaches one channel: pins, offers of pins, corrections and instructions."""

from collections.abc import Sequence

from memory.channel import Channel
from memory.erasure.applying import after_ledger
from memory.records import Author, Message, Source
from memory.store.derived import answers, facts, instructions, offers
from memory.store.derived.facts import Fact
from memory.store.derived.offers import OFFER_LIFE, Offer
from memory.store.workspace.registry import ChannelRecord
from memory.teaching import corrections, pins
from memory.teaching.pins import Draft, Pinned, statements_in
from memory.workspace import Workspace

__all__ = ["OFFER_LIFE", "Draft", "Offer", "Pinned", "Teaching", "TooManyOffers", "statements_in"]


class TooManyOffers(Exception):
    """A member has made as many offers within the hour as they may."""


class Teaching:
    def __init__(self, workspace: Workspace, record: ChannelRecord) -> None:
        self._workspace = workspace
        self._record = record

    @property
    def _current(self) -> Channel:
        return self._workspace.channel(self._record)

    # Facts

    def pin(self, admin: Author, draft: Draft) -> list[Pinned]:
        return pins.pin(self._current, admin, draft)

    def pin_missing(self, admin: Author, statements: Sequence[str]) -> list[Pinned]:
        return pins.pin_missing(self._current, admin, statements)

    def facts_with(self, words: str, limit: int | None = None, offset: int = 0) -> tuple[list[Fact], int]:
        """Some of the current facts that hold every word, pinned first, and how many there are in all."""
        db = self._current.db
        numbers = facts.current_with(db, words)
        shown = numbers[offset:][:limit]
        found = {fact.number: fact for fact in facts.fetch(db, shown)}
        return [found[number] for number in shown if number in found], len(numbers)

    # Corrections

    def note_answer(self, question: str, cited: Sequence[Source]) -> None:
        answers.note_citations(self._current.db, question, cited)

    def correction(self, remark: Message, words: str) -> Draft | None:
        return corrections.draft(self._current, remark, words)

    # Offers

    def offer(self, author: Author, draft: Draft, per_hour: int | None) -> Offer | None:
        """Keep an offer, if it may be kept. Raises `TooManyOffers`."""
        with after_ledger(channel := self._current):
            if per_hour and offers.made_lately(channel.db, author.id, channel.clock()) >= per_hour:
                raise TooManyOffers
            return pins.offer(channel, author, draft)

    def offers(self) -> dict[str, Offer]:
        """The open ones by their ids, oldest first."""
        return offers.still_open(self._current.db, self._workspace.clock())

    def draft_of(self, offer: Offer) -> Draft:
        return pins.draft_of(self._current, offer)

    def replaced_by(self, draft: Draft) -> list[Fact]:
        """The fact that it corrects, and the current pins of its names."""
        names = set(filter(None, map(facts.topic_named_in, statements_in(draft.text))))
        pins = (fact for fact in facts.all_pinned(self._current.db) if fact.current)
        named = (fact for fact in pins if facts.topic_named_in(fact.statement) in names)
        return list({fact.number: fact for fact in (draft.corrects, *named) if fact}.values())

    def mark_sent(self, offer: Offer) -> bool:
        """Note that an offer goes to the admins. True only the first time."""
        return offers.mark_sent(self._current.db, offer.id)

    def accept(self, offer: Offer, admin: Author) -> list[Pinned]:
        """Pin an offer, unless it has been settled or erased meanwhile."""
        with after_ledger(channel := self._current):
            draft = pins.close(channel, offer.id)
            return pins.pin(channel, admin, draft) if draft else []

    def discard(self, offer: Offer) -> bool:
        return bool(pins.close(self._current, offer.id))

    # Instructions

    def instructions(self) -> str:
        given = instructions.get(self._current.db)
        return given.text if given else ""

    def instruct(self, text: str) -> None:
        pins.instruct(self._current, text)
