"""/lore facts: the current facts, or those with some words, a page at a time."""

import heapq
import math
from functools import partial
from itertools import islice

from bot.call import Choice, CommandCall, CommandResult
from bot.feature import Command, Feature
from bot.notices import Notices, excerpt
from memory.api import Fact
from memory.records import Source

PAGE = 10  # facts
PAGE_DIGITS = 3  # a longer number is a year or a code to look for


async def list_facts(call: CommandCall) -> CommandResult:
    asked = call.words.text
    if asked.isdecimal() and len(asked) <= PAGE_DIGITS:
        return await _page(call, "", max(0, int(asked) - 1))
    return await _page(call, asked.strip('"“”'), 0)


async def _turn_to(call: CommandCall, words: str, page: int) -> CommandResult:
    if call.channel.kind != "dm":
        await call.require_reader_of((await call.here()).record)
    return await _page(call, words, page)


async def _page(call: CommandCall, words: str, page: int) -> CommandResult:
    """A fact's number is shown only in its own channel, since anywhere else it would mean another fact."""
    say, others = call.say, await call.channels_by_dm()
    here = (
        await call.services.enrolment.record(call.channel) if others else (await call.readable_here()).record
    )
    found, unread = await call.read_each(
        [*filter(None, [here]), *others],
        lambda channel: channel.teaching.facts_with(words, (page + 1) * PAGE),
    )
    if not (total := sum(count for _, count in found.values())):
        return CommandResult("\n".join([say("lore.no_such_facts" if words else "lore.no_facts"), *unread]))
    pages, names = math.ceil(total / PAGE), {record.number: record.info.name for record in others}
    page, zone = min(page, pages - 1), call.services.memory.clock().tzinfo
    merged = heapq.merge(
        *(own for own, _ in found.values()), key=lambda f: (bool(f.pin), f.time), reverse=True
    )
    shown = list(islice(merged, page * PAGE, (page + 1) * PAGE))
    lines = [say("facts.page" if pages > 1 else "facts.all", total=total, page=page + 1, pages=pages)]
    lines += [
        f"- {fact_line(f, say, numbered=f.channel not in names)} [{place}]"
        for place, f in enumerate(shown, 1)
    ]
    sources = tuple(
        Source(f.author.name, f.time.astimezone(zone), f.message, f.url, names.get(f.channel)) for f in shown
    )
    more = Choice(say("button.more"), partial(_turn_to, call, words, page + 1))
    return CommandResult(
        "\n".join([*lines, *unread]), sources, (more,) * (page + 1 < pages), private=bool(others)
    )


def fact_line(fact: Fact, say: Notices, *, numbered: bool = True) -> str:
    remarks = [
        say("lore.pinned") if fact.pin else fact.resolved,
        fact.disputed_by and say("facts.disputed"),
        fact.earlier and say("lore.before", value=excerpt(fact.earlier, 60)),
    ]
    aside = "; ".join(remark for remark in remarks if remark)
    return f"#{fact.number} " * numbered + excerpt(fact.statement) + f" ({aside})" * bool(aside)


FEATURE = Feature(commands=[Command("facts", list_facts, takes_words=True)])
