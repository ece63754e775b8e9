"""Which channels Lore remembers, and telling each of them so, once."""

import logging
from asyncio import Lock, to_thread
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

from adapters.platform import Card, Platform, PlatformError
from bot.notices import Notices
from memory.records import ChannelInfo, Erasure, Mark
from memory.workspace import Listing, Presence, Standing, Workspace

log = logging.getLogger(__name__)


class Enrolment:
    def __init__(
        self, workspace: Workspace, platform: Platform, notices: Notices, begin: Callable[[Listing], None]
    ) -> None:
        """`begin` hears of each channel in which Lore starts to listen, or listens again."""
        self._workspace = workspace
        self._platform = platform
        self._say = notices
        self._begin = begin
        self._announcing: dict[int, Lock] = defaultdict(Lock)

    async def listing(self, info: ChannelInfo) -> Listing | None:
        return await to_thread(self._workspace.listing, info.id)

    async def heard_in(self, info: ChannelInfo) -> Listing | None:
        """Where Lore hears only by invitation, hearing is proof of one. A DM needs none."""
        return await self._revise(
            info, present=True, invited=self._platform.by_invitation or info.kind == "dm"
        )

    async def invited(self, info: ChannelInfo) -> None:
        # Lore may have been put out unnoticed, and then its listing shows no change.
        if listing := await self.heard_in(info):
            self._begin(listing)

    async def changed(self, info: ChannelInfo, former_id: str | None) -> None:
        if former_id and (moved := await to_thread(self._workspace.listing, former_id)):
            self._begin(await to_thread(self._workspace.move, moved, info.id))
        await self._revise(info, present=False, invited=False)

    async def start(self, info: ChannelInfo) -> None:
        """Raises `PlatformError`, and does not start, if the channel cannot be told."""
        listing = await to_thread(self._workspace.register, info)
        if listing.presence is Presence.REMOVED:  # only a post can show that Lore is back in
            await to_thread(self._workspace.update, listing, announced=False)
        await self._announce(listing)
        await to_thread(self._workspace.update, listing, presence=Presence.PRESENT)
        self._begin(await to_thread(self._switch, listing, Mark.START, Standing.STARTED))

    async def stop(self, info: ChannelInfo) -> None:
        await to_thread(lambda: self._switch(self._workspace.register(info), Mark.STOP, Standing.STOPPED))

    async def _revise(self, info: ChannelInfo, *, present: bool, invited: bool) -> Listing | None:
        before = await self.listing(info) or (
            await to_thread(self._workspace.register, info) if invited else None
        )
        if not before:
            return None
        listing = before
        if _news(before, info, present=present) or (invited and before.standing is Standing.IMPORTED):
            listing = await to_thread(self._update, before, info, present=present, invited=invited)
        if listing.listening and not before.listening:
            self._begin(listing)
        if listing.listening and not listing.announced:
            try:
                await self._announce(listing)
            except PlatformError as error:
                log.warning("Lore could not announce itself in %s: %s", info.id, error)
        return listing

    def _update(self, listing: Listing, info: ChannelInfo, *, present: bool, invited: bool) -> Listing:
        workspace = self._workspace
        stopped = workspace.channel(listing).marks.stopped_at(workspace.clock())  # as an import can say
        with workspace.db.transaction():
            listing = workspace.find(listing.info.id)
            columns = _news(listing, info, present=present)
            # Only from this standing, so that a stop outlasts a new invitation.
            if invited and listing.standing is Standing.IMPORTED:
                columns["standing"] = Standing.STOPPED if stopped else Standing.INVITED
            return workspace.update(listing, **columns) if columns else listing

    def _switch(self, listing: Listing, mark: Mark, standing: Standing) -> Listing:
        workspace = self._workspace
        with workspace.db.transaction():
            workspace.ledger.record([Erasure(mark, listing.info.id, "", workspace.clock())])
            return workspace.update(listing, standing=standing)

    async def _announce(self, listing: Listing) -> None:
        async with self._announcing[listing.number]:
            if not (await to_thread(self._workspace.find, listing.info.id)).announced:
                hello = "hello_dm" if listing.info.kind == "dm" else "hello"
                await self._platform.announce(listing.info.id, Card(self._say(hello)))
                await to_thread(self._workspace.update, listing, announced=True)


class Visit(Enrolment):
    """The terminal talks in any channel that is not stopped, without starting it on its own platform."""

    async def listing(self, info: ChannelInfo) -> Listing:
        listing = await to_thread(self._workspace.find, info.id)
        stopped = listing.standing is Standing.STOPPED
        return listing if stopped else replace(listing, standing=Standing.STARTED, presence=Presence.PRESENT)

    async def heard_in(self, info: ChannelInfo) -> Listing:
        return await self.listing(info)

    async def _announce(self, listing: Listing) -> None:
        """The channel's members would not see it here, so their own platform still has to tell them."""


def _news(listing: Listing, info: ChannelInfo, *, present: bool) -> dict[str, str | bool]:
    """The listing's columns that are out of date."""
    known = listing.info
    if info.name == info.id.partition(":")[2]:  # a failed look-up gives the id as the name
        info = replace(known, shared=known.shared or info.shared)
    columns: dict[str, str | bool] = {}
    if info != known and info.id == known.id:
        columns |= {"name": info.name, "kind": info.kind, "shared": info.shared}
    if present and listing.presence is Presence.REMOVED:
        columns["presence"] = Presence.PRESENT
    return columns
