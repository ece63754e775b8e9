"""A member's "that's wrong, it's…", which offers to replace what the answer rested on."""

from asyncio import to_thread
from dataclasses import replace
from functools import partial

from bot.answering.recent_answers import AnswerRecord
from bot.call import Choice, CommandCall, CommandRefused, CommandResult
from bot.features.teaching import offers
from bot.features.teaching.pin_text import MAX_PIN_CHARS, fits
from bot.features.teaching.telling import name_of
from memory.api import ChannelMemory, ChannelRecord, Memory
from memory.teaching import Draft, worded


async def correct(call: CommandCall) -> CommandResult | None:
    """None if there is no answer to correct."""
    if not call.post:
        return None
    here, words = await call.here(), call.words.text.removesuffix(".").removesuffix("。")
    turns = (
        call.services.asking.recent.turns(call.caller.id, here.record) if call.channel.kind == "dm" else []
    )
    if turns and (elsewhere := await _in_its_channel(call, turns[-1], words)):
        return elsewhere
    if draft := await to_thread(here.teaching.correction, call.post.message, words):
        return await offers.make(call, draft)
    if turns:  # the answer rested on no channel that takes pins
        remark = await offers.kept_message(call, call.post.message.id)
        return await offers.make(call, replace(worded(words, turns[-1].question, []), sources=(remark,)))
    return None


async def _in_its_channel(call: CommandCall, answer: AnswerRecord, words: str) -> CommandResult | None:
    """Show what would go to the channel that the answer cited. Nothing leaves the DM before a press."""
    memory, say = call.services.memory, call.say
    readable = list(await call.services.reach.readable(call.caller))
    if not (found := await to_thread(_draft_for, memory, readable, answer, words)):
        return None
    channel, draft = found
    if not fits(draft.text):
        raise CommandRefused("remember.usage", limit=MAX_PIN_CHARS)
    decides = await call.is_admin_in(channel.record.info)
    lead = say("offer.ask_there" if decides else "offer.send_there", channel=name_of(channel.record))
    choices = (
        Choice(say("button.pin" if decides else "button.send"), partial(_send, call, channel, draft)),
        Choice(say("button.discard"), partial(_drop, call)),
    )
    shown = await offers.described(channel, draft, say, lead)
    return replace(shown, choices=choices, channels=(channel.record.info.name,))


def _draft_for(
    memory: Memory, readable: list[ChannelRecord], answer: AnswerRecord, words: str
) -> tuple[ChannelMemory, Draft] | None:
    """For the channel of the fact that is wrong, or else of the first line that the answer cited."""
    channels = {record.number: memory.channel(record) for record in readable if record.listening}
    lines = [
        (channels[number], list(seen.passages), source.id)
        for source, cited in zip(answer.sources, answer.cited, strict=True)
        for number, seen in cited.items()
        if number in channels
    ]
    if not lines:
        return None
    facts = [fact for one, shown, message in lines for fact in one.teaching.facts_behind(shown, message)]
    draft = worded(words, answer.question, facts)
    return channels[draft.corrects.channel] if draft.corrects else lines[0][0], draft


async def _send(call: CommandCall, channel: ChannelMemory, draft: Draft) -> CommandResult:
    if channel.record.number not in {one.number for one in await call.services.reach.readable(call.caller)}:
        raise CommandRefused("no_access")
    if call.post:
        await offers.kept_message(call, call.post.message.id)  # it may have been erased meanwhile
    limited = not await call.is_admin_in(channel.record.info)
    return await offers.carry_on(call, channel, await offers.keep(call, channel, draft, limited=limited))


async def _drop(call: CommandCall) -> CommandResult:
    return CommandResult(call.say("offer.discarded"))
