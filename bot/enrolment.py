"""Which channels Lore remembers, and telling each of them so, once."""

import logging
from asyncio import Lock, to_thread
from collections import defaultdict
from dataclasses import replace

from adapters.platform import Platform, PlatformError
from bot.notices import Notices
from memory.records import ChannelInfo, Erasure, Mark
from memory.workspace import Listing, Presence, Standing, Workspace

log = logging.getLogger(__name__)


class Enrolment:
    def __init__(self, workspace: Workspace, platform: Platform, notices: Notices) -> None:
        self._workspace = workspace
        self._platform = platform
        self._say = notices
        self._announcing: dict[int, Lock] = defaultdict(Lock)

    async def heard_in(self, info: ChannelInfo) -> Listing | None:
        """Where Lore hears only by invitation, hearing is proof of one. A DM needs none."""
        if self._platform.by_invitation or info.kind == "dm":
            return await self.invited(info)
        return await self.changed(info, present=True)

    async def invited(self, info: ChannelInfo) -> Listing:
        listing = await to_thread(self._invite, info)
        if listing.listening and not listing.announced:
            try:
                await self._announce(listing)
            except PlatformError as error:
                log.warning("Lore could not announce itself in %s: %s", info.id, error)
        return listing

    async def changed(
        self, info: ChannelInfo, former_id: str | None = None, *, present: bool = False
    ) -> Listing | None:
        def change() -> Listing | None:
            if former_id and (moved := self._workspace.listing(former_id)):
                self._workspace.move(moved, info.id)
            listing = self._workspace.listing(info.id)
            return listing and self._refreshed(listing, info, present=present)

        return await to_thread(change)

    async def start(self, info: ChannelInfo) -> Listing:
        """Raises `PlatformError`, and does not start, if the channel cannot be told."""
        listing = await to_thread(self._workspace.register, info)
        await self._announce(listing)
        return await to_thread(self._switch, listing, Mark.START, Standing.STARTED)

    async def stop(self, info: ChannelInfo) -> None:
        await to_thread(lambda: self._switch(self._workspace.register(info), Mark.STOP, Standing.STOPPED))

    def _invite(self, info: ChannelInfo) -> Listing:
        workspace = self._workspace
        listing = self._refreshed(workspace.listing(info.id) or workspace.register(info), info, present=True)
        if listing.standing is not Standing.IMPORTED:
            return listing  # a stop outlasts a new invitation
        if workspace.channel(listing).marks.stopped_at(workspace.clock()):  # one that came with an import
            return workspace.update(listing, standing=Standing.STOPPED)
        return workspace.update(listing, standing=Standing.INVITED)

    def _refreshed(self, listing: Listing, info: ChannelInfo, *, present: bool) -> Listing:
        looked_up = info.name != info.id.partition(":")[2]  # a failed look-up gives the id as the name
        if looked_up and info != listing.info and info.id == listing.info.id:
            listing = self._workspace.update(listing, name=info.name, kind=info.kind, shared=info.shared)
        if present and listing.presence is Presence.REMOVED:
            listing = self._workspace.update(listing, presence=Presence.PRESENT)
        return listing

    def _switch(self, listing: Listing, mark: Mark, standing: Standing) -> Listing:
        workspace = self._workspace
        with workspace.db.transaction():
            workspace.ledger.record([Erasure(mark, listing.info.id, "", workspace.clock())])
            return workspace.update(listing, standing=standing, presence=Presence.PRESENT)

    async def _announce(self, listing: Listing) -> None:
        async with self._announcing[listing.number]:
            if not (await to_thread(self._workspace.find, listing.info.id)).announced:
                hello = "hello_dm" if listing.info.kind == "dm" else "hello"
                await self._platform.announce(listing.info.id, self._say(hello))
                await to_thread(self._workspace.update, listing, announced=True)


class Visit(Enrolment):
    """The terminal talks in any channel that is not stopped, without starting it on its own platform."""

    async def heard_in(self, info: ChannelInfo) -> Listing | None:
        listing = await to_thread(self._workspace.find, info.id)
        stopped = listing.standing is Standing.STOPPED
        return listing if stopped else replace(listing, standing=Standing.STARTED, presence=Presence.PRESENT)
