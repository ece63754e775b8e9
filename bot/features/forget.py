"""/forget: a private preview, and then the erasure."""

import re
from asyncio import to_thread
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from bot.call import Choice, CommandCall, CommandRefused, CommandResult
from bot.feature import Command, Feature
from bot.features.confirming import proposal
from bot.notices import Notices, excerpt
from memory.api import ChannelMemory, Plan
from memory.errors import StorageError
from memory.records import LedgerEntry, Mark

SHOWN_FACTS = 10
_QUOTED = re.compile(r"[\"“'‘「`](.*)[\"”'’」`]", re.DOTALL)
_FACT_NUMBER = re.compile(r"(?:fact|事实)?\s*#?([0-9]{1,9})", re.IGNORECASE)


@dataclass(frozen=True)
class _Option:
    """One way to carry out a request."""

    plan: Callable[[], Plan]  # run again at the confirmation, for what was said in between
    button: str = "confirm"


async def forget(call: CommandCall) -> CommandResult:
    say, text = call.say, call.words.text.strip()
    if text.casefold() in ("me", "我"):
        opt_out = Choice(say("button.confirm"), partial(_opt_out, call), danger=True)
        return proposal(say, f"{say('forget.me')}\n{say('forget.reach')}", opt_out)
    if not text or ((quoted := _QUOTED.fullmatch(text)) and not quoted[1].strip()):
        return CommandResult(say("forget.usage"))
    if not await call.is_admin_in(call.channel):
        raise CommandRefused("forget.admins_only")
    if not (record := await to_thread(call.services.memory.channels.get, call.channel.id)):
        return CommandResult(say("forget.nothing"), private=True)
    return await _preview(call, call.services.memory.channel(record))


async def _preview(call: CommandCall, channel: ChannelMemory) -> CommandResult:
    say, options = call.say, await to_thread(_options, call, channel)
    plan = await to_thread(options[-1].plan)  # the one that erases most
    if not plan.entries:
        return CommandResult(say("forget.nothing"), private=True)
    choices = [
        Choice(say(f"button.{one.button}"), partial(_confirm, call, channel, one), danger=True)
        for one in options
    ]
    lead = f"{say('forget.extracted')}\n" if len(options) > 1 else ""
    return proposal(say, lead + preview(channel, plan, say), *choices)


async def _confirm(call: CommandCall, channel: ChannelMemory, option: _Option) -> CommandResult:
    await call.require_admin()
    plan = await to_thread(option.plan)
    await _erase(call, plan.entries)
    unpurged = "" if await _purged(call, channel) else f"\n{call.say('forget.unpurged')}"
    return CommandResult(report(plan, call.say) + unpurged, private=True)


async def _erase(call: CommandCall, entries: list[LedgerEntry]) -> None:
    await to_thread(call.services.memory.erase, entries)
    await call.services.asking.answerer.deliveries.stop_erased()


async def _opt_out(call: CommandCall) -> CommandResult:
    memory = call.services.memory
    await _erase(call, [LedgerEntry(Mark.OPT_OUT, None, call.caller.id, memory.clock())])
    call.services.asking.recent.forget(call.caller.id)
    purged = [await _purged(call, memory.channel(one)) for one in await to_thread(memory.channels.all)]
    return CommandResult(
        call.say("forget.opted_out" if all(purged) else "forget.opted_out_unpurged"), private=True
    )


async def _purged(call: CommandCall, channel: ChannelMemory) -> bool:
    """Purge, and say whether that worked. If not, the background work comes back to it."""
    try:
        await to_thread(channel.forgetting.purge)
    except StorageError as error:
        await call.services.alert("storage", str(error))
        return False
    return True


def _options(call: CommandCall, channel: ChannelMemory) -> list[_Option]:
    """What the words ask for. An extracted fact can go alone, or with its sources."""
    number = _FACT_NUMBER.fullmatch(call.words.text.strip())
    if not (number and (fact := channel.fact(int(number[1])))):
        return [_option(call, channel)]
    alone, sources = (
        partial(channel.forgetting.fact, fact.number, with_sources=one) for one in (False, True)
    )
    return [_Option(alone)] if fact.pin else [_Option(alone, "dismiss"), _Option(sources, "with_sources")]


def _option(call: CommandCall, channel: ChannelMemory) -> _Option:
    words, retention = call.words, call.services.settings.retention
    text, plans = words.text.strip(), channel.forgetting
    if quoted := _QUOTED.fullmatch(text):
        return _Option(partial(plans.words, quoted[1]))
    if words.links:
        return _Option(partial(plans.messages, [link.message for link in words.links]))
    named = [person.id for person in words.people if text == f"@{person.name}"]
    named = named or (channel.people_called(text) if text.startswith("@") else [])
    if len(named) == 1:
        return _Option(partial(plans.author, named[0]))
    whole: dict[str, Callable[[], Plan]] = {"all": plans.everything, "missing": plans.missing}
    if text.casefold() == "expired" and retention and plans.expired(retention).entries:
        return _Option(partial(plans.expired, retention))
    if plan := whole.get(text.casefold()):
        return _Option(plan)
    return _Option(partial(plans.words, text))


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
    listed += [say("forget.taught", text=excerpt(text, 120)) for text in plan.taught[:SHOWN_FACTS]]
    listed += [say("forget.summary")] * plan.summary + [say("forget.unread")] * plan.unread
    lead = say("forget.preview", messages=plan.messages, facts=len(plan.facts))
    return "\n".join([lead, *samples, *listed, say("forget.reach")])


def report(plan: Plan, say: Notices) -> str:
    done = say("forget.done", messages=plan.messages, facts=len(plan.facts))
    further = {"taught_too": plan.taught, "summary": plan.summary, "unread": plan.unread}
    return " ".join([done, *(say(f"forget.{notice}") for notice, applies in further.items() if applies)])


FEATURE = Feature(commands=[Command("forget", forget, takes_words=True, private=True, standalone=True)])
