"""Translates Slack's events into those of the platform protocol."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

from cachetools import FIFOCache

from adapters.platform import (
    ChannelChanged,
    Deleted,
    Event,
    FileChanged,
    FileDeleted,
    Invited,
    Posted,
    Reacted,
    Removed,
    Renamed,
)
from adapters.slack import attachments, reactions
from adapters.slack.api import Api
from adapters.slack.blocks import Json
from adapters.slack.directory import Directory
from adapters.slack.files import uploads
from adapters.slack.messages import PREFIX, read_message, read_user
from adapters.slack.posts import Posts
from adapters.slack.responses import NO_GROUP_DMS, Responder
from memory.records import ChannelInfo

REMEMBERED = 10_000  # reactions, and as many edits; Slack's last retry comes within minutes


class Events:
    def __init__(self, api: Api, directory: Directory) -> None:
        self._api = api
        self._directory = directory
        self._posts = Posts(api, directory)
        self._reactions = FIFOCache[Hashable, str](REMEMBERED)
        self._versions = FIFOCache[Hashable, str](REMEMBERED)  # the reported time of each last edit

    async def event(self, payload: Json) -> Event | None:
        event = payload["event"]
        shared = bool(payload.get("is_ext_shared_channel"))
        match event:
            case {"type": "message" | "app_mention"}:
                return await self._message(event, shared)
            case {"type": "member_joined_channel", "user": self._directory.workspace.lore_user}:
                return await self._invited(event["channel"], shared)
            case {"type": "member_joined_channel", "user": user, "channel": channel}:
                self._directory.roster.joined(user, channel)
            case {"type": "reaction_added" | "reaction_removed", "item": {"type": "message"}}:
                return self._reacted(event)
            case {"type": "file_deleted", "file_id": file}:
                return FileDeleted(file)
            case {"type": "file_change", "file_id": file}:
                return await self._file_changed(file)
            case {"type": "user_change", "user": user}:
                return self._user_change(user)
        return await self._channel_event(event)

    async def _invited(self, channel: str, shared: bool) -> Invited | None:
        info = await self._directory.refreshed(channel)
        return None if self._directory.is_group_dm(channel) else Invited(_marked(info, shared))

    async def _file_changed(self, file_id: str) -> FileChanged | None:
        file = await self._api.field("files.info", "file", file=file_id)
        shared_in = tuple(
            PREFIX + one for kind in ("channels", "groups", "ims") for one in file.get(kind) or []
        )
        owner = file.get("user", "")
        found = uploads(self._api, {"files": [file]}, Responder(self._api, owner, owner).respond)
        return next((FileChanged(upload, shared_in) for upload in found if upload.editable), None)

    async def _message(self, event: Json, shared: bool) -> Event | None:
        channel = event["channel"]
        if event.get("channel_type") == "mpim":
            self._directory.group_dms.add(channel)
        match event:
            case {"subtype": "message_deleted", "deleted_ts": ts}:
                return Deleted(PREFIX + channel, (ts,))
            # This is how a thread's root is deleted while its replies stand.
            case {"subtype": "message_changed", "message": {"subtype": "tombstone", "ts": ts}}:
                return Deleted(PREFIX + channel, (ts,))
            case {"subtype": "message_changed"}:
                edited = await self._edit(event, shared)
                return edited and replace(edited, current=True)
            case {"subtype": "channel_convert_to_private"}:
                return await self._changed(channel, kind="private")
            case {"subtype": "channel_convert_to_public"}:
                return await self._changed(channel)
        return await self._posted(channel, event, shared)

    async def _edit(self, event: Json, shared: bool) -> Posted | None:
        channel, raw = event["channel"], event["message"]
        previous = event.get("previous_message") or {}
        # Link previews, reply counts and language detection all come as changes too.
        if self._contents(raw, channel) == self._contents(previous, channel):
            previewed = attachments.previews(raw) != attachments.previews(previous)
            return await self._previewed(channel, raw, shared) if previewed else None
        # The event's own time is finer than `edited`, which a bot's update does not even have.
        if changed := event.get("event_ts") or event.get("ts"):
            version = max(changed, (raw.get("edited") or {}).get("ts", "0"), key=float)
            self._versions[self._version_key(raw, channel)] = version
            raw = raw | {"edited": {"ts": version}}
        return await self._posted(channel, raw, shared)

    async def _previewed(self, channel: str, raw: Json, shared: bool) -> Posted | None:
        """The same version of the message, which asks for no second answer."""
        if version := self._versions.get(self._version_key(raw, channel)):
            raw = raw | {"edited": {"ts": version}}
        posted = await self._posted(channel, raw, shared)
        return posted and posted.unaddressed()

    def _reacted(self, event: Json) -> Reacted | None:
        channel, ts = event["item"]["channel"], event["item"]["ts"]
        key = (channel, ts, *(event.get(field) for field in ("type", "user", "reaction", "event_ts")))
        if key in self._reactions or self._directory.is_group_dm(channel):
            return None
        self._reactions[key] = ts
        change = 1 if event["type"] == "reaction_added" else -1
        return Reacted(PREFIX + channel, ts, reactions.emoji(event["reaction"]), change)

    def _version_key(self, raw: Json, channel: str) -> Hashable:
        """Holds a hash of the words, since they may be erased while it is cached."""
        return channel, raw.get("ts"), hash(self._contents(raw, channel))

    def _contents(self, raw: Json, channel: str) -> object:
        # With nobody's name known, a mention reads as an id, which tells namesakes apart.
        message = read_message(raw, channel, replace(self._directory.workspace, people={}))
        return message and (raw.get("text"), message.text, *(file.id for file in message.files))

    async def _posted(self, channel: str, raw: Json, shared: bool) -> Posted | None:
        if not (posts := await self._posts.read(channel, [raw])):
            return None
        if not self._directory.is_group_dm(channel):
            return replace(posts[0], channel=_marked(posts[0].channel, shared))
        if posts[0].mention and raw.get("type") == "app_mention":
            await posts[0].mention.respond(NO_GROUP_DMS)
        return None

    async def _channel_event(self, event: Json) -> Event | None:
        match event:
            case {"type": "channel_left" | "group_left", "channel": channel}:
                await self._directory.refreshed(channel)  # archiving puts Lore out too
                return Removed(PREFIX + channel, archived=channel in self._directory.archived)
            case {"type": "channel_archive" | "group_archive", "channel": channel}:
                self._directory.channels.expire(channel)
                return Removed(PREFIX + channel, archived=True)
            case {"type": "channel_unarchive" | "group_unarchive", "channel": channel}:
                described = await self._api.field("conversations.info", "channel", channel=channel)
                self._directory.channels.expire(channel)
                return (
                    await self._invited(channel, False)
                    if described.get("is_member")
                    else Removed(PREFIX + channel)
                )
            case {"type": "channel_deleted" | "group_deleted", "channel": channel}:
                return Removed(PREFIX + channel, deleted=True)
            case {"type": "channel_rename" | "group_rename", "channel": {"id": channel, "name": name}}:
                return await self._changed(channel, name=name)
            case {"type": "channel_shared", "channel": channel}:
                return await self._changed(channel, shared=True)
            case {"type": "channel_unshared", "channel": channel}:
                return await self._changed(channel, shared=bool(event.get("is_ext_shared")))
            case {"type": "channel_id_changed", "old_channel_id": old, "new_channel_id": new}:
                return ChannelChanged(await self._directory.refreshed(new), former_id=PREFIX + old)
        return None

    async def _changed(self, channel: str, **told: Any) -> ChannelChanged:
        """What the event tells holds even if the look-up fails or lags."""
        self._directory.roster.changes += 1
        info = replace(await self._directory.refreshed(channel), **told)
        self._directory.channels.known[channel] = info
        return ChannelChanged(info)

    def _user_change(self, user: Json) -> Renamed | None:
        """Slack sends this for every new status and picture as well."""
        self._directory.roster.changed(user, self._directory.workspace)
        before = self._directory.people.known.get(user["id"])
        author = read_user(user, self._directory.workspace)
        self._directory.people.put(user["id"], author)
        return None if before and (author, author.zone) == (before, before.zone) else Renamed(author)


def _marked(channel: ChannelInfo, shared: bool) -> ChannelInfo:
    """An event's own word on sharing is newer than the cache's."""
    return replace(channel, shared=True) if shared else channel
