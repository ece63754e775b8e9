"""Taking a posted answer back when what it cites of another channel is erased."""

import logging
from asyncio import to_thread
from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import reduce
from operator import or_

from adapters.platform import Platform, PlatformError, Unreadable, owns
from bot.notices import Notices
from memory.api import ChannelRecord, JobKey, Memory, Presence
from memory.api.scope import Seen

log = logging.getLogger(__name__)

AFTER_FAILURE = timedelta(minutes=1)
AFTER_REFUSAL = timedelta(hours=6)  # Lore was put out, or the channel is archived


def watch(
    memory: Memory, here: ChannelRecord, parts: Sequence[str], cited: Sequence[dict[int, Seen]]
) -> None:
    """Note the answer in the file of each other channel that it cites, where an erasure will find it."""
    others = {number for source in cited for number in source} - {here.number}
    for record in memory.channels.with_numbers(list(others)) if parts else ():
        seen = reduce(or_, (source[record.number] for source in cited if record.number in source))
        memory.channel(record).citing_answers.add(here.info.id, parts, seen)


async def take_back_outdated(
    memory: Memory, platforms: Sequence[Platform], say: Notices, cited: JobKey
) -> datetime | None:
    """The job for a channel in which something cited was erased. Returns when to try again."""
    [record] = await to_thread(memory.channels.with_numbers, [int(cited)])
    postings, pauses = memory.channel(record).citing_answers, []
    for posting in await to_thread(postings.outdated):
        place = await to_thread(memory.channels.get, posting.channel)
        platform = next((one for one in platforms if owns(one, posting.channel)), None)
        if not (platform and platform.alive):
            pauses.append(timedelta() if platform else AFTER_REFUSAL)
            continue
        try:
            if not (place and place.presence is Presence.DELETED):
                await platform.retract(
                    place.info.id if place else posting.channel, posting.parts, say("taken_back")
                )
        except PlatformError as error:
            log.warning("Lore could not take back an answer in %s: %s", posting.channel, error)
            pauses.append(AFTER_REFUSAL if isinstance(error, Unreadable) else AFTER_FAILURE)
        else:
            await to_thread(postings.delete, posting)
    return memory.clock() + min(pauses) if pauses else None
