"""Reminders, which people set for themselves in plain words, and which come by DM."""

import logging
from asyncio import to_thread
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime, timedelta
from functools import partial

from adapters.platform import Card, PlatformError
from bot.call import Choice, CommandCall, CommandRefused, CommandResult, Services
from bot.feature import Command, Feature
from bot.features.confirming import proposal, require_kept
from bot.features.times import moment_in_words, schedule_in_words, zone_advice
from bot.notices import Notices, excerpt
from memory.api import Job, JobKey, Wanted
from memory.api.reminders import Reminder
from memory.errors import StorageError
from memory.language.schedules import USUAL_TIME, Schedule, schedule_in
from memory.records import Author, Source

log = logging.getLogger(__name__)

MAX_PENDING = 20  # each has a button, and a card holds 25
WORDS_CHARS = 1000
FURTHEST = timedelta(days=3650)
LATE = timedelta(minutes=10)  # after which it says when it was due
FIRST_RETRY = timedelta(minutes=1)


async def remind(call: CommandCall) -> CommandResult:
    """Show the reminder that the reading found, or the list if it found none."""
    memory, say, reading = call.services.memory, call.say, call.reading
    if not (reading and call.post and (reading.words or reading.when)) or reading.when.casefold() == "off":
        return await list_pending(call)
    if call.channel.id.startswith("local:"):
        raise CommandRefused("reminder.no_platform")
    await _require_room(call)
    now, here = await to_thread(memory.zones.local, call.caller), (await call.here()).record
    draft = await to_thread(memory.reminders.draft, here, call.post.message.id, call.words.text)
    if not (draft and (found := await to_thread(memory.reminders.words_of, draft, now))):
        raise CommandRefused("reminder.not_kept")
    meant = _as_meant(draft, reading.when, now)
    options = meant or [replace(draft, due=due) for due in _likely_times(now)]
    labels = [_when(say, one, now) for one in options] if len(options) > 1 else [say("button.confirm")]
    lead = "reminder.proposal" if meant else "reminder.when"
    lines = [say(lead, when=_when(say, options[0], now), zone=now.tzinfo, words=excerpt(found[0]))]
    choices = [
        Choice(label if len(label) < 75 else say("button.confirm"), partial(_set, call, one, now))
        for label, one in zip(labels, options, strict=True)
    ]
    return proposal(say, "\n".join(lines + await zone_advice(call)), *choices)


def _as_meant(draft: Reminder, when: str, now: datetime) -> list[Reminder]:
    """Empty unless `when` is still to come. "Monday 09:00" may mean every Monday, or the next."""
    with suppress(ValueError):
        when = datetime.combine(date.fromisoformat(when), USUAL_TIME).isoformat()
    try:
        due = datetime.fromisoformat(when)
    except ValueError:
        if not (schedule := schedule_in(when)):
            return []
        once = replace(draft, due=schedule.next(now))
        return [replace(once, schedule=schedule), once]
    due = due if due.tzinfo else due.replace(tzinfo=now.tzinfo)
    return [replace(draft, due=due)] if now < due < now + FURTHEST else []


def _likely_times(now: datetime) -> list[datetime]:
    morning = Schedule.of(USUAL_TIME).next(now)
    monday = Schedule.of(USUAL_TIME, [0]).next(morning.astimezone(now.tzinfo))
    return [now.astimezone(morning.tzinfo) + timedelta(hours=1), morning, monday]


async def _set(call: CommandCall, reminder: Reminder, now: datetime) -> CommandResult:
    await _require_room(call)
    if not await to_thread(call.services.memory.reminders.times.add, reminder):
        raise CommandRefused("reminder.not_kept")
    text = call.say("reminder.set", when=_when(call.say, reminder, now), zone=now.tzinfo)
    return CommandResult(text, private=True)


async def _require_room(call: CommandCall) -> None:
    await require_kept(call)
    if len(await to_thread(call.services.memory.reminders.times.pending, call.caller.id)) >= MAX_PENDING:
        raise CommandRefused("reminder.too_many", limit=MAX_PENDING)


async def list_pending(call: CommandCall) -> CommandResult:
    memory, say = call.services.memory, call.say
    now = await to_thread(memory.zones.local, call.caller)
    pending = (await to_thread(memory.reminders.times.pending, call.caller.id))[:MAX_PENDING]
    lines, choices = [say("reminder.lead", zone=now.tzinfo) if pending else say("reminder.none")], []
    for place, one in enumerate(pending, 1):
        found = await to_thread(memory.reminders.words_of, one, now)
        words = excerpt(found[0], 120) if found else say("reminder.erased")
        lines.append(say("reminder.line", place=place, when=_when(say, one, now), words=words))
        choices.append(Choice(say("reminder.cancel", place=place), partial(_cancel, call, one)))
    return CommandResult("\n".join(lines), choices=tuple(choices), private=True)


async def _cancel(call: CommandCall, reminder: Reminder) -> CommandResult:
    await to_thread(call.services.memory.reminders.times.cancel, reminder)
    rest = await list_pending(call)
    return replace(rest, text=f"{call.say('reminder.cancelled')}\n{rest.text}")


def _when(say: Notices, reminder: Reminder, now: datetime) -> str:
    if reminder.schedule.turns or not reminder.due:
        return schedule_in_words(say, reminder.schedule)
    return moment_in_words(say, reminder.due.astimezone(now.tzinfo))


async def send_due(services: Services, key: JobKey) -> datetime | None:
    """Send a person's reminders that are due. Returns when to look again."""
    memory, person = services.memory, str(key)
    now = await to_thread(memory.zones.local, Author(person, ""))
    for reminder in await to_thread(memory.reminders.times.pending, person):
        if reminder.due and reminder.due <= now:
            with suppress(StorageError):  # one channel's damaged file holds up no other reminder
                await _send(services, reminder, now)
    times = [one.due for one in await to_thread(memory.reminders.times.pending, person) if one.due]
    # One that is still due was refused. Each wait is as long as all before it, so a closed DM costs little.
    return min((due if due > now else now + max(FIRST_RETRY, now - due) for due in times), default=None)


async def _send(services: Services, reminder: Reminder, now: datetime) -> None:
    """Its turn is taken first, so that no restart doubles it, and is given back if the platform refuses."""
    reminders, say = services.memory.reminders, await services.languages.of(reminder.person)
    found = await to_thread(reminders.words_of, reminder, now)
    again = reminder.schedule.next(now) if found and reminder.schedule.turns else None
    if await to_thread(reminders.times.move, reminder, again):
        try:
            await services.platform.whisper(reminder.person, _card(say, reminder, found, now))
        except PlatformError as error:
            log.warning("Lore could not send a reminder to %s: %s", reminder.person, error)
            await to_thread(reminders.times.move, replace(reminder, due=again), reminder.due)


def _card(say: Notices, reminder: Reminder, found: tuple[str, Source] | None, now: datetime) -> Card:
    words = f"{excerpt(found[0], WORDS_CHARS)} [1]" if found else say("reminder.erased")
    lines = [say("reminder.due", words=words)]
    if reminder.due and now - reminder.due > LATE:
        lines.append(say("reminder.late", when=moment_in_words(say, reminder.due.astimezone(now.tzinfo))))
    if found and reminder.schedule.turns:
        lines.append(say("reminder.repeats"))
    return Card("\n".join(lines), (found[1],) if found else ())


FEATURE = Feature(
    commands=[Command("reminders", list_pending, private=True)],
    plain_words={Wanted.REMINDER: remind},
    jobs={Job.REMINDER: send_due},
)
