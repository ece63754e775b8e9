"""/lore catchup: what the caller missed."""

from asyncio import to_thread

from bot.chat.mentions import catch_up_since
from bot.commands.call import CommandCall, CommandRefused, CommandResult
from memory.api import Question
from memory.language.periods import periods_meant


async def catch_up(call: CommandCall) -> CommandResult:
    said, channel = call.words.text, await call.here(listening=True)
    named = [period.start for period in periods_meant(said, channel.clock())]
    if said and not named:
        raise CommandRefused("lore.bad_since")
    since = min(named) if named else await to_thread(catch_up_since, channel, call.caller.id, "")
    question = Question(
        f"{call.say('lore.catchup')} {said}", call.caller, dm=call.channel.kind == "dm", since=since
    )
    answer = await call.parts.asking.ask(channel, question, None)
    return CommandResult(answer.text, tuple(answer.sources))
