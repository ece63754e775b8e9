"""Which channels Lore remembers, and telling each of them so, once."""

import logging
from asyncio import Lock, to_thread
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from adapters.platform import Card, Platform, PlatformError, owns
from bot.alerts import Alerts
from bot.languages import Languages
from bot.sync.moved_channels import recognise
from memory.api import ChannelRecord, EnrolmentState, Memory, Presence
from memory.records import ChannelInfo, ReachLevel

log = logging.getLogger(__name__)


class Enrolment:
    def __init__(
        self,
        memory: Memory,
        platform: Platform,
        languages: Languages,
        reach: ReachLevel,
        alert: Alerts,
        begin: Callable[[ChannelRecord], None],
    ) -> None:
        """`begin` hears of each channel in which Lore starts to listen, or listens again."""
        self._memory = memory
        self._platform = platform
        self._languages = languages
        self.say = languages.public
        self._reach = reach
        self._alert = alert
        self._begin = begin
        self._recognising = Lock()
        self._announcing: dict[int, Lock] = defaultdict(Lock)
        self._untold: set[int] = set()  # the channels in which the greeting was refused
        self._regreeting_failed = False
        self._own_dms: dict[str, str | None] = {}  # with whom, where that is known

    async def record(self, info: ChannelInfo) -> ChannelRecord | None:
        return await to_thread(self._memory.channels.get, info.id)

    async def heard_in(
        self, info: ChannelInfo, joined: Sequence[ChannelInfo] | None = None, *, speaker: str | None = None
    ) -> ChannelRecord | None:
        """Update the record of a channel that an event came from.

        Where Lore hears only by invitation, hearing is proof of one. A DM needs none.
        """
        if info.kind == "dm":
            self._own_dms[info.id] = speaker
        elif self._platform.by_invitation and await self._recognise(info, joined):
            await to_thread(self._hold, info)
            await self._alert("moved", channel=info.id)
        return await self._revise(
            info, present=True, invited=self._platform.by_invitation or info.kind == "dm"
        )

    async def invited(self, info: ChannelInfo) -> ChannelRecord | None:
        # Lore may have been put out unnoticed, and then its record shows no change.
        if record := await self.heard_in(info):
            self._begin(record)
        return record

    async def reconnected(self) -> None:
        """Take up the invitations that were missed, and note which channels are still to be told."""
        for info in (joined := await self._platform.invitations()):
            await self.heard_in(info, joined)
        await self.greet_where_due()
        records = await to_thread(self._memory.channels.all)
        self._untold |= {one.number for one in records if owns(self._platform, one.info.id) and untold(one)}

    async def tell_untold(self) -> list[ChannelRecord]:
        """Try the refused greetings again, and return the channels that still refuse their first."""
        if self._regreeting_failed:
            await self.greet_where_due()
        if not self._untold:
            return []
        records = await to_thread(self._memory.channels.with_numbers, list(self._untold))
        self._untold -= {record.number for record in records}
        return list(filter(untold, [await self._tell(record) for record in records if untold(record)]))

    async def greet_where_due(self) -> None:
        """Greet again the channels that were told of a narrower reach. Until then they are kept to that."""
        self._regreeting_failed = False
        for record in await to_thread(self._memory.channels.all):
            if record.listening and owns(self._platform, record.info.id):
                await self._greet_again(record)

    async def possible_former_selves(self, info: ChannelInfo) -> list[ChannelRecord]:
        """The channels that this one may have been under another id, where Lore cannot tell by itself."""
        with suppress(PlatformError):
            return await self._recognise(info, None, held_too=True)
        return []

    async def changed(self, info: ChannelInfo, former_id: str | None) -> None:
        if former_id and (moved := await to_thread(self._memory.channels.get, former_id)):
            self._begin(await to_thread(self._memory.move, moved, info.id))
        await self._revise(info, present=False, invited=False)

    async def start(self, info: ChannelInfo) -> None:
        """Tell the channel and start to listen.

        Raises `PlatformError`, and does not start, if it cannot be told. A new one then starts once it can.
        """
        known = await self.record(info)
        # A slash command can come from a DM between two other people, which looks like Lore's own.
        if info.kind == "dm" and info.id not in self._own_dms and not (known and known.announced):
            raise PlatformError("A DM starts with its first message to Lore.")
        record = await to_thread(self._memory.channels.register, info)
        if record.presence is Presence.REMOVED:  # only a post can show that Lore is back in
            await to_thread(self._memory.channels.update, record, announced=False)
        try:
            await self._announce(record)
        except PlatformError:
            await to_thread(self._update, record, info, present=False, invited=True)
            self._untold.add(record.number)
            raise
        await to_thread(self._memory.channels.update, record, presence=Presence.PRESENT)
        self._begin(await to_thread(self._memory.switch, record, on=True))

    async def stop(self, info: ChannelInfo) -> None:
        await to_thread(lambda: self._memory.switch(self._memory.channels.register(info), on=False))

    async def _recognise(
        self, info: ChannelInfo, joined: Sequence[ChannelInfo] | None, *, held_too: bool = False
    ) -> list[ChannelRecord]:
        """Give a channel that only seems new its former record. Returns the suspects, if that is in doubt."""

        async def seems_new() -> bool:
            record = await self.record(info)
            return not record or (
                not record.announced and (held_too or record.enrolment is EnrolmentState.IMPORTED)
            )

        if not await seems_new():
            return []
        async with self._recognising:
            if not await seems_new():
                return []
            found = await recognise(self._memory, self._platform, info, joined)
            if found.same:
                self._begin(await to_thread(self._memory.move, found.same, info.id))
            return found.suspects

    def _hold(self, info: ChannelInfo) -> None:
        """Leave a channel for an admin to start. The ledger is not told, so its history is read then."""
        channels = self._memory.channels
        channels.update(channels.register(info), enrolment=EnrolmentState.STOPPED)

    async def _greet_again(self, record: ChannelRecord) -> None:
        if record.greeted_reach < self._reach and record.info.kind != "dm":
            try:
                await self._announce(record)
            except PlatformError as error:
                log.warning("Lore could not tell %s of the wider reach: %s", record.info.id, error)
                self._regreeting_failed = True

    async def _revise(self, info: ChannelInfo, *, present: bool, invited: bool) -> ChannelRecord | None:
        before = await self.record(info) or (
            await to_thread(self._memory.channels.register, info) if invited else None
        )
        if not before:
            return None
        record = before
        if _with_news(before, info, present=present) != before or (
            invited and before.enrolment is EnrolmentState.IMPORTED
        ):
            record = await to_thread(self._update, before, info, present=present, invited=invited)
        if untold(record):
            return await self._tell(record)
        if record.listening and not before.listening:
            self._begin(record)
            await self._greet_again(record)
        return record

    async def _tell(self, record: ChannelRecord) -> ChannelRecord:
        """Greet a channel, and only then begin to listen."""
        try:
            await self._announce(record)
        except PlatformError as error:
            log.warning("Lore could not announce itself in %s: %s", record.info.id, error)
            self._untold.add(record.number)
            return await to_thread(self._memory.channels.revise, record, _waiting)
        record = await to_thread(self._memory.channels.find, record.info.id)
        self._begin(record)
        return record

    def _update(
        self, record: ChannelRecord, info: ChannelInfo, *, present: bool, invited: bool
    ) -> ChannelRecord:
        stopped = self._memory.channel(record).stopped()

        def revised(latest: ChannelRecord) -> ChannelRecord:
            # Only from this state, so that a stop outlasts a new invitation.
            if invited and latest.enrolment is EnrolmentState.IMPORTED:
                latest = replace(
                    latest, enrolment=EnrolmentState.STOPPED if stopped else EnrolmentState.INVITED
                )
            return _with_news(latest, info, present=present)

        return self._memory.channels.revise(record, revised)

    async def _announce(self, record: ChannelRecord) -> None:
        """Post the greeting, unless the channel has had one that tells the truth."""
        async with self._announcing[record.number]:
            now, closed = await to_thread(
                lambda: (self._memory.channels.find(record.info.id), self._memory.closed.numbers())
            )
            dm = now.info.kind == "dm"
            if now.announced and (dm or now.greeted_reach >= self._reach or now.number in closed):
                return
            hello = "hello_dm" if dm else "hello_again" if now.announced else "hello"
            reader = self._own_dms.get(record.info.id)
            say = await self._languages.of(reader) if reader else self.say
            await self._platform.announce(record.info.id, Card(say(hello)))
            await to_thread(self._memory.channels.update, record, announced=True, greeted_reach=self._reach)


class TerminalEnrolment(Enrolment):
    """The terminal talks in any channel that is not stopped, without starting it on its own platform."""

    async def record(self, info: ChannelInfo) -> ChannelRecord:
        record = await to_thread(self._memory.channels.find, info.id)
        stopped = record.enrolment is EnrolmentState.STOPPED
        return (
            record
            if stopped
            else replace(record, enrolment=EnrolmentState.STARTED, presence=Presence.PRESENT, announced=True)
        )

    async def heard_in(
        self, info: ChannelInfo, joined: Sequence[ChannelInfo] | None = None, *, speaker: str | None = None
    ) -> ChannelRecord:
        self._own_dms[info.id] = speaker
        return await self.record(info)

    async def _announce(self, record: ChannelRecord) -> None:
        """Tell nobody: the channel's members would not see it here, so their own platform still has to."""


def untold(record: ChannelRecord) -> bool:
    """Whether all that the channel lacks is its greeting."""
    return not record.announced and replace(record, announced=True).listening


def _waiting(record: ChannelRecord) -> ChannelRecord:
    """A start from the terminal has told nobody, so it counts as an invitation."""
    started = record.enrolment is EnrolmentState.STARTED and not record.announced
    return replace(record, enrolment=EnrolmentState.INVITED) if started else record


def _with_news(record: ChannelRecord, info: ChannelInfo, *, present: bool) -> ChannelRecord:
    """The record, with what an event says about its channel."""
    known = record.info
    if info.name == info.id.partition(":")[2]:  # a failed look-up gives the id as the name
        info = replace(known, shared=known.shared or info.shared)
    back = present and record.presence in (Presence.REMOVED, Presence.ARCHIVED)
    return replace(
        record,
        info=info if info.id == known.id else known,
        presence=Presence.PRESENT if back else record.presence,
    )
