"""Sending a digest that is due: a channel's in that channel, and a person's by DM."""

import logging
from asyncio import to_thread
from collections.abc import Collection
from dataclasses import replace
from datetime import datetime, timedelta

from adapters.platform import Access, Card, PlatformError, Rights
from bot.answering.answerer import Answer
from bot.answering.reach import AccessEnded
from bot.call import Services
from bot.model.endings import Ending
from bot.notices import Notices
from memory.api import ChannelRecord, Question
from memory.api.digests import Recipient, ScheduledDigest
from memory.api.scope import Scope
from memory.errors import StorageError
from memory.records import Author, Role

log = logging.getLogger(__name__)

SYNC_PATIENCE = timedelta(minutes=15)  # after downtime, for what was missed to be fetched
# While Claude is down a digest is tried again, and once it is that late it quotes.
OUTAGE_PAUSE, OUTAGE_PATIENCE = timedelta(minutes=5), timedelta(hours=1)

_PASSING = (Ending.DOWN, Ending.BROKEN_OFF)
_AS_GOOD_AS_IT_GETS = (Ending.COMPLETE, Ending.CUT_OFF, Ending.NO_KEY)


async def send_if_due(services: Services, recipient: Recipient) -> datetime | None:
    """Returns when to look again."""
    schedules = services.memory.digests.schedules
    if not (digest := await to_thread(schedules.of, recipient)):
        return None
    now = await to_thread(services.memory.zones.local, reader_of(digest))
    try:
        retry = await _attend(services, digest, now) if digest.is_due(now) else None
    except (AccessEnded, PlatformError):
        return now  # the next round asks again, and leaves out what may no longer be read
    except StorageError:
        raise
    except Exception:
        log.exception("A digest failed.")
        retry = None
        if await to_thread(schedules.claim, digest, now):
            await to_thread(schedules.record_failure, digest)
    return retry or digest.schedule.next(now)


def reader_of(digest: ScheduledDigest) -> Author:
    """Whose clock a digest goes by. Lore itself asks for a channel's."""
    if isinstance(digest.recipient, str):
        return Author(digest.recipient, "")
    return Author("", "Lore", Role.LORE, zone=digest.zone)


async def personal_channels(
    services: Services, person: Author, only: Collection[str], *, background: bool = False
) -> list[ChannelRecord]:
    """The channels that a person's digest may draw on, as things now stand: of `only`, if that has any ids.

    Where private answers stay within their channel, it is at most the one in which it was ordered.
    """
    reach = services.reach
    listed = await to_thread(lambda: list(filter(None, map(services.memory.channels.get, only))))
    if reach.wide and only:  # which need not be joined, and a look-up in the background would miss those
        return [one for one in await reach.readable(person) if one in listed]
    if reach.wide:
        readable = await reach.readable(person, background=background)
        return [one for one in readable if readable[one] is Access.JOINED]
    return [
        one
        for one in (listed if len(only) == 1 else ())
        if one.listening and not await reach.is_closed(one) and await reach.may_read(person, one, there=False)
    ]


async def personal_scope(
    services: Services, reader: Author, records: list[ChannelRecord], news: list[ChannelRecord]
) -> Scope:
    """The channels with news, and the quiet ones in which the reader owes or waits for something."""
    memory, quiet = services.memory, [one for one in records if one not in news]
    if not services.reach.wide:
        return memory.scope(news[0])
    return memory.scope(None, news + await to_thread(memory.digests.with_commitments_of, reader, quiet))


async def _attend(services: Services, due: ScheduledDigest, now: datetime) -> datetime | None:
    """Returns when to try again, if it has to wait. It is claimed last, so no shutdown loses it."""
    digests, person = services.memory.digests, isinstance(due.recipient, str)
    records = await _channels(services, due)
    if now - services.history.connected_since < SYNC_PATIENCE and any(map(services.history.has_gap, records)):
        return now
    if not (news := await to_thread(digests.with_news, records, due.covered)):
        await to_thread(digests.schedules.claim, due, now)
        return None
    say = await services.languages.of(str(due.recipient)) if person else services.languages.public
    answer = await _write(services, due, records, news, say)
    late = now - max(due.schedule.latest(now), services.history.connected_since)
    if answer.ending in _PASSING and late < OUTAGE_PATIENCE:
        return now + OUTAGE_PAUSE
    if await to_thread(digests.schedules.claim, due, now):
        heading = say("digest.heading", since=due.covered.astimezone(now.tzinfo))
        card = Card(f"{heading}\n\n{answer.text}", tuple(answer.sources))
        covered = now if answer.ending in _AS_GOOD_AS_IT_GETS else due.covered
        await _send(services, due, str(due.recipient) if person else news[0].info.id, card, covered)
    return None


async def _channels(services: Services, due: ScheduledDigest) -> list[ChannelRecord]:
    """All that a digest may draw on, as things now stand."""
    if isinstance(due.recipient, int):
        found = await to_thread(services.memory.channels.with_numbers, [due.recipient])
        return [one for one in found if one.listening]
    return await personal_channels(services, reader_of(due), due.channels, background=True)


async def _write(
    services: Services,
    due: ScheduledDigest,
    records: list[ChannelRecord],
    news: list[ChannelRecord],
    say: Notices,
) -> Answer:
    async def still_listening(shown: Collection[int] = ()) -> None:
        if not await _channels(services, due):
            raise AccessEnded

    memory = services.memory
    if isinstance(person := due.recipient, str):
        name = await services.platform.name_of(person, news[0].info.id)
        guest = await services.platform.rights(news[0].info.id, person) is Rights.GUEST
        reader = Author(person, name or "member", guest=guest)
        scope = await personal_scope(services, reader, records, news)
        task, guard = (
            say("digest.for_person"),
            services.reach.guard(reader, scope, background=not due.channels),
        )
    else:
        guest = not await services.reach.only_full_members(news[0])
        reader, scope = replace(reader_of(due), guest=guest), memory.scope(news[0])
        task, guard = say("digest.for_channel"), still_listening
    question = Question(task, reader, since=due.covered, digest=True)
    return await services.asking.answerer.answer(scope, question, None, say=say, guard=guard)


async def _send(
    services: Services, due: ScheduledDigest, address: str, card: Card, covered: datetime
) -> None:
    """Once only. A refusal cannot be told from a post that arrived, and a closed DM stays closed."""
    schedules, platform = services.memory.digests.schedules, services.platform
    try:
        await (platform.whisper if isinstance(due.recipient, str) else platform.announce)(address, card)
    except PlatformError as error:
        log.warning("Lore could not send a digest to %s: %s", address, error)
        await to_thread(schedules.record_failure, due)
    else:
        await to_thread(schedules.record_sent, due, covered)
