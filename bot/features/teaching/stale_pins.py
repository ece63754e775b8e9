"""Telling the admin who pinned a fact, once, that later talk contradicts it."""

from asyncio import to_thread
from contextlib import suppress
from datetime import datetime, timedelta

from adapters.platform import Card, PlatformError
from bot.call import Services
from bot.features.teaching.telling import admins_who_read, name_of, reads, tell
from bot.notices import excerpt
from memory.api import ChannelRecord, Fact, JobKey
from memory.records import Source

RETRY = timedelta(hours=6)  # while no admin who may read the channel can be reached


async def tell_of_disputes(services: Services, key: JobKey) -> datetime | None:
    """Where whoever pinned it cannot be told or can no longer mend it, the other admins hear instead."""
    memory, again = services.memory, None
    [record] = await to_thread(memory.channels.with_numbers, [int(key)])
    for pin, said in await to_thread(memory.channel(record).teaching.disputes) if record.listening else ():
        pinner = pin.author.id
        own = await _may_mend(services, pinner, record)
        admins = [] if record.info.kind == "dm" else await admins_who_read(services, record)
        if not (own or admins):
            again = memory.clock() + RETRY
        elif await to_thread(memory.first_time, deed := f"stale pin:{pin.pin}"):
            told = own and await _tell(services, pinner, record, pin, said)
            for admin in [] if told else [one for one in admins if one != pinner]:
                told |= await _tell(services, admin, record, pin, said)
            if not told:
                await to_thread(memory.undo_first_time, deed)
                again = memory.clock() + RETRY
    return again


async def _may_mend(services: Services, person: str, record: ChannelRecord) -> bool:
    with suppress(PlatformError):
        if await reads(services, person, record):
            return record.info.kind == "dm" or await services.is_admin(person, record.info)
    return False


async def _tell(services: Services, person: str, record: ChannelRecord, pin: Fact, said: Fact) -> bool:
    say, memory = await services.languages.of(person), services.memory
    if (pin, said) not in await to_thread(memory.channel(record).teaching.disputes):
        return False  # erased while the platform was asked
    place = say("lore.our_dm") if record.info.kind == "dm" else f"#{name_of(record)}"
    text = say(
        "remember.stale",
        place=place,
        pinned=excerpt(pin.statement),
        said=excerpt(said.statement),
        pin=pin.number,
        fact=said.number,
    )
    zone = memory.clock().tzinfo
    sources = tuple(
        Source(one.author.name, one.time.astimezone(zone), one.message, one.url) for one in (pin, said)
    )
    return await tell(services, person, record, Card(text, sources)) is not None
