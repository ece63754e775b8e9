"""Telling people by DM what has become of a channel's facts. Only its readers hear its name and its words."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from adapters.platform import Card, PlatformError, Rights, owns
from bot.alerts import qualified
from bot.answering.channel_names import hiding_from
from bot.answering.reach import AccessUnknown
from bot.call import Services
from bot.notices import Notices, excerpt
from memory.api import ChannelMemory, ChannelRecord, Gap
from memory.records import Author, Role, Source
from memory.teaching import Pinned, without_mention

log = logging.getLogger(__name__)

MAX_NAME_CHARS = 80
QUESTION_CHARS = 160


async def tell(services: Services, person: str, record: ChannelRecord, card: Card) -> str | None:
    """Send a card about a channel, and return its message. None if it may not have arrived."""
    hide = hiding_from(Author(person, "", guest=True), [record.info.name])
    with suppress(PlatformError):
        if await services.platform.rights(record.info.id, person) is not Rights.GUEST:
            hide = str
    try:
        return await services.platform.whisper(person, replace(card, text=hide(card.text)))
    except PlatformError as error:
        log.warning("Lore could not tell %s of a pin: %s", person, error)
        return None


async def reads(services: Services, person: str, record: ChannelRecord) -> bool:
    """Whether it is certain that the channel's words may go to someone by DM."""
    with suppress(AccessUnknown):
        return owns(services.platform, person) and await services.reach.may_read(
            Author(person, ""), record, there=False
        )
    return False


async def admins_who_read(services: Services, record: ChannelRecord) -> list[str]:
    known = list(map(qualified, services.settings.lore_admins))
    with suppress(PlatformError):
        known += await services.platform.admins()
    found = []
    for one in dict.fromkeys(known):
        with suppress(PlatformError):
            if await reads(services, one, record) and await services.is_admin(one, record.info):
                found.append(one)
    return found


async def tell_askers(
    services: Services, channel: ChannelMemory, gap: Gap, pinned: Sequence[Pinned], *, but: Sequence[str]
) -> int:
    """Give a gap's askers its answer, and say how many were reached."""
    record, told = channel.record, 0
    answer = [f"> {excerpt(one.fact.statement, len(one.fact.statement))}" for one in pinned]
    for asker in gap.askers:
        if asker.id not in but and asker.role is not Role.BOT and await reads(services, asker.id, record):
            say = await services.languages.of(asker.id)
            lead = say("gap.answered", channel=name_of(record), question=question_of(gap, say))
            card = Card("\n".join([f"{lead} [1]", *answer]), (source_of(gap, channel),))
            told += await tell(services, asker.id, record, card) is not None
    return told


def question_of(gap: Gap, say: Notices) -> str:
    """A gap's question, so that it can be read on its own."""
    asked, before = (excerpt(without_mention(one), QUESTION_CHARS) for one in (gap.text, gap.follows))
    return say("gap.follows", question=asked, before=before) if before else asked


def source_of(gap: Gap, channel: ChannelMemory) -> Source:
    return Source(gap.askers[0].name, gap.time.astimezone(channel.clock().tzinfo), url=gap.url)


def name_of(record: ChannelRecord) -> str:
    return excerpt(record.info.name, MAX_NAME_CHARS)
