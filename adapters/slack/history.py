"""Reads of history, paced so that a member's question never waits behind a backfill."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from adapters.platform import Archived, Page, PlatformError, Posted, PutOut, ThreadHead, Unreadable
from adapters.slack.api import Api, Pacer, Refusal, listing, pages
from adapters.slack.blocks import Json
from adapters.slack.posts import Posts

BACKGROUND_CALLS = 40  # of a method's 50 a minute; trades a backfill's speed against room for questions
FORBIDDEN = {"access_denied", "missing_scope", "no_permission"}
OUTSIDE = {"channel_not_found", "not_in_channel"}


class History:
    """All ids here are Slack's own."""

    def __init__(self, api: Api, posts: Posts) -> None:
        self._pacer = Pacer(api, BACKGROUND_CALLS)
        self._posts = posts
        self._timings = api.timings

    async def page(self, channel: str, cursor: str | None) -> Page:
        """The cursor is a message's id, since Slack's own cursors expire."""
        try:
            raws, more = await self._stretch(channel, cursor)
        except PutOut as error:
            await self._posts.directory.refreshed(channel)
            raise Archived(str(error)) if channel in self._posts.directory.archived else error from None
        outside_threads = [raw for raw in raws if raw.get("thread_ts") in (None, raw["ts"])]
        # A root that is only a tombstone still heads its thread.
        heads = [ThreadHead(raw["ts"], raw.get("latest_reply")) for raw in raws if raw.get("reply_count")]
        posts = await self._read(channel, outside_threads, patient=True)
        return Page(tuple(posts), tuple(heads), raws[-1]["ts"] if more else None)

    async def thread(self, channel: str, root: str, after: str | None, *, urgent: bool) -> list[Posted]:
        try:
            async with asyncio.timeout(self._timings.urgent_read if urgent else None):
                raws = await self._replies(channel, root, after, urgent=urgent)
                return await self._read(channel, raws, patient=not urgent)
        except TimeoutError:
            raise PlatformError("Slack did not give a thread in time") from None

    async def _stretch(self, channel: str, before: str | None) -> tuple[list[Json], bool]:
        """The newest messages before one, and whether there are older ones."""
        with _reading():
            stretches = pages(
                self._pacer.call, "conversations.history", "messages", channel=channel, latest=before
            )
            async for raws, more in stretches:
                if raws:
                    return sorted(raws, key=lambda raw: float(raw["ts"]), reverse=True), more
        return [], False

    async def _replies(self, channel: str, root: str, after: str | None, *, urgent: bool) -> list[Json]:
        call = self._pacer.at_once if urgent else self._pacer.call
        try:
            with _reading():
                raws = await listing(
                    call, "conversations.replies", "messages", channel=channel, ts=root, oldest=after
                )
        except Refusal as refusal:
            if refusal.code != "thread_not_found":
                raise
            return []
        # Every page repeats the root.
        return list({raw["ts"]: raw for raw in raws}.values())

    async def _read(self, channel: str, raws: Sequence[Json], *, patient: bool) -> list[Posted]:
        await self._posts.directory.identified()
        # Slack leaves out an empty list of reactions. That means none only if it is telling of others.
        if any("reactions" in raw for raw in raws):
            raws = [{"reactions": [], **raw} for raw in raws]
        return await self._posts.read(channel, raws, patient=patient)


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        if refusal.code in OUTSIDE:
            raise PutOut(str(refusal)) from None
        if refusal.code in FORBIDDEN:
            raise Unreadable(str(refusal)) from None
        raise
