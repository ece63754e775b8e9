"""Recognising a channel whose id changed while Lore was away, before any of it is read in as new.

Slack gives a channel a new id when it is shared or unshared. Its messages keep theirs.
"""

from asyncio import to_thread
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from adapters.platform import Platform, PlatformError, owns
from memory.api import ChannelRecord, EnrolmentState, Memory, Presence
from memory.errors import StorageError
from memory.records import ChannelInfo, Message, Role

PAGES = 10  # of history; a stored message is usually on the first
MAX_SUSPECTS = 4  # each is a button


@dataclass(frozen=True)
class Recognition:
    same: ChannelRecord | None = None
    suspects: list[ChannelRecord] = field(default_factory=list)  # among which an admin has to choose


async def recognise(
    memory: Memory, platform: Platform, info: ChannelInfo, joined: Sequence[ChannelInfo] | None = None
) -> Recognition:
    """Compare a channel that seems new with those that Lore is no longer in. `joined` saves a request."""
    if not platform.by_invitation or info.kind == "dm":
        return Recognition()
    lost = [one for one in await to_thread(memory.channels.all) if _may_have_moved(one, platform, info)]
    if lost:
        present = {one.id for one in (await platform.invitations() if joined is None else joined)}
        lost = [one for one in lost if one.info.id not in present]
    if not lost:
        return Recognition()
    cursor, been_here = None, False
    with suppress(PlatformError):
        for _ in range(PAGES):
            page = await platform.history(info.id, cursor)
            said = [post.message for post in page.posts]
            if same := await to_thread(_knowing_any, memory, lost, said):
                return Recognition(same)
            been_here |= any(message.author.role is Role.LORE for message in said)
            if not (cursor := page.older):
                break
    namesakes = [one for one in lost if one.info.name == info.name]
    return Recognition(suspects=(namesakes or (lost[::-1] if been_here else []))[:MAX_SUSPECTS])


def _may_have_moved(record: ChannelRecord, platform: Platform, new: ChannelInfo) -> bool:
    return (
        owns(platform, record.info.id)
        and record.info.id != new.id
        and record.info.kind != "dm"
        and record.presence in (Presence.PRESENT, Presence.REMOVED)
        and (record.announced or record.enrolment is EnrolmentState.STOPPED)
    )


def _knowing_any(memory: Memory, records: list[ChannelRecord], said: list[Message]) -> ChannelRecord | None:
    """The channel that holds or has erased one of the messages. An id is a time, to the microsecond."""
    for record in records:
        channel = memory.channel(record)
        with suppress(StorageError):
            if any(channel.was_deleted(one.id) or channel.message(one.id) for one in said):
                return record
    return None
