"""/lore open, and the same in plain words: what people have promised or been asked, and not yet done."""

from asyncio import to_thread
from dataclasses import dataclass, replace
from datetime import date
from functools import partial

from bot.call import Choice, CommandCall, CommandRefused, CommandResult
from bot.feature import Command, Feature
from bot.notices import excerpt
from memory.api import ChannelRecord, Wanted
from memory.api.commitments import Commitment
from memory.records import Author, Source

PAGE = 10

_WORDS = {
    "all": ("all", "全部", "所有"),
    "overdue": ("overdue", "逾期"),
    "mine": ("mine", "me", "我的"),
    "waiting": ("waiting", "等待"),
}


@dataclass(frozen=True)
class _Listing:
    """Which commitments to list. With no `kinds` or `people`, all."""

    across: bool  # all that the caller may read, and not only this channel
    kinds: frozenset[str]
    people: tuple[str, ...]  # by name

    def holds(self, one: Commitment, caller: Author, today: date) -> bool:
        sides = {"mine": one.is_owed_by(caller), "waiting": one.is_owed_to(caller)}
        return (
            (one.is_overdue(today) or "overdue" not in self.kinds)
            and (any(sides.get(kind) for kind in self.kinds) or self.kinds.isdisjoint(sides))
            and (any(map(one.involves, self.people)) or not self.people)
        )


async def list_open(call: CommandCall) -> CommandResult:
    dm, wide, reading = call.channel.kind == "dm", call.services.reach.wide, call.reading
    text, people = call.words.text, [person.name for person in call.words.people]
    for name in people:
        text = text.replace(f"@{name}", "")
    if reading:
        text = reading.words
        people = people or [name for name in reading.people if name.casefold() != call.caller.name.casefold()]
    words = {word.strip('"') for word in text.casefold().replace(",", " ").split()}
    kinds = {kind for kind, spellings in _WORDS.items() if words.intersection(spellings)}
    if len(kinds) < len(words) and not reading:
        raise CommandRefused("open.usage")
    if dm and not wide:
        raise CommandRefused("open.narrow")
    if dm and not (reading or kinds or people):
        kinds = {"mine", "waiting"}
    across = wide and (dm or bool(kinds & {"all", "mine", "waiting"}))
    result = await _page(call, _Listing(across, frozenset(kinds - {"all"}), tuple(people)), 0)
    if "all" in kinds and not wide:
        return replace(result, text=f"{result.text}\n\n{call.say('open.narrow')}")
    return result


async def _page(call: CommandCall, listing: _Listing, page: int) -> CommandResult:
    say, memory, across = call.say, call.services.memory, listing.across
    records = (
        list(
            await call.services.reach.readable(
                call.caller, await call.services.enrolment.record(call.channel)
            )
        )
        if across
        else [(await call.readable_here()).record]
    )
    today = (await to_thread(memory.zones.local, call.caller)).date()
    opened, unread = await call.read_each(records, lambda channel: channel.commitments.open())
    found = [(r, one) for r in opened for one in opened[r] if listing.holds(one, call.caller, today)]
    found.sort(key=lambda pair: _urgency(pair[1], call.caller, today))
    page = max(min(page, (len(found) - 1) // PAGE), 0)
    lines, sources, choices = [_lead(call, listing, len(found))], [], []
    for place, (record, one) in enumerate(found[page * PAGE : (page + 1) * PAGE], 1):
        lines.append(f"{place}. {_line(call, one, today)} [{place}]")
        note, channel = one.note, record.info.name if across else None
        sources.append(Source(note.author.name, note.time, note.message, note.url, channel))
        choices.append(
            Choice(say("open.done", place=place), partial(_done, call, listing, page, record, one))
        )
    if (page + 1) * PAGE < len(found):
        choices.append(Choice(say("button.more"), partial(_turn, call, listing, page + 1)))
    if call.services.reach.wide and not across:
        choices.append(Choice(say("open.everywhere"), partial(_turn, call, replace(listing, across=True), 0)))
    return CommandResult("\n".join(lines + unread), tuple(sources), tuple(choices), private=across)


async def _done(
    call: CommandCall, listing: _Listing, page: int, record: ChannelRecord, one: Commitment
) -> CommandResult:
    await call.require_reader_of(record)
    await to_thread(call.services.memory.channel(record).commitments.mark_done, one.number)
    return await _turn(call, listing, page)


async def _turn(call: CommandCall, listing: _Listing, page: int) -> CommandResult:
    if not listing.across:
        await call.require_reader_of((await call.here()).record)
    return await _page(call, listing, page)


def _urgency(one: Commitment, caller: Author, today: date) -> tuple[bool, bool, bool, date, float]:
    """Overdue first, then what the caller owes and waits for, then the soonest due, then the newest."""
    pressing = not one.is_overdue(today), not one.is_owed_by(caller), not one.is_owed_to(caller)
    return *pressing, one.due or date.max, -one.note.time.timestamp()


def _lead(call: CommandCall, listing: _Listing, total: int) -> str:
    say, where = call.say, call.say("open.across" if listing.across else "open.here")
    if total:
        return say("open.lead", total=total, where=where)
    plain = len(listing.kinds) == 1 and not listing.people
    kind = min(listing.kinds) if plain else "such" if listing.kinds or listing.people else "any"
    return f"{say(f'open.none.{kind}', where=where)} {say('open.found_in_notes')}"


def _line(call: CommandCall, one: Commitment, today: date) -> str:
    say, remarks = call.say, []
    if one.due:
        remarks.append(say("open.overdue" if one.is_overdue(today) else "open.due", day=one.due))
    if one.is_owed_by(call.caller):
        waiter = one.waiter and excerpt(one.waiter.name, 60)
        remarks.append(say("open.waits_for_you", name=waiter) if waiter else say("open.yours"))
    elif one.is_owed_to(call.caller):
        remarks.append(say("open.you_wait", name=excerpt(one.owner.name, 60)))
    return " · ".join([excerpt(one.note.text).rstrip(".。"), *remarks])


FEATURE = Feature(
    commands=[Command("open", list_open, takes_words=True)], plain_words={Wanted.OPEN_TASKS: list_open}
)
