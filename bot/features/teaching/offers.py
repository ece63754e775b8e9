"""An offered pin: its card, and what its buttons do. Only an admin's press changes a fact."""

from asyncio import to_thread
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from adapters.platform import Card, PlatformError
from bot.answering.buttons import lasting
from bot.call import CommandCall, CommandRefused, CommandResult, Press
from bot.features.teaching.pin_text import MAX_PIN_CHARS, fits, outcome
from bot.features.teaching.telling import MAX_NAME_CHARS, admins_who_read, name_of, reads, tell, tell_askers
from bot.notices import Notices, excerpt
from memory.api import ChannelMemory
from memory.records import Message, Source
from memory.teaching import OFFER_LIFE, Draft, Offer, Pinned, TooManyOffers, statements_in

OFFERS_PER_HOUR = 10  # by one member in one channel; each can send every admin a DM


async def make(call: CommandCall, draft: Draft) -> CommandResult:
    await call.here(listening=True)
    channel = await call.readable_here()  # the card shows its sources, and what it would replace
    decides = call.channel.kind == "dm" or await call.is_admin_in(call.channel)
    offer = await keep(call, channel, draft, limited=not decides)
    lead = "offer.ask_dm" if call.channel.kind == "dm" else "offer.ask" if decides else "offer.ask_member"
    return await _card(channel, offer, call.say, call.say(lead))


async def keep(call: CommandCall, channel: ChannelMemory, draft: Draft, *, limited: bool) -> Offer:
    if not fits(draft.text):
        raise CommandRefused("remember.usage", limit=MAX_PIN_CHARS)
    try:
        offer = await to_thread(
            channel.teaching.offer, call.caller, draft, OFFERS_PER_HOUR if limited else None
        )
    except TooManyOffers:
        raise CommandRefused("offer.too_many", limit=OFFERS_PER_HOUR) from None
    if not offer:
        raise await _not_kept(call)
    return offer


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
    return await carry_on(press, *await _pressed(press))


async def carry_on(press: Press | CommandCall, channel: ChannelMemory, offer: Offer) -> CommandResult:
    """Pin an offer, or send it to those who may. A pinned correction closes the gap that its answer left."""
    if not await _may_decide(press, channel, offer):
        return await _send_to_admins(press, channel, offer)
    if not (pinned := await to_thread(channel.teaching.accept, offer, press.caller)):
        raise CommandRefused("offer.gone")
    await _tell_author(press, channel, offer, "accepted", lambda say: outcome(pinned, say))
    await _settle_cards(press, channel, offer, "pinned")
    await _close_gap(press, channel, offer, pinned)
    return CommandResult(outcome(pinned, press.say), settles=True)


async def _close_gap(
    press: Press | CommandCall, channel: ChannelMemory, offer: Offer, pinned: Sequence[Pinned]
) -> None:
    """The gap may be in another channel, whose askers hear of the pin only if they may read this one."""
    services, number = press.services, offer.answered_in or channel.record.number
    for asked_in in map(
        services.memory.channel, await to_thread(services.memory.channels.with_numbers, [number])
    ):
        if offer.answer and (gap := await to_thread(asked_in.feedback.close, offer.answer)):
            barred = [one.id for one in gap.askers if not await reads(services, one.id, channel.record)]
            await tell_askers(
                services, asked_in, gap, pinned, but=[press.caller.id, offer.author.id, *barred]
            )


async def discard(press: Press) -> CommandResult:
    channel, offer = await _pressed(press)
    if press.caller.id != offer.author.id and not await _may_decide(press, channel, offer):
        raise CommandRefused("offer.not_yours")
    if not await to_thread(channel.teaching.discard, offer.id):
        raise CommandRefused("offer.gone")
    await _tell_author(press, channel, offer, "declined", lambda _: f"> {excerpt(offer.text)}")
    await _settle_cards(press, channel, offer, "discarded")
    return CommandResult(press.say("offer.discarded"), settles=True)


async def _not_kept(call: CommandCall) -> CommandRefused:
    opted_out = await to_thread(call.services.memory.opted_out, call.caller.id)
    return CommandRefused("offer.opted_out" if opted_out else "remember.not_kept")


async def _pressed(press: Press) -> tuple[ChannelMemory, Offer]:
    channel = await press.channel()
    if not (offer := (await to_thread(channel.teaching.offers)).get(press.argument)):
        raise CommandRefused("offer.gone")
    if press.public_card:
        await to_thread(channel.teaching.add_card, offer.id, press.public_card, "")
        offer = replace(offer, cards=offer.cards | {press.public_card: ""})
    return channel, offer


async def _may_decide(press: Press | CommandCall, channel: ChannelMemory, offer: Offer) -> bool:
    """A DM is its owner's alone: no admin may see what is offered there."""
    if channel.record.info.kind != "dm":
        return await press.is_admin_in(channel.record.info)
    if press.caller.id != offer.author.id:
        raise CommandRefused("offer.not_yours")
    return True


async def described(channel: ChannelMemory, draft: Draft, say: Notices, lead: str) -> CommandResult:
    """All the words that would be pinned, where they are from, and what they would replace."""
    lines, zone = (
        [lead, *(f"> {excerpt(one, len(one))}" for one in statements_in(draft.text))],
        channel.clock().tzinfo,
    )
    sources = tuple(Source(m.author.name, m.time.astimezone(zone), m.id, m.url) for m in draft.sources)
    lines[-1] += "".join(f" [{place + 1}]" for place in range(len(sources)))
    for wrong in await to_thread(channel.teaching.replaced_by, draft):
        lines += ["", say("offer.replaces", number=wrong.number, text=excerpt(wrong.statement))]
    return CommandResult("\n".join(lines), sources)


async def _card(channel: ChannelMemory, offer: Offer, say: Notices, lead: str) -> CommandResult:
    shown = await described(channel, await to_thread(channel.teaching.draft_of, offer), say, lead)
    buttons = (lasting(say(f"button.{name}"), name, channel.record, offer.id) for name in ("pin", "discard"))
    return replace(shown, buttons=tuple(buttons))


async def _send_to_admins(press: Press | CommandCall, channel: ChannelMemory, offer: Offer) -> CommandResult:
    if not await to_thread(channel.teaching.mark_sent, offer.id):
        return CommandResult(press.say("offer.sent_before"))
    services, record, told = press.services, channel.record, False
    for admin in await admins_who_read(services, record):
        say = await services.languages.of(admin)
        lead = say(
            "offer.for_admin", name=excerpt(offer.author.name, MAX_NAME_CHARS), channel=name_of(record)
        )
        shown = await _card(channel, offer, say, lead)
        if card := await tell(services, admin, record, Card(shown.text, shown.sources, shown.buttons)):
            await to_thread(channel.teaching.add_card, offer.id, card, admin)
            told = True
    return CommandResult(press.say("offer.sent" if told else "offer.no_admin", days=OFFER_LIFE.days))


async def _settle_cards(
    press: Press | CommandCall, channel: ChannelMemory, offer: Offer, verdict: str
) -> None:
    """Put the verdict in the place of every card of the offer. It quotes only what they showed already."""
    services, author = press.services, excerpt(offer.author.name, MAX_NAME_CHARS)
    for card, reader in offer.cards.items():
        say = await services.languages.of(reader) if reader else services.languages.public
        lead = say(f"offer.settled.{verdict}", name=author, channel=name_of(channel.record))
        with suppress(PlatformError):  # a press then finds the offer closed
            await services.platform.revise(card, f"{lead}\n> {excerpt(offer.text)}")


async def _tell_author(
    press: Press | CommandCall,
    channel: ChannelMemory,
    offer: Offer,
    verdict: str,
    detail: Callable[[Notices], str],
) -> None:
    """One who has left the channel since hears the verdict alone."""
    services, author = press.services, offer.author.id
    if press.caller.id == author:
        return
    say = await services.languages.of(author)
    lines = [say(f"offer.{verdict}")]
    if await reads(services, author, channel.record):
        lines += [say("offer.place", channel=name_of(channel.record)), detail(say)]
    await tell(services, author, channel.record, Card("\n".join(lines)))
