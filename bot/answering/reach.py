"""Which channels an answer may draw on. The platform is asked each time, and doubt means no."""

import logging
from asyncio import to_thread
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta

from adapters.platform import Access, Audience, Platform, PlatformError, Rights, Unreadable, owns
from bot.answering.delivery import Guard, unguarded
from memory.api import ChannelRecord, Memory, Presence
from memory.api.scope import Scope
from memory.records import LIBRARY, Author, ChannelInfo, ReachLevel

log = logging.getLogger(__name__)

RECHECK = timedelta(minutes=1)  # how often the platform is asked again while an answer is written


class AccessEnded(Exception):
    """Whoever reads the answer may not, or may no longer, read a channel that the answer draws on."""

    notice = "no_access"


class AccessUnknown(AccessEnded):
    """The platform is too busy, or too broken, to say who may read what."""

    notice = "access_unknown"


class AudienceUnknown(AccessUnknown):
    """It is not certain that everyone who reads a channel may read the others."""

    notice = "reach.only_here"


class Reach:
    def __init__(
        self,
        memory: Memory,
        platform: Platform,
        level: ReachLevel,
        *,
        operator: bool = False,
        library: bool = False,
    ) -> None:
        """The `operator`, at the terminal, belongs to no one platform."""
        self.wide = level >= ReachLevel.WORKSPACE
        self._open = level >= ReachLevel.OPEN
        self._memory = memory
        self._platform = platform
        self._operator = operator
        self._has_library = library

    async def readable(
        self, asker: Author, here: ChannelRecord | None = None, *, background: bool = False
    ) -> dict[ChannelRecord, Access]:
        """The channels that may be drawn on for the asker's eyes only. None with the default reach.

        One that may not be used elsewhere counts only if it is `here`, where the asker asks. No DM counts.
        """
        if not self.wide:
            return {}
        return await self._allowed(asker, await self._candidates(here), here, background=background)

    async def scope_here(self, asker: Author, here: ChannelRecord) -> Scope:
        """The channel in which the asker has just spoken, if they may read its history."""
        if not self._platform.speakers_may_read and not await self.may_read(asker, here):
            raise AccessEnded
        return self._memory.scope(here)

    async def private_scope(
        self, asker: Author, here: ChannelRecord | None, *, joined: bool = False
    ) -> Scope:
        """All that a private answer may draw on. With `joined`, only the channels that the asker is in."""
        here = here if here and here.listening else None
        library = [] if joined else await self._library_for(asker, here)
        if not self.wide:
            return self._memory.scope(here and (await self.scope_here(asker, here)).here, library)
        readable = await self.readable(asker, here)
        others = [
            record
            for record, access in readable.items()
            if record.number != (here and here.number) and (access is Access.JOINED or not joined)
        ]
        confirmed = here and (here.info.kind == "dm" or here.number in {one.number for one in readable})
        return self._memory.scope(here if confirmed else None, [*others, *library])

    async def posted_scope(self, here: ChannelRecord) -> Scope:
        """All that an answer posted in a channel may draw on. Raises `AudienceUnknown`."""
        try:
            return self._memory.scope(here, await self._readable_by_all(here, await self._postable(here)))
        except AccessUnknown:
            raise AudienceUnknown from None

    def posted_guard(self, scope: Scope) -> Guard:
        """A check for an answer that is being posted. It raises `AccessEnded`.

        It notices at once if another channel is closed or stopped. It asks the platform again before another
        channel's words are shown, after each event that may have changed an audience, and each minute.
        """
        here, others = scope.here, [record for record in scope.records if record != scope.here]
        if not (here and others):
            return unguarded
        numbers = {record.number for record in others}
        asked, changes = self._memory.clock(), self._platform.audience_changes

        async def check(shown: Collection[int] = ()) -> None:
            nonlocal asked, changes
            if not numbers <= {one.number for one in await self._postable(here)}:
                raise AccessEnded
            now, changed = self._memory.clock(), self._platform.audience_changes
            if numbers.intersection(shown) or changed != changes or now - asked >= RECHECK:
                asked, changes = now, changed
                if await self._readable_by_all(here, others) != others:
                    raise AccessEnded

        return check

    async def only_full_members(self, here: ChannelRecord) -> bool:
        """Whether it is certain that no guest or outsider reads the channel. Under any reach."""
        with suppress(AccessUnknown):
            return (await self._audience(here, ())).full_members
        return False

    async def has_more_than(self, scope: Scope) -> bool:
        """Whether a private answer, to anyone at all, could draw on a channel that the scope lacks."""
        with suppress(AccessUnknown):
            possible = [*await self._candidates(None), *await self._library(None)] if self.wide else []
            return bool({one.number for one in possible} - {one.number for one in scope.records})
        return True

    def guard(self, asker: Author, scope: Scope, *, background: bool = False) -> Guard:
        """A check for an answer that is being written for the asker. It raises `AccessEnded`.

        It notices at once if another channel is closed or stopped. It asks the platform again about the
        channels whose words are about to be shown, and about all of them each minute.
        """
        asked = self._memory.clock()
        records = [record for record in scope.records if record.info.kind != "dm"]
        others = {
            record.number for record in records if record != scope.here and record.info.id != LIBRARY.id
        }

        async def check(shown: Collection[int] = ()) -> None:
            nonlocal asked
            if others and not others <= {one.number for one in await self._candidates(None)}:
                raise AccessEnded
            overdue = self._memory.clock() - asked >= RECHECK
            due = [record for record in records if overdue or record.number in shown]
            if len(await self._allowed(asker, due, scope.here, background=background)) < len(due):
                raise AccessEnded
            asked = self._memory.clock() if overdue else asked

        return check

    async def may_read(self, asker: Author, record: ChannelRecord, *, there: bool = True) -> bool:
        """Whether a channel's text may be shown to someone: `there` in the channel, or else by DM."""
        if record.presence is Presence.DELETED:
            return False
        # Nobody leaves a DM, and only its owner is ever given one of its buttons.
        return record.info.kind == "dm" or bool(
            await self._allowed(asker, [record], record if there else None)
        )

    async def is_closed(self, record: ChannelRecord) -> bool:
        """Whether an admin has closed the channel, or the one that it is a private thread of."""
        return await self._is_closed(record, await to_thread(self._memory.closed.numbers))

    async def first_step(self) -> str | None:
        """While Lore remembers no channel at all, the notice that says how to start it."""
        every = await to_thread(self._memory.channels.all)
        if any(one.info.kind != "dm" and self._is_served(one) for one in every):
            return None
        return "no_channel_yet.invite" if self._platform.by_invitation else "no_channel_yet.start"

    async def why_not_here(self, here: ChannelInfo | None) -> str:
        """The notice for a command in a place that Lore does not remember, with the step that mends it."""
        record = await to_thread(self._memory.channels.get, here.id) if here else None
        if not here or (record and record.presence is Presence.PRESENT):
            return "not_started"
        if here.kind == "dm":
            return await self.first_step() or "not_started_dm"
        return "not_invited" if self._platform.by_invitation else "not_started"

    async def _is_closed(self, record: ChannelRecord, closed: set[int]) -> bool:
        if record.number in closed or not closed or record.info.kind != "private":
            return record.number in closed
        with _asking_the_platform():
            try:
                parent = await self._platform.parent_of(record.info.id)
            except Unreadable:
                return True
        found = await to_thread(self._memory.channels.get, parent) if parent else None
        return bool(found and found.number in closed)

    async def _candidates(self, here: ChannelRecord | None) -> list[ChannelRecord]:
        """The channels that may be used elsewhere, and `here`."""
        every, closed = await to_thread(lambda: (self._memory.channels.all(), self._memory.closed.numbers()))
        return [
            record
            for record in every
            if record.info.kind != "dm"
            and self._is_served(record)
            and (
                record.number == (here and here.number)
                or (self._was_told(record) and not await self._is_closed(record, closed))
            )
        ]

    async def _library(self, here: ChannelRecord | None) -> list[ChannelRecord]:
        """The library, if one is set and the question is not asked in it."""
        record = await to_thread(self._memory.channels.get, LIBRARY.id) if self._has_library else None
        return [record] if record and record.number != (here and here.number) else []

    async def _library_for(self, asker: Author, here: ChannelRecord | None) -> list[ChannelRecord]:
        """The library, if it is certain that the asker is a full member."""
        with suppress(AccessUnknown), _asking_the_platform():
            library = await self._library(here)
            if library and await self._platform.rights(LIBRARY.id, asker.id) is not Rights.GUEST:
                return library
        return []

    async def _postable(self, here: ChannelRecord) -> list[ChannelRecord]:
        """The other channels whose words may be posted elsewhere, if the audience there may read them."""
        return await self._library(here) + [
            record
            for record in (await self._candidates(None) if self._open else ())
            if record.number != here.number
            and (record.info.kind == "public" if self._operator else record.greeted_reach >= ReachLevel.OPEN)
        ]

    async def _readable_by_all(
        self, here: ChannelRecord, others: Sequence[ChannelRecord]
    ) -> list[ChannelRecord]:
        if not others:
            return []
        audience = await self._audience(here, [one for one in others if one.info.id != LIBRARY.id])
        readable = {*audience.may_read, *[LIBRARY.id] * audience.full_members}
        return [record for record in others if record.info.id in readable]

    async def _audience(self, here: ChannelRecord, others: Sequence[ChannelRecord]) -> Audience:
        with _asking_the_platform():
            return await self._platform.audience(here.info.id, [one.info.id for one in others])

    def _is_served(self, record: ChannelRecord) -> bool:
        if self._operator:
            return record.presence is not Presence.DELETED and record.info.id != LIBRARY.id
        return record.answerable and owns(self._platform, record.info.id)

    def _was_told(self, record: ChannelRecord) -> bool:
        return self._operator or record.greeted_reach >= ReachLevel.WORKSPACE

    async def _allowed(
        self,
        asker: Author,
        records: Sequence[ChannelRecord],
        here: ChannelRecord | None,
        *,
        background: bool = False,
    ) -> dict[ChannelRecord, Access]:
        found: dict[str, Access] = {}
        if channels := [one.info.id for one in records if one.info.id != LIBRARY.id]:
            with _asking_the_platform():
                found |= await self._platform.access(asker.id, channels, background=background)
        if len(channels) < len(records) and (self._operator or await self._library_for(asker, None)):
            found[LIBRARY.id] = Access.OPEN
        return {
            record: access
            for record in records
            if (access := found.get(record.info.id))
            and (access is not Access.INSIDE or record.number == (here and here.number))
        }


@contextmanager
def _asking_the_platform() -> Iterator[None]:
    try:
        yield
    except PlatformError as error:
        log.warning("Lore could not learn who may read what. %s", error)
        raise AccessUnknown from None
