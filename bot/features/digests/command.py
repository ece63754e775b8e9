"""/lore digest, and the same in plain words: a channel's digest or the caller's own, now or on a schedule."""

import re
from asyncio import to_thread
from dataclasses import replace
from datetime import timedelta
from functools import partial

from bot.answering.asking import AnswerTarget, Asked
from bot.call import Choice, CommandCall, CommandRefused, CommandResult
from bot.features.ask import shown
from bot.features.confirming import proposal, require_kept
from bot.features.digests.sending import personal_channels, personal_scope, reader_of
from bot.features.times import schedule_in_words, zone_advice
from bot.notices import excerpt
from memory.api import ChannelRecord, Question
from memory.api.digests import Recipient, ScheduledDigest
from memory.language.periods import periods_meant
from memory.language.schedules import USUAL_TIME, Schedule, schedule_in
from memory.records import UNNAMED_CHANNEL

SHORTEST_NOW = timedelta(days=1)  # so that `now` has something to say just after a digest

_OFF = {"off", "stop", "关闭", "關閉", "关", "取消", "停止"}
_NOW = {"now", "现在", "現在", "立即", "马上"}
_ME, _ALL = {"me", "我"}, {"all", "全部", "所有"}
_CHANNEL = re.compile(r"[#＃]([^\s,，、#＃]+)[,，、]?")


async def digest(call: CommandCall) -> CommandResult:
    text = (call.reading.when if call.reading else call.words.text).casefold()
    words = _CHANNEL.sub(" ", text).split()
    said = " ".join(word for word in words if word not in _ME | _ALL)
    named = await _named_channels(call, set(_CHANNEL.findall(text)))
    listed = named if named or _ALL.intersection(words) else None  # None leaves the list as it is
    asks_for_own = call.channel.kind == "dm" or bool(_ME.intersection(words))
    personal = asks_for_own or listed is not None
    if said in _NOW:
        return await _now(call, listed, personal=personal)
    if said and said not in _OFF and not schedule_in(said):
        raise CommandRefused("digest.usage")
    recipients = await _recipients(call, personal=personal)
    if not said and listed is None:
        return await _status(call, recipients)
    changes = [await _change(call, one, said, listed) for one in recipients]
    if call.reading or (personal and not asks_for_own):  # it is not certain what was meant
        return await _propose(call, changes)
    return await _apply(call, changes[0])


async def _recipients(call: CommandCall, *, personal: bool) -> list[Recipient]:
    """Whose digest may be meant. In plain words, an admin may mean either."""
    if personal or (call.reading and not await call.is_admin_in(call.channel)):
        return [call.caller.id]
    here = (await call.here()).record.number
    return [call.caller.id, here] if call.reading else [here]


async def _named_channels(call: CommandCall, names: set[str]) -> list[ChannelRecord]:
    """Those that are mentioned or typed, all of which the caller's digest must be able to cover."""
    ids, names = set(call.words.channels), names - {UNNAMED_CHANNEL}
    if not (ids or names):
        return []
    mentioned = ids if len(ids) >= len(names) else ()  # a name that is only typed is sought among the joined
    possible = await personal_channels(call.services, call.caller, _only_here(call) or mentioned)
    named = [one for one in possible if one.info.id in ids or one.info.name.casefold() in names]
    if len(named) < max(len(ids), len(names)):
        raise CommandRefused("digest.beyond" if call.services.reach.wide else "digest.narrow")
    return named


def _only_here(call: CommandCall) -> tuple[str, ...]:
    """The channel to which the reach limits a personal digest, if it does."""
    if call.services.reach.wide:
        return ()
    if call.channel.kind == "dm":
        raise CommandRefused("digest.narrow")
    return (call.channel.id,)


async def _change(
    call: CommandCall, recipient: Recipient, said: str, listed: list[ChannelRecord] | None
) -> ScheduledDigest:
    """The digest as it would be. What is not said stays as it is."""
    memory = call.services.memory
    old, now = await to_thread(memory.digests.schedules.of, recipient), memory.clock()
    if said in _OFF:
        return ScheduledDigest(recipient, Schedule(frozenset()), now, now, now)
    if call.channel.id.startswith("local:"):  # no schedule is taken for a digest that would never come
        raise CommandRefused("digest.no_platform")
    schedule = schedule_in(said) or (old.schedule if old else Schedule.of(USUAL_TIME))
    new = ScheduledDigest(recipient, schedule, now, now, now)
    if isinstance(recipient, int):
        await call.here(listening=True)
        zone = await to_thread(memory.zones.own, call.caller)
        return replace(new, zone=zone.key if zone else None)
    if (here := _only_here(call)) and not await personal_channels(call.services, call.caller, here):
        raise CommandRefused("digest.beyond")
    await to_thread(memory.zones.set, recipient, call.caller.zone, now)
    kept = old.channels if old else ()
    return replace(new, channels=here or (kept if listed is None else tuple(one.info.id for one in listed)))


async def _propose(call: CommandCall, changes: list[ScheduledDigest]) -> CommandResult:
    say, lines, choices = call.say, [], []
    for new in changes:
        old = await to_thread(call.services.memory.digests.schedules.of, new.recipient)
        before = old and schedule_in_words(say, old.schedule)
        if new.schedule.turns:
            label = say(f"digest.start_{_whose(new)}")
            outcome = [await _described(call, new), *[say("digest.replaces", when=before)] * bool(old)]
        elif old:
            label, outcome = say(f"digest.stop_{_whose(new)}"), [say("digest.stops", when=before)]
        else:
            continue
        lines.append(say("digest.option", label=label, outcome=" ".join(outcome)))
        choices.append(Choice(label, partial(_apply, call, new)))
    if not choices:
        return await _status(call, [one.recipient for one in changes])
    if changes[0].schedule.turns:
        lines += [say("digest.for_admins")] * (len(changes) == 1 and call.channel.kind != "dm")
        lines += await zone_advice(call)
    return replace(proposal(say, "\n".join(lines), *choices), channels=await _names(call, changes[0]))


async def _apply(call: CommandCall, new: ScheduledDigest) -> CommandResult:
    memory, schedules = call.services.memory, call.services.memory.digests.schedules
    if isinstance(new.recipient, int):
        if not await call.is_admin_in(call.channel):
            raise CommandRefused("digest.admins_only")
    elif new.schedule.turns:
        await require_kept(call)
    now = await to_thread(memory.zones.local, reader_of(new))
    if new.schedule.turns:
        await to_thread(schedules.set, new.recipient, new.schedule, now, new.channels, new.zone)
    else:
        await to_thread(schedules.end, new.recipient, now)
    return await _status(call, [new.recipient])


async def _status(call: CommandCall, recipients: list[Recipient]) -> CommandResult:
    say, lines, names = call.say, [], list[str]()
    for recipient in recipients:
        personal = isinstance(recipient, str)
        if found := await to_thread(call.services.memory.digests.schedules.of, recipient):
            off = "me off" if personal and call.channel.kind != "dm" else "off"
            lines.append(f"{await _described(call, found)} {say('digest.to_end', words=off)}")
            names += await _names(call, found)
        else:
            lines.append(say("digest.yours_off" if personal else "digest.off"))
    return CommandResult("\n".join(lines), private=call.caller.id in recipients, channels=tuple(names))


async def _described(call: CommandCall, one: ScheduledDigest) -> str:
    say, channels = call.say, call.say("digest.your_channels")
    if one.channels:
        names = say("times.comma").join(f"#{excerpt(name, 100)}" for name in await _names(call, one))
        channels = say("digest.named_channels", names=names or f"#{UNNAMED_CHANNEL}")
    now = await to_thread(call.services.memory.zones.local, reader_of(one))
    when = schedule_in_words(say, one.schedule)
    return say(
        f"digest.{_whose(one)}",
        when=when,
        zone=now.tzinfo,
        channels=channels,
        here=excerpt(call.channel.name, 100),
    )


async def _names(call: CommandCall, one: ScheduledDigest) -> tuple[str, ...]:
    """The channels that it is limited to, but for any that the caller may no longer read."""
    records = await personal_channels(call.services, call.caller, one.channels) if one.channels else []
    return tuple(record.info.name for record in records)


def _whose(one: ScheduledDigest) -> str:
    return "yours" if isinstance(one.recipient, str) else "here"


async def _now(call: CommandCall, listed: list[ChannelRecord] | None, *, personal: bool) -> CommandResult:
    """A digest for the caller, which leaves the schedule and what its next digest covers as they are."""
    services, memory, say = call.services, call.services.memory, call.say
    recipient: Recipient = call.caller.id if personal else (await call.here(listening=True)).record.number
    saved = await to_thread(memory.digests.schedules.of, recipient)
    now = await to_thread(memory.zones.local, call.caller)
    starts = [one.start for one in periods_meant(call.reading.period, now)] if call.reading else []
    since = min(starts or [now - SHORTEST_NOW, saved.covered if saved else now]).astimezone(now.tzinfo)
    if personal:
        ids = tuple(one.info.id for one in listed) if listed is not None else saved.channels if saved else ()
        records = await personal_channels(services, call.caller, _only_here(call) or ids)
    else:
        records = [(await call.readable_here()).record]
    if not (news := await to_thread(memory.digests.with_news, records, since)):
        return CommandResult(say("digest.quiet", since=since), private=personal)
    scope = await personal_scope(services, call.caller, records, news) if personal else memory.scope(news[0])
    target = await call.private_target() if personal else AnswerTarget(news[0], say)
    if target.show_life:
        await target.show_life()
    task = say("digest.for_person" if personal else "digest.for_channel")
    question = Question(task, call.caller, since=since, digest=True)
    result = shown(await services.asking.answer_asked(Asked(question, scope, None, (), ""), target))
    return replace(result, text=f"{say('digest.heading', since=since)}\n\n{result.text}", private=personal)
