"""/lore open: what people have taken on and not yet done. In a DM, the caller's own from everywhere."""

from asyncio import to_thread
from dataclasses import replace
from functools import partial

from bot.call import Choice, CommandCall, CommandResult
from bot.feature import Command, Feature
from bot.notices import excerpt
from memory.api import ChannelRecord, Memory
from memory.api.commitments import Commitment
from memory.errors import StorageError

PAGE = 10
MOST = 500  # of one channel's newest


async def list_open(call: CommandCall, page: int = 0) -> CommandResult:
    say, across = call.say, call.channel.kind == "dm" and call.services.reach.wide
    records = (
        list(await call.services.reach.readable(call.caller))
        if across
        else [(await call.readable_here()).record]
    )
    found = await to_thread(_open_in, call.services.memory, records, call.caller.id if across else None)
    if not found:
        return CommandResult(say("open.none"))
    page = min(page, (len(found) - 1) // PAGE)
    shown = list(enumerate(found[page * PAGE : (page + 1) * PAGE], 1))
    lines = [
        f"{place}. {excerpt(one.text)}{say('open.due', day=one.due) if one.due else ''} [{place}]"
        for place, (_, one) in shown
    ]
    sources = [
        replace(one.source, channel=record.info.name if across else None) for _, (record, one) in shown
    ]
    choices = [
        Choice(say("open.done", place=place), partial(_press, call, record, one.number, page))
        for place, (record, one) in shown
    ]
    if (page + 1) * PAGE < len(found):
        choices.append(Choice(say("button.more"), partial(_press, call, shown[0][1][0], None, page + 1)))
    return CommandResult(
        "\n".join([say("open.lead", total=len(found)), *lines]), tuple(sources), tuple(choices)
    )


async def _press(call: CommandCall, record: ChannelRecord, done: int | None, page: int) -> CommandResult:
    await call.require_reader_of(record)
    if done:
        await to_thread(call.services.memory.channel(record).commitments.mark_done, done)
    return await list_open(call, page)


def _open_in(
    memory: Memory, records: list[ChannelRecord], owner: str | None
) -> list[tuple[ChannelRecord, Commitment]]:
    """The newest first. Among several channels, a damaged one is passed over."""
    found = []
    for record in records:
        try:
            theirs = memory.channel(record).commitments.open(MOST)
        except StorageError:
            if len(records) == 1:
                raise
        else:
            found += [(record, one) for one in theirs if owner in (None, one.owner.id)]
    return sorted(found, key=lambda pair: pair[1].source.time, reverse=True)


FEATURE = Feature(commands=[Command("open", list_open)])
