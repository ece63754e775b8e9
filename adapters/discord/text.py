"""Discord's markup, embeds and components as readable text."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime

import discord

from adapters.discord.channels import Channel, is_public
from adapters.discord.people import LORE
from adapters.platform import Link, Words
from memory.records import Author

PERSON = re.compile(r"<@!?(\d{1,20})>")
TOKEN = re.compile(
    r"<(?:@!?(?P<person>\d{1,20})|@&(?P<role>\d{1,20})|#(?P<channel>\d{1,20})"
    r"|t:(?P<time>\d{1,11})(?::\w)?|a?(?P<emoji>:\w+:)\d+|(?P<command>/[\w -]+):\d+)>"
)
MESSAGE_LINK = re.compile(r"https://(?:\w+\.)?discord(?:app)?\.com/channels/(?:\d+|@me)/\d+/(\d+)")


@dataclass(frozen=True)
class Glossary:
    """What the ids in one text stand for."""

    guild: discord.Guild | None
    lore: int
    people: Mapping[int, Author]

    def readable(self, text: str) -> str:
        return TOKEN.sub(self._spelled, text)

    def words(self, text: str, links: tuple[Link, ...]) -> Words:
        rest = TOKEN.sub(lambda token: "" if self._means_lore(token) else token[0], text)
        mentioned = dict.fromkeys(map(int, PERSON.findall(rest)))
        return Words(
            self.readable(rest).strip(),
            people=tuple(self.people[number] for number in mentioned if number in self.people),
            links=links,
        )

    def _means_lore(self, token: re.Match[str]) -> bool:
        if token["role"] and self.guild and self.guild.self_role:
            return int(token["role"]) == self.guild.self_role.id
        return int(token["person"] or 0) == self.lore

    def _spelled(self, token: re.Match[str]) -> str:
        if self._means_lore(token):
            return f"@{LORE}"
        if token["person"]:
            person = self.people.get(int(token["person"]))
            return f"@{person.name}" if person else "@someone"
        if token["role"]:
            role = self.guild and self.guild.get_role(int(token["role"]))
            return f"@{role.name.removeprefix('@')}" if role else "@role"
        if token["channel"]:
            channel = self.guild and self.guild.get_channel_or_thread(int(token["channel"]))
            return (
                f"#{channel}" if isinstance(channel, Channel) and is_public(channel) else "#private-channel"
            )
        if token["time"]:
            return f"{datetime.fromtimestamp(int(token['time']), UTC):%Y-%m-%d %H:%M} UTC"
        return token["emoji"] or token["command"]


def contents(message: discord.Message | discord.MessageSnapshot, *, embeds: bool) -> str:
    """All that a message says, still in Discord's markup."""
    # The library leaves `components` unset where the payload has none.
    parts: list[str | None] = [message.content, *_component_texts(getattr(message, "components", ()))]
    for embed in message.embeds:
        if embeds and not _is_preview(embed, message.content):
            parts += [embed.author.name, embed.title, embed.url, embed.description]
            parts += [*(f"{field.name}: {field.value}" for field in embed.fields), embed.footer.text]
    if isinstance(message, discord.Message) and message.poll:
        parts += [message.poll.question, *(f"- {answer.text}" for answer in message.poll.answers)]
    parts += [f":{sticker.name}:" for sticker in message.stickers]
    return "\n".join(filter(None, parts))


def _is_preview(embed: discord.Embed, content: str) -> bool:
    """A preview is not its poster's words, and that of a message link may quote another channel."""
    if embed.type != "rich" or (embed.url and embed.url in content):
        return True
    return bool(MESSAGE_LINK.search(f"{embed.url} {embed.author.url}"))


def _component_texts(components: Iterable[discord.Component]) -> Iterator[str]:
    for component in components:
        if isinstance(component, discord.TextDisplay):
            yield component.content
        elif isinstance(component, discord.Container | discord.SectionComponent):
            yield from _component_texts(component.children)
