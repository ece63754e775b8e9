"""The buttons under an automatic answer: "Solved" and "Ask a person"."""

from asyncio import to_thread

from bot.answering.reach import AccessUnknown
from bot.call import CommandRefused, CommandResult, Press
from bot.notices import excerpt
from memory.api import ChannelMemory, Question
from memory.records import Message

NAMED = 3
NAME_CHARS = 60


async def solved(press: Press) -> CommandResult:
    channel, _ = await _asked(press)
    await to_thread(channel.auto.mark_solved, int(press.argument))
    return CommandResult(press.say("auto.thanks"), private=True)


async def ask_a_person(press: Press) -> CommandResult:
    (channel, message), say, asking = await _asked(press), press.say, press.services.asking
    await to_thread(channel.auto.open_gap, int(press.argument))
    if answer := asking.recent.in_thread(channel.record, message.id):
        answer.awaits_follow_up = False  # what the asker writes next is meant for people
    question = Question(message.text, message.author, message.id)
    try:
        scope = await press.services.reach.posted_scope(channel.record)
    except AccessUnknown:
        scope = channel.scope
    names = [excerpt(name, NAME_CHARS) for name in (await to_thread(scope.helpers, question))[:NAMED]]
    who = say("auto.helpers", names=", ".join(names)) if names else say("auto.no_helpers")
    return CommandResult(f"{who}\n{say('auto.gap')}", private=True)


async def _asked(press: Press) -> tuple[ChannelMemory, Message]:
    """The button's channel and question, if the caller may speak for its asker."""
    channel = await press.channel()
    if not (message := await to_thread(channel.auto.question, int(press.argument))):
        raise CommandRefused("button.expired")
    if message.author.id != press.caller.id and not await press.is_admin_in(channel.record.info):
        raise CommandRefused("auto.not_yours")
    return channel, message
