"""/lore facts: the current facts, or those with some words, a page at a time."""

from asyncio import to_thread
from functools import partial

from bot.call import Choice, CommandCall, CommandResult
from bot.feature import Command, Feature
from bot.notices import Notices, excerpt
from memory.api import ChannelMemory, Fact
from memory.records import Source

PAGE = 10  # facts
PAGE_DIGITS = 3  # a longer number is a year or a code to look for


async def list_facts(call: CommandCall) -> CommandResult:
    asked, channel = call.words.text, await call.readable_here()
    if asked.isdecimal() and len(asked) <= PAGE_DIGITS:
        last = max(0, (await to_thread(channel.counts)).facts - 1) // PAGE
        return await _page(call, channel, "", max(0, min(int(asked) - 1, last)))
    return await _page(call, channel, asked.strip('"“”'), 0)


async def _turn_to(call: CommandCall, channel: ChannelMemory, words: str, page: int) -> CommandResult:
    await call.require_reader_of(channel.record)
    return await _page(call, channel, words, page)


async def _page(call: CommandCall, channel: ChannelMemory, words: str, page: int) -> CommandResult:
    say = call.say
    shown, total = await to_thread(channel.teaching.facts_with, words, PAGE, page * PAGE)
    if not shown:
        if page:  # facts were erased since the page before
            return await _page(call, channel, words, 0)
        return CommandResult(say("lore.no_such_facts" if words else "lore.no_facts"))
    zone, last = channel.clock().tzinfo, page * PAGE + len(shown)
    lines = [f"- {fact_line(fact, say)} [{place}]" for place, fact in enumerate(shown, 1)]
    sources = tuple(Source(f.author.name, f.time.astimezone(zone), f.message, f.url) for f in shown)
    more = (
        (Choice(say("button.more"), partial(_turn_to, call, channel, words, page + 1)),)
        if last < total
        else ()
    )
    return CommandResult(
        "\n".join([say("lore.facts", first=page * PAGE + 1, last=last, total=total), *lines]), sources, more
    )


def fact_line(fact: Fact, say: Notices) -> str:
    remarks = [
        say("lore.pinned") if fact.pin else fact.resolved,
        fact.earlier and say("lore.before", value=excerpt(fact.earlier, 60)),
    ]
    aside = "; ".join(filter(None, remarks))
    return f"#{fact.number} {excerpt(fact.statement)}{f' ({aside})' if aside else ''}"


FEATURE = Feature(commands=[Command("facts", list_facts, takes_words=True)])
