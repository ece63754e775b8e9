"""Holding what a model found against the messages: whose words they are, and which days they mean."""

import re
from datetime import date, datetime, timedelta

from memory.channel import Channel
from memory.language.periods import Period, periods_in
from memory.language.terms import CJK
from memory.records import Author, Message, Role
from memory.store.derived import facts
from memory.store.talk import people

DAY = timedelta(days=1)

# The rest of a clause that ends in a question mark. A dash, a "so" or a space in Chinese ends one too.
_CLAUSE_END = rf"[.,;!\n。，；！]| (?:[-–—]|so|but|and) |(?<=[{CJK}]) "
_ASKED = re.compile(rf"(?:(?!{_CLAUSE_END}).)*(?:？|\?(?!\w))")


def stated(channel: Channel, message: Message, words: str, *, may_ask: bool = False) -> range | None:
    """Where a member states the words: not within a longer number or a question, nor dismissed."""
    quote = facts.quote_in(message.text, words)
    if not _is_a_members_own(message) or not quote or channel.marks.dismisses(message.id, quote):
        return None
    whole = r"(?<!\d)" * words[0].isdigit() + re.escape(words) + r"(?!\d)" * words[-1].isdigit()
    places = re.finditer(whole, message.text)
    return quote if any(may_ask or not _ASKED.match(message.text, at.end() - 1) for at in places) else None


def could_accept(reply: Message, proposal: Message) -> bool:
    """Whether it is another member's later message, and more than a question back."""
    return (
        _is_a_members_own(reply)
        and reply.author.id != proposal.author.id
        and reply.time >= proposal.time
        and not _ASKED.fullmatch(reply.text.strip())
    )


def person_asked(channel: Channel, request: Message, name: str, speakers: list[Author]) -> Author | None:
    """The other person whom a request names, or who speaks in its talk.

    Their id is empty if they have not written in the channel, or share their name.
    """
    name = name.lstrip("@")
    present = list({one.id: one for one in speakers if one.name.casefold() == name.casefold()}.values())
    named = name and name.casefold() in request.text.casefold()
    if name.casefold() == "lore" or not (present or named) or any(one.role is Role.BOT for one in present):
        return None
    ids = [one.id for one in present] or people.called(channel.db, name)
    others = [one for one in ids if one != request.author.id]
    return Author(others[0] if len(others) == 1 else "", name) if others or not ids else None


def days_meant(channel: Channel, message: Message, words: str, *, ahead: bool) -> tuple[date, date] | None:
    """The first and last day of the period that words in a message name, on its author's calendar."""
    period = _period(words, channel.zones.local(message.author, message.time), ahead=ahead)
    return (period.start.date(), (period.end - timedelta(seconds=1)).date()) if period else None


def _is_a_members_own(message: Message) -> bool:
    return message.author.role is Role.MEMBER and not message.forwards


def _period(value: str, said: datetime, *, ahead: bool) -> Period | None:
    periods = periods_in(value, said, ahead=ahead)
    if len(periods) != 1:  # of two, as in "Monday, not Friday", either might be meant
        return None
    # "Moved to Monday", said on a Monday, does not mean today.
    [period], step = periods, DAY if ahead else -DAY
    week_off = Period(period.start + 7 * step, period.start + 7 * step + DAY)
    return week_off if periods_in(value, said + step, ahead=ahead) == [week_off] else period
