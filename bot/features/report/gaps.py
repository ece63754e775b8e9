"""The report's gaps: each with what other channels say of it, and closing one with a pin."""

import re
from asyncio import to_thread
from contextlib import suppress

from bot.answering.reach import AccessUnknown
from bot.call import CommandCall, CommandRefused, CommandResult
from bot.features.teaching.pin_text import MAX_PIN_CHARS, fits, outcome
from bot.features.teaching.telling import QUESTION_CHARS, name_of, question_of, source_of, tell_askers
from bot.notices import Notices, excerpt
from memory.api import ChannelRecord, Fact, Gap, Memory, Passage
from memory.language.terms import query_terms
from memory.records import UNNAMED_CHANNEL, Role, Source
from memory.teaching import Draft, without_mention

SHOWN = 10
LEADS = 2  # from other channels, under each gap
HITS = 10  # among which the leads are chosen
_ANSWER = re.compile(r"#?(\d{1,15})(?:[\s:：,，]|\.\s)+(.+)", re.DOTALL)
_SKIP = ("skip", "跳过")


async def listed(
    call: CommandCall, records: list[ChannelRecord], *, across: bool
) -> tuple[list[str], tuple[Source, ...]]:
    """The lines for the newest gaps, and their sources."""
    say, memory = call.say, call.services.memory
    found, _ = await call.read_each(records, lambda channel: channel.feedback.gaps())
    every = sorted(
        ((gap, one) for one in found for gap in found[one]), key=lambda pair: pair[0].time, reverse=True
    )
    if not every:
        return [say("report.no_gaps")], ()
    readable = await _readable(call)
    lines, sources = [say("report.gaps", shown=len(every[:SHOWN]), total=len(every))], []
    for gap, record in every[:SHOWN]:
        sources.append(source_of(gap, memory.channel(record)))
        label = _label(gap, record) if across else f"#{gap.numbers[0]}"
        lines.append(f"- {label} {question_of(gap, say)} ({_remarks(gap, say)}) [{len(sources)}]")
        others = [one for one in readable if one.number != record.number]
        for home, lead in await to_thread(_leads, memory, others, gap):
            time = lead.time.astimezone(memory.clock().tzinfo)
            place = lead.file_name if isinstance(lead, Passage) else say("lore.pinned")
            sources.append(Source(lead.author.name, time, lead.message, lead.url, home.info.name, place))
            text = excerpt(lead.text if isinstance(lead, Passage) else lead.statement, QUESTION_CHARS)
            lines.append(f"  - {say('report.elsewhere', text=text)} [{len(sources)}]")
    example = _label(*every[0]) if across else every[0][0].numbers[0]
    return [*lines, "", say("report.how", number=example)], tuple(sources)


async def close(call: CommandCall, records: list[ChannelRecord], *, across: bool) -> CommandResult:
    """Pin the admin's words alone. With the question's, the pin would outlast their erasure."""
    record, text = _channel_named(call, records) if across else (records[0], call.words.text)
    if not (said := _ANSWER.fullmatch(text)) or not fits(said[2]):
        raise CommandRefused("report.usage", limit=MAX_PIN_CHARS)
    number, answer, channel = int(said[1]), said[2], call.services.memory.channel(record)
    repeats = await to_thread(channel.auto.repeats_of, number)
    if not (repeats or any(number in gap.numbers for gap in await to_thread(channel.feedback.gaps))):
        raise CommandRefused("report.no_such_gap", number=number)
    skip = answer.casefold() in _SKIP
    pinned = [] if skip else await to_thread(channel.teaching.pin, call.caller, Draft(answer))
    if not (skip or pinned):
        raise CommandRefused("remember.not_kept")
    told = 0
    for one in repeats or [number]:
        if (gap := await to_thread(channel.feedback.close, one)) and pinned:
            told += await tell_askers(call.services, channel, gap, pinned, but=[call.caller.id])
    lines = [
        across and call.say("offer.place", channel=name_of(record)),
        outcome(pinned, call.say),
        call.say("report.closed", number=number),
        told and call.say("report.told", count=told),
    ]
    return CommandResult("\n".join(str(line) for line in lines if line), private=True)


async def _readable(call: CommandCall) -> list[ChannelRecord]:
    """What the caller's private answers draw on. The gaps are worth showing without it."""
    with suppress(AccessUnknown):
        scope = await call.services.reach.private_scope(call.caller, None)
        if scope.must_load and not call.post:
            await call.show_life()
        return scope.records
    return []


def _leads(
    memory: Memory, others: list[ChannelRecord], gap: Gap
) -> list[tuple[ChannelRecord, Passage | Fact]]:
    """The pins and statements in other channels that come close to a gap's question."""
    if not others:
        return []
    scope, asked = memory.scope(None, others), without_mention(f"{gap.follows} {gap.text}")
    wanted = set(query_terms(asked))
    pins: list[tuple[ChannelRecord, Passage | Fact]] = [
        (record, pin)
        for record, pin in scope.pins_about(asked)
        if 2 * len(wanted.intersection(query_terms(pin.statement))) >= len(wanted)
    ]
    talk = [
        (hit.record, hit.passage)
        for hit in scope.search(asked, HITS)
        if (hit.exact or hit.close) and _states(hit.passage)
    ]
    return [*pins, *talk][:LEADS]


def _states(passage: Passage) -> bool:
    """Unlike the same question in another channel, or Lore's own answer to it."""
    asks = passage.asks_lore or passage.text.rstrip().endswith(("?", "？"))
    return not asks and passage.author.role is not Role.LORE


def _label(gap: Gap, record: ChannelRecord) -> str:
    """Each channel numbers its own gaps."""
    return f"#{name_of(record)} {gap.numbers[0]}"


def _remarks(gap: Gap, say: Notices) -> str:
    why = "rated_down" if gap.rated_down else "wants_a_person" if gap.wants_a_person else "unanswered"
    remarks = [say(f"report.{why}")]
    return "; ".join(remarks + [say("report.repeated", times=len(gap.numbers))] * (len(gap.numbers) > 1))


def _channel_named(call: CommandCall, records: list[ChannelRecord]) -> tuple[ChannelRecord, str]:
    """The channel that the words begin with, typed or as a mention, and the rest of them."""
    text, found = call.words.text, []
    for record in records:
        mentioned = call.words.unnamed[:1] == (record.info.id,) and text.startswith(f"#{UNNAMED_CHANNEL}")
        name = re.escape(UNNAMED_CHANNEL if mentioned else record.info.name)
        if opening := re.match(rf"#?{name}\s+(?=#?\d)", text, re.IGNORECASE):
            found.append((record, text[opening.end() :]))
    if len(found) != 1:
        raise CommandRefused("report.two_channels" if found else "report.which_channel")
    return found[0]
