"""A member's "that's wrong, it's…", which offers to replace what the answer rested on."""

from asyncio import to_thread
from dataclasses import replace
from functools import partial

from bot.answering.recent_answers import AnswerRecord
from bot.call import Choice, CommandCall, CommandRefused, CommandResult
from bot.features.teaching import offers
from bot.features.teaching.pin_text import MAX_PIN_CHARS, fits
from bot.features.teaching.telling import name_of
from memory.api import ChannelMemory, ChannelRecord, Memory, Question
from memory.records import Author, Message
from memory.teaching import Draft, worded


async def correct(call: CommandCall) -> CommandResult | None:
    """None if there is no answer to correct."""
    if not call.post:
        return None
    here, words = await call.here(), call.words.text.removesuffix(".").removesuffix("。")
    across = _answer_from_elsewhere(call, here.record, call.post.message)
    if across and not await to_thread(_still_asked, across, here):
        across = None
    draft = await to_thread(here.teaching.correction, call.post.message, words)
    if across and (there := await _in_its_channel(call, across, words, draft.answer if draft else None)):
        return there
    if draft:
        return await offers.make(call, draft)
    if across and call.channel.kind == "dm":  # it rested on no channel that takes pins
        remark = await offers.kept_message(call, call.post.message.id)
        return await offers.make(call, replace(worded(words, [across.question], []), sources=(remark,)))
    return None


def _answer_from_elsewhere(call: CommandCall, here: ChannelRecord, remark: Message) -> AnswerRecord | None:
    """The answer that a remark is about, if that drew on other channels and so is in no store."""
    recent = call.services.asking.recent
    if here.info.kind == "dm":
        return next(reversed(recent.turns(call.caller.id, here)), None)
    latest = recent.in_thread(here, remark.thread) if remark.thread else recent.last(call.caller.id, here)
    for turn in recent.posted_turns(
        Question("", call.caller, remark.id, remark.thread, remark.reply_to), here
    ):
        meant = remark.reply_to == turn.posted_as if remark.reply_to else latest and latest.key == turn.key
        if meant and not any(here.number in cited for cited in turn.cited):
            return turn
    return None


def _still_asked(answer: AnswerRecord, here: ChannelMemory) -> bool:
    """Whether nothing that it saw here is erased, such as its question, which a pin may repeat."""
    number = here.record.number
    return here.scope.is_intact({number: answer.seen[number]} if number in answer.seen else {})


async def _in_its_channel(
    call: CommandCall, answer: AnswerRecord, words: str, number: int | None
) -> CommandResult | None:
    """Show what would go to the channel that the answer cited. Nothing goes there before a press.

    `number` is that under which the answer was counted, where it was asked.
    """
    memory, say = call.services.memory, call.say
    readable = list(await call.services.reach.readable(call.caller))
    if not (found := await to_thread(_draft_for, memory, readable, answer, words, call.caller)):
        return None
    channel, draft = found[0], replace(found[1], answer=number, answered_in=answer.place)
    if not fits(draft.text):
        raise CommandRefused("remember.usage", limit=MAX_PIN_CHARS)
    decides = await call.is_admin_in(channel.record.info)
    lead = say("offer.ask_there" if decides else "offer.send_there", channel=name_of(channel.record))
    choices = (
        Choice(say("button.pin" if decides else "button.send"), partial(_send, call, channel, draft)),
        Choice(say("button.discard"), partial(_drop, call)),
    )
    shown = await offers.described(channel, draft, say, lead)
    return replace(shown, choices=choices, private=True, channels=(channel.record.info.name,))


def _draft_for(
    memory: Memory, readable: list[ChannelRecord], answer: AnswerRecord, words: str, author: Author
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
    draft = worded(words, [answer.question], facts)
    if author.id != answer.asker and draft.text != worded(words, [], [*filter(None, [draft.corrects])]).text:
        return None  # it repeats the question, which only its asker may take to another channel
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
