"""Discord's markup, embeds and components as readable text."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import discord

from adapters.discord.channels import Channel, is_public
from adapters.discord.ids import qualified
from adapters.discord.people import LORE
from adapters.discord.wording import TOKEN, is_preview, poll_outcome, readable, web_pages
from adapters.platform import Link, Words
from memory.records import UNNAMED_CHANNEL, Author

PERSON = re.compile(r"<@!?(\d{1,20})>")


@dataclass(frozen=True)
class Glossary:
    """What the ids in one text stand for."""

    guild: discord.Guild | None
    lore: int
    people: Mapping[int, Author]

    def person(self, number: int) -> str | None:
        if number == self.lore:
            return LORE
        return self.people[number].name if number in self.people else None

    def role(self, number: int) -> str | None:
        role = self.guild.get_role(number) if self.guild else None
        if role is None:
            return None
        return LORE if role == role.guild.self_role else role.name

    def channel(self, number: int) -> str:
        channel = self.guild and self.guild.get_channel_or_thread(number)
        return str(channel) if isinstance(channel, Channel) and is_public(channel) else UNNAMED_CHANNEL

    def words(self, text: str, links: tuple[Link, ...]) -> Words:
        rest = TOKEN.sub(lambda token: "" if self._means_lore(token) else token[0], text)
        mentioned = dict.fromkeys(map(int, PERSON.findall(rest)))
        tagged = [int(one["channel"]) for one in TOKEN.finditer(rest) if one["channel"]]
        return Words(
            readable(rest, self).strip(),
            people=tuple(self.people[number] for number in mentioned if number in self.people),
            links=links,
            channels=tuple(map(qualified, tagged)),
            unnamed=tuple(qualified(one) for one in tagged if self.channel(one) == UNNAMED_CHANNEL),
        )

    def _means_lore(self, token: re.Match[str]) -> bool:
        if token["role"] and self.guild and self.guild.self_role:
            return int(token["role"]) == self.guild.self_role.id
        return int(token["person"] or 0) == self.lore


def contents(message: discord.Message | discord.MessageSnapshot) -> str:
    """All that a message says, still in Discord's markup."""
    if message.type is discord.MessageType.poll_result:
        return poll_outcome({field.name: field.value for embed in message.embeds for field in embed.fields})
    # The library leaves `components` unset where the payload has none.
    parts: list[str | None] = [message.content, *_component_texts(getattr(message, "components", ()))]
    for embed in message.embeds:
        if not _is_preview(embed, message):
            parts += [embed.author.name, embed.title, embed.url, embed.description]
            parts += [*(f"{field.name}: {field.value}" for field in embed.fields), embed.footer.text]
    if isinstance(message, discord.Message) and message.poll:
        parts += _poll_lines(message.poll)
    parts += [f":{sticker.name}:" for sticker in message.stickers]
    return "\n".join(filter(None, parts))


def preview(message: discord.Message) -> str:
    parts: list[discord.Message | discord.MessageSnapshot] = [message, *message.message_snapshots]
    return web_pages(embed for part in parts for embed in part.embeds if _is_preview(embed, part))


def _is_preview(embed: discord.Embed, message: discord.Message | discord.MessageSnapshot) -> bool:
    """Only bots write embeds of their own. A forward does not say who wrote it."""
    by_person = isinstance(message, discord.Message) and not message.author.bot
    return by_person or embed.type != "rich" or is_preview(embed, message.content)


def _poll_lines(poll: discord.Poll) -> Iterator[str]:
    """An open poll's counts are left out, since nothing tells when they change."""
    yield poll.question
    for answer in poll.answers:
        yield f"- {answer.text} (votes: {answer.vote_count})" if poll.is_finalised() else f"- {answer.text}"


def _component_texts(components: Iterable[discord.Component]) -> Iterator[str]:
    for component in components:
        if isinstance(component, discord.TextDisplay):
            yield component.content
        elif isinstance(component, discord.Container | discord.SectionComponent):
            yield from _component_texts(component.children)
