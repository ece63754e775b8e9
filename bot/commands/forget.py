"""/forget: a private preview, and then the erasure."""

import re
from asyncio import to_thread
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from adapters.platform import Words
from bot.commands.call import Choice, CommandCall, CommandResult
from bot.notices import Notices, excerpt
from memory.api import ChannelMemory, Memory, Plan
from memory.errors import StorageError
from memory.records import LedgerEntry, Mark

SHOWN_FACTS = 10
_QUOTED = re.compile(r"[\"“'‘「`](.+)[\"”'’」`]", re.DOTALL)
_FACT_NUMBER = re.compile(r"(?:fact|事实)?\s*#?([0-9]{1,9})", re.IGNORECASE)

Planner = Callable[[], Plan]  # run again at the confirmation, for what was said in between


class Forget:
    def __init__(self, memory: Memory, notices: Notices) -> None:
        self._memory = memory
        self._say = notices

    async def __call__(self, call: CommandCall) -> CommandResult:
        say, text = self._say, call.words.text.strip()
        if text.casefold() in ("me", "我"):
            opt_out = Choice(say("button.confirm"), partial(self._opt_out, call), danger=True)
            return self._offer(f"{say('forget.me')}\n{say('forget.reach')}", opt_out)
        if not text:
            return CommandResult(say("forget.usage"))
        await call.require_admin()
        if not (record := await to_thread(self._memory.channels.get, call.channel.id)):
            return CommandResult(say("forget.nothing"), private=True)
        channel = self._memory.channel(record)
        planners = await to_thread(_planners, channel, call.words)
        plan = await to_thread(list(planners.values())[-1])  # the one that erases most
        if not plan.entries:
            return CommandResult(say("forget.nothing"), private=True)
        choices = [
            Choice(say(f"button.{label}"), partial(self._confirm, call, channel, planner), danger=True)
            for label, planner in planners.items()
        ]
        lead = f"{say('forget.extracted')}\n" if len(planners) > 1 else ""
        return self._offer(lead + preview(channel, plan, say), *choices)

    def _offer(self, text: str, *choices: Choice) -> CommandResult:
        return CommandResult(
            text, choices=(*choices, Choice(self._say("button.cancel"), self._cancel)), private=True
        )

    async def _cancel(self) -> CommandResult:
        return CommandResult(self._say("button.cancelled"), private=True)

    async def _confirm(self, call: CommandCall, channel: ChannelMemory, planner: Planner) -> CommandResult:
        await call.require_admin()
        plan = await to_thread(planner)
        return CommandResult(await to_thread(carry_out, channel, plan, self._say), private=True)

    async def _opt_out(self, call: CommandCall) -> CommandResult:
        memory = self._memory
        await to_thread(memory.erase, [LedgerEntry(Mark.OPT_OUT, None, call.caller.id, memory.clock())])
        for record in await to_thread(memory.channels.all):
            with suppress(StorageError):  # the background work comes back to it
                await to_thread(memory.channel(record).forgetting.purge)
        return CommandResult(self._say("forget.opted_out"), private=True)


def preview(channel: ChannelMemory, plan: Plan, say: Notices) -> str:
    zone = channel.clock().tzinfo
    samples = [
        f"- {excerpt(m.author.name, 60)}, {m.time.astimezone(zone):%Y-%m-%d}: {excerpt(m.text, 120)}"
        for m in plan.samples
    ]
    listed = [
        say(f"forget.{key}", number=fact.number, text=excerpt(fact.statement, 120))
        for key, found in (("fact", plan.facts), ("revived", plan.revived))
        for fact in found[:SHOWN_FACTS]
    ]
    lead = say("forget.preview", messages=plan.messages, facts=len(plan.facts))
    return "\n".join([lead, *samples, *listed, say("forget.reach")])


def carry_out(channel: ChannelMemory, plan: Plan, say: Notices) -> str:
    """Erase what the plan names, and say so once the bytes are gone."""
    channel.forgetting.carry_out(plan)
    return say("forget.done", messages=plan.messages, facts=len(plan.facts))


def _planners(channel: ChannelMemory, words: Words) -> dict[str, Planner]:
    """What the words ask for, by the button that confirms it."""
    text = words.text.strip()
    number = _FACT_NUMBER.fullmatch(text)
    if number and (fact := channel.fact(int(number[1]))):
        alone = partial(channel.forgetting.fact, fact.number, with_sources=False)
        if fact.pin:
            return {"confirm": alone}
        return {
            "dismiss": alone,
            "with_sources": partial(channel.forgetting.fact, fact.number, with_sources=True),
        }
    return {"confirm": _planner(channel, words, text)}


def _planner(channel: ChannelMemory, words: Words, text: str) -> Planner:
    if quoted := _QUOTED.fullmatch(text):
        return partial(channel.forgetting.words, quoted[1])
    if words.links:
        return partial(channel.forgetting.messages, [link.message for link in words.links])
    named = [person.id for person in words.people if text == f"@{person.name}"]
    named = named or (channel.people_called(text) if text.startswith("@") else [])
    if len(named) == 1:
        return partial(channel.forgetting.author, named[0])
    whole = {"all": channel.forgetting.everything, "missing": channel.forgetting.missing}
    return whole.get(text.casefold()) or partial(channel.forgetting.words, text)
