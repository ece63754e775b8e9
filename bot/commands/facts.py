"""/lore facts: the current facts, a page at a time."""

from asyncio import to_thread
from functools import partial

from bot.commands.call import Choice, CommandCall, CommandResult
from bot.notices import Notices, excerpt
from memory.api import ChannelMemory, Fact
from memory.records import Source

PAGE = 10  # facts


async def list_facts(call: CommandCall) -> CommandResult:
    asked = call.words.text
    return await _page(call, await call.here(), int(asked) - 1 if asked.isdecimal() and len(asked) < 9 else 0)


async def _turn_to(call: CommandCall, channel: ChannelMemory, page: int) -> CommandResult:
    await call.require_reader_of(channel.record)
    return await _page(call, channel, page)


async def _page(call: CommandCall, channel: ChannelMemory, page: int) -> CommandResult:
    say, total = call.say, (await to_thread(channel.counts)).facts
    if not total:
        return CommandResult(say("lore.no_facts"))
    page = max(0, min(page, (total - 1) // PAGE))
    shown = await to_thread(channel.facts, PAGE, page * PAGE)
    zone, last = channel.clock().tzinfo, page * PAGE + len(shown)
    lines = [f"- {_line(fact, say)} [{place}]" for place, fact in enumerate(shown, 1)]
    sources = tuple(Source(f.author.name, f.time.astimezone(zone), f.message, f.url) for f in shown)
    more = (Choice(say("button.more"), partial(_turn_to, call, channel, page + 1)),) if last < total else ()
    return CommandResult(
        "\n".join([say("lore.facts", first=page * PAGE + 1, last=last, total=total), *lines]), sources, more
    )


def _line(fact: Fact, say: Notices) -> str:
    remarks = [
        say("lore.pinned") if fact.pin else fact.resolved,
        fact.earlier and say("lore.before", value=excerpt(fact.earlier, 60)),
    ]
    aside = "; ".join(filter(None, remarks))
    return f"#{fact.number} {excerpt(fact.statement)}{f' ({aside})' if aside else ''}"
