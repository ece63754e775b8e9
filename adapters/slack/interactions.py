"""Translates what members ask of Lore directly: commands, presses and actions on messages."""

from collections.abc import Sequence

from adapters.platform import Command, CommandSpec, Picked, Pressed
from adapters.slack.api import Api
from adapters.slack.blocks import Json
from adapters.slack.directory import Directory
from adapters.slack.footer import ANSWER
from adapters.slack.manifest import with_actions
from adapters.slack.messages import as_known_to, person, tagged
from adapters.slack.posts import Posts, read_words
from adapters.slack.responses import NO_GROUP_DMS, Responder


class Interactions:
    def __init__(self, api: Api, directory: Directory, commands: Sequence[CommandSpec]) -> None:
        self._api = api
        self._directory = directory
        self._posts = Posts(api, directory)
        self._names = {f"/{command.typed}": command.name for command in commands}
        self._actions = {command.name for command in with_actions(commands)}

    async def command(self, payload: Json) -> Command | None:
        if not (name := self._names.get(payload["command"])):
            return None
        channel, user, text = payload["channel_id"], payload["user_id"], payload.get("text") or ""
        await self._directory.learn([user, *tagged("@", text)], [channel, *tagged("#", text)])
        workspace = self._directory.workspace
        responder = Responder(self._api, channel, user, None, payload.get("response_url"))
        if self._directory.is_group_dm(channel, payload.get("channel_name")):
            await responder.respond(NO_GROUP_DMS)
            return None
        caller = person(user, workspace, payload.get("user_name"))
        words = read_words(text, as_known_to(caller, channel, workspace))
        return Command(self._directory.channel(channel), caller, name, words, responder.respond)

    async def action(self, payload: Json) -> Pressed:
        user, container = payload["user"]["id"], payload.get("container") or {}
        await self._directory.learn([user], [])
        channel = container.get("channel_id") or (payload.get("channel") or {}).get("id", user)
        action = payload["actions"][0]
        private = container.get("is_ephemeral") or self._directory.channel(channel).kind == "dm"
        replaces = private and not (action.get("block_id") or "").startswith(ANSWER)
        responder = Responder(
            self._api, channel, user, container.get("thread_ts"), payload.get("response_url"), bool(replaces)
        )
        caller = person(user, self._directory.workspace, payload["user"].get("username"))
        return Pressed(caller, action["value"], responder.respond)

    async def shortcut(self, payload: Json) -> Picked | None:
        name, channel, user = payload["callback_id"], payload["channel"]["id"], payload["user"]["id"]
        await self._directory.learn([user], [])
        posts = await self._posts.read(channel, [payload["message"]])
        if name not in self._actions or not posts:
            return None
        responder = Responder(self._api, channel, user, posts[0].message.thread, payload.get("response_url"))
        if self._directory.is_group_dm(channel, payload["channel"].get("name")):
            await responder.respond(NO_GROUP_DMS)
            return None
        caller = person(user, self._directory.workspace, payload["user"].get("username"))
        return Picked(posts[0], caller, name, responder.respond)
