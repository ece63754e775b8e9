"""/lore catchup: what the caller missed, here or in all their channels."""

from asyncio import to_thread
from dataclasses import replace

from bot.answering.asking import AnswerTarget
from bot.call import CommandCall, CommandRefused, CommandResult
from bot.feature import Command, Feature
from bot.features.ask import shown
from memory.api import Question, Wanted
from memory.language.periods import periods_meant

_ALL = ("all", "全部", "所有")


async def catch_up(call: CommandCall) -> CommandResult:
    first, rest = [*call.words.text.split(maxsplit=1), "", ""][:2]
    everywhere, dm = first.casefold() in _ALL, call.channel.kind == "dm"
    if everywhere and not call.services.reach.wide:
        raise CommandRefused("reach.no_catchup_all")
    said = rest if everywhere else call.words.text
    now = await to_thread(call.services.memory.zones.local, call.caller)
    named = [period.start for period in periods_meant(said, now)]
    if said and not named:
        raise CommandRefused("lore.bad_since")
    text, since = f"{call.say('lore.catchup')} {said}", min(named, default=None)
    question = Question(text, call.caller, dm=dm, since=since, wanted=Wanted.CATCH_UP)
    if everywhere or dm:
        return shown(await call.services.asking.answer(question, await call.private_target()))
    target = AnswerTarget((await call.here(listening=True)).record, call.say)
    return replace(shown(await call.services.asking.answer(question, target)), private=False)


FEATURE = Feature(commands=[Command("catchup", catch_up, takes_words=True)])
