"""Makes a `Posted` of a raw message, with the means to answer it if it is for Lore."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from adapters.platform import Link, Mention, Posted, Respond, Words
from adapters.slack.api import Api
from adapters.slack.blocks import Json, body, lines
from adapters.slack.directory import Directory
from adapters.slack.files import uploads, with_file_details
from adapters.slack.messages import (
    PREFIX,
    Installation,
    as_known_to,
    channel_name,
    enclosed,
    modernised,
    person,
    read_message,
    readable,
    references,
    tagged,
)
from adapters.slack.replies import Place, SlackReply
from adapters.slack.responses import Responder
from memory.records import UNNAMED_CHANNEL, Message, Role

MESSAGE_LINK = re.compile(r"/archives/(\w+)/p(\d{1,12})(\d{6})\b")


@dataclass(frozen=True)
class Posts:
    api: Api
    directory: Directory

    async def read(self, channel: str, raws: Sequence[Json], *, patient: bool = False) -> list[Posted]:
        """Leaves out Slack's own notices. A patient read waits out rate limits for its names."""
        raws = [modernised(raw) for raw in raws]
        wanted = [references(raw) for raw in raws]
        await self.directory.learn(
            (user for people, _ in wanted for user in people),
            [channel, *(other for _, channels in wanted for other in channels)],
            patient=patient,
        )
        posts = [self._posted(channel, await with_file_details(self.api, raw)) for raw in raws]
        return [posted for posted in posts if posted]

    def _posted(self, channel: str, raw: Json) -> Posted | None:
        if not (message := read_message(raw, channel, self.directory.workspace)):
            return None
        respond = Responder(self.api, channel, raw.get("user", ""), message.thread).respond
        posted = Posted(self.directory.channel(channel), message, uploads=uploads(self.api, raw, respond))
        if message.author.role in (Role.BOT, Role.LORE):
            return posted
        mention = self._mention(channel, raw, message, respond)
        # Slack has no reply to one message, and people go on talking to each other in Lore's threads.
        if posted.channel.kind == "dm" or self.directory.workspace.lore_user in tagged("@", body(raw)):
            return replace(posted, mention=mention)
        if message.thread:
            return replace(posted, follow_up=mention)

        async def quietly() -> SlackReply:
            return SlackReply(self.api, Place(channel, message.id, message.id), self.directory.workspace)

        return replace(posted, opening=replace(mention, reply=quietly))

    def _mention(self, channel: str, raw: Json, message: Message, respond: Respond) -> Mention:
        workspace = as_known_to(message.author, channel, self.directory.workspace)
        # People and links count only in the asker's own words, since a command may act on them.
        words = read_words(
            re.sub(rf" ?<@{workspace.lore_user}(\|[^<>]*)?>", "", body(raw), count=1), workspace
        )
        words = replace(words, text=lines([words.text, enclosed(raw, workspace)]))
        thread = message.thread or (None if self.directory.channel(channel).kind == "dm" else message.id)
        begin = partial(SlackReply.begin, self.api, Place(channel, thread, message.id), workspace)
        return Mention(words, begin, respond, responds_privately=True)


def read_words(mrkdwn: str, workspace: Installation) -> Words:
    people = (person(user, workspace) for user in tagged("@", mrkdwn) if user != workspace.lore_user)
    links = (
        Link(PREFIX + channel, f"{seconds}.{micros}")
        for channel, seconds, micros in MESSAGE_LINK.findall(mrkdwn)
    )
    channels = tagged("#", mrkdwn)
    return Words(
        readable(mrkdwn, workspace).strip(),
        tuple(dict.fromkeys(people)),
        tuple(dict.fromkeys(links)),
        tuple(PREFIX + one for one in dict.fromkeys(channels)),
        tuple(PREFIX + one for one in channels if channel_name(one, workspace) == UNNAMED_CHANNEL),
    )
