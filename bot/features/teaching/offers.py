"""An offered pin: its card, and what its buttons do. Only an admin's press changes a fact."""

import logging
from asyncio import to_thread
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from adapters.platform import Card, PlatformError, owns
from bot.alerts import qualified
from bot.answering.buttons import lasting
from bot.answering.reach import AccessUnknown
from bot.call import CommandCall, CommandRefused, CommandResult, Press
from bot.features.teaching.pin_text import MAX_PIN_CHARS, fits, outcome
from bot.notices import Notices, excerpt
from memory.api import ChannelMemory
from memory.records import Author, Message, Source
from memory.teaching import OFFER_LIFE, Draft, Offer, TooManyOffers, statements_in

log = logging.getLogger(__name__)

OFFERS_PER_HOUR = 10  # by one member in one channel; each can send every admin a DM
MAX_NAME_CHARS = 80


async def make(call: CommandCall, draft: Draft) -> CommandResult:
    if not fits(draft.text):
        raise CommandRefused("remember.usage", limit=MAX_PIN_CHARS)
    await call.here(listening=True)
    channel = await call.readable_here()  # the card shows its sources, and what it would replace
    decides = call.channel.kind == "dm" or await call.is_admin_in(call.channel)
    try:
        offer = await to_thread(
            channel.teaching.offer, call.caller, draft, None if decides else OFFERS_PER_HOUR
        )
    except TooManyOffers:
        raise CommandRefused("offer.too_many", limit=OFFERS_PER_HOUR) from None
    if not offer:
        raise await _not_kept(call)
    lead = "offer.ask_dm" if call.channel.kind == "dm" else "offer.ask" if decides else "offer.ask_member"
    return await _card(channel, offer, call.say, call.say(lead))


async def kept_message(call: CommandCall, message: str) -> Message:
    """A message as it is stored, which is all that the gate has let through of it."""
    if not (found := await to_thread((await call.here()).message, message)):
        raise await _not_kept(call)
    return found


async def oldest_waiting(call: CommandCall) -> CommandResult | None:
    """For an admin whom no DM has reached."""
    if not await to_thread(call.services.memory.channels.get, call.channel.id):
        return None
    channel = await call.readable_here()
    if not (waiting := [one for one in (await to_thread(channel.teaching.offers)).values() if one.sent]):
        return None
    lead = call.say("offer.waiting", count=len(waiting), name=excerpt(waiting[0].author.name, MAX_NAME_CHARS))
    return replace(await _card(channel, waiting[0], call.say, lead), private=True)


async def agree(press: Press) -> CommandResult:
    channel, offer = await _pressed(press)
    if not await _may_decide(press, channel, offer):
        return await _send_to_admins(press, channel, offer)
    if not (pinned := await to_thread(channel.teaching.accept, offer, press.caller)):
        raise CommandRefused("offer.gone")
    await _tell_author(press, channel, offer, "accepted", lambda say: outcome(pinned, say))
    return CommandResult(outcome(pinned, press.say), settles=True)


async def discard(press: Press) -> CommandResult:
    channel, offer = await _pressed(press)
    if press.caller.id != offer.author.id and not await _may_decide(press, channel, offer):
        raise CommandRefused("offer.not_yours")
    if not await to_thread(channel.teaching.discard, offer.id):
        raise CommandRefused("offer.gone")
    await _tell_author(press, channel, offer, "declined", lambda _: f"> {excerpt(offer.text)}")
    return CommandResult(press.say("offer.discarded"), settles=True)


async def _not_kept(call: CommandCall) -> CommandRefused:
    opted_out = await to_thread(call.services.memory.opted_out, call.caller.id)
    return CommandRefused("offer.opted_out" if opted_out else "remember.not_kept")


async def _pressed(press: Press) -> tuple[ChannelMemory, Offer]:
    channel = await press.channel()
    if not (offer := (await to_thread(channel.teaching.offers)).get(press.argument)):
        raise CommandRefused("offer.gone")
    return channel, offer


async def _may_decide(press: Press, channel: ChannelMemory, offer: Offer) -> bool:
    """A DM is its owner's alone: no admin may see what is offered there."""
    if channel.record.info.kind != "dm":
        return await press.is_admin_in(channel.record.info)
    if press.caller.id != offer.author.id:
        raise CommandRefused("offer.not_yours")
    return True


async def _card(channel: ChannelMemory, offer: Offer, say: Notices, lead: str) -> CommandResult:
    """All the words that would be pinned, where they are from, and what they would replace."""
    draft, zone = await to_thread(channel.teaching.draft_of, offer), channel.clock().tzinfo
    lines = [lead, *(f"> {excerpt(one, len(one))}" for one in statements_in(draft.text))]
    sources = tuple(Source(m.author.name, m.time.astimezone(zone), m.id, m.url) for m in draft.sources)
    lines[-1] += "".join(f" [{place + 1}]" for place in range(len(sources)))
    for wrong in await to_thread(channel.teaching.replaced_by, draft):
        lines += ["", say("offer.replaces", number=wrong.number, text=excerpt(wrong.statement))]
    buttons = (lasting(say(f"button.{name}"), name, channel.record, offer.id) for name in ("pin", "discard"))
    return CommandResult("\n".join(lines), sources, buttons=tuple(buttons))


async def _send_to_admins(press: Press, channel: ChannelMemory, offer: Offer) -> CommandResult:
    if not await to_thread(channel.teaching.mark_sent, offer.id):
        return CommandResult(press.say("offer.sent_before"))
    told = False
    for admin in await _admins_who_read(press, channel):
        say = await press.services.languages.of(admin)
        lead = say("offer.for_admin", name=excerpt(offer.author.name, MAX_NAME_CHARS), channel=_name(channel))
        shown = await _card(channel, offer, say, lead)
        told |= await _whisper(press, admin, Card(shown.text, shown.sources, shown.buttons))
    return CommandResult(press.say("offer.sent" if told else "offer.no_admin", days=OFFER_LIFE.days))


async def _admins_who_read(press: Press, channel: ChannelMemory) -> list[str]:
    services, record = press.services, channel.record
    known = [one for one in map(qualified, services.settings.lore_admins) if owns(services.platform, one)]
    with suppress(PlatformError):
        known += await services.platform.admins()
    found = []
    for one in dict.fromkeys(known):
        theirs = replace(press, caller=Author(one, ""))
        with suppress(PlatformError, AccessUnknown):
            if await services.reach.may_read(theirs.caller, record, there=False) and await theirs.is_admin_in(
                record.info
            ):
                found.append(one)
    return found


async def _tell_author(
    press: Press, channel: ChannelMemory, offer: Offer, verdict: str, detail: Callable[[Notices], str]
) -> None:
    """One who has left the channel since hears the verdict alone."""
    if press.caller.id == offer.author.id:
        return
    say = await press.services.languages.of(offer.author.id)
    lines = [say(f"offer.{verdict}")]
    with suppress(AccessUnknown):
        if await press.services.reach.may_read(offer.author, channel.record, there=False):
            lines += [say("offer.place", channel=_name(channel)), detail(say)]
    await _whisper(press, offer.author.id, Card("\n".join(lines)))


async def _whisper(press: Press, person: str, card: Card) -> bool:
    try:
        await press.services.platform.whisper(person, card)
    except PlatformError as error:
        log.warning("Lore could not tell %s of an offer: %s", person, error)
        return False
    return True


def _name(channel: ChannelMemory) -> str:
    return excerpt(channel.record.info.name, MAX_NAME_CHARS)
