"""Reads DiscordChatExporter's JSON: a file for each channel or thread, or for each part of one."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import tzinfo
from textwrap import indent

from pydantic import BaseModel
from pydantic.alias_generators import to_camel

from adapters.discord.wording import is_preview, poll_outcome, readable, tally, web_pages
from adapters.exports.archive import ExportFile
from adapters.exports.fields import Id, OptionalId, OptionalTime, Time, located, marked_if_lore, within_limit
from adapters.exports.json_stream import header_of, read_each_entry
from adapters.exports.rows import Entry, Row, Skipped
from memory.records import Author, ChannelInfo, File, Message, Role

_PREFIX = "discord:"
_HEADER = {"guild", "channel"}
_PUBLIC_THREADS = {"GuildPublicThread", "GuildNewsThread"}
# The exporter gives a kind that it has no name for as a number: 20 and 23 are the answers to commands.
_POLL_RESULTS = {"PollResult", "46"}
_REPLIES = {"Reply", *_POLL_RESULTS}
_SPOKEN = {"Default", "20", "23", *_REPLIES}


class _Model(BaseModel, alias_generator=to_camel):
    pass


class _Guild(_Model):
    id: Id


class _Channel(_Model):
    id: Id
    type: str
    name: str
    category_id: OptionalId = None  # of a thread, this is the parent channel
    category: str | None = None


class _Header(_Model):
    guild: _Guild
    channel: _Channel


class _Named(_Model):
    name: str | None = None


class _Role(_Named):
    id: Id


class _Author(_Model):
    id: Id
    name: str
    nickname: str | None = None
    discriminator: str | None = None
    is_bot: bool | None = None
    roles: tuple[_Role, ...] = ()


class _Field(_Named):
    value: str | None = None


class _Footer(_Model):
    text: str | None = None


class _EmbedAuthor(_Named):
    url: str | None = None


class _Embed(_Model):
    author: _EmbedAuthor | None = None
    title: str | None = None
    url: str | None = None
    description: str | None = None
    fields: tuple[_Field, ...] = ()
    footer: _Footer | None = None


class _Attachment(_Model):
    id: Id
    file_name: str


class _Contents(_Model):
    content: str | None
    attachments: tuple[_Attachment, ...] = ()
    embeds: tuple[_Embed, ...] = ()
    stickers: tuple[_Named, ...] = ()


class _Reference(_Model):
    message_id: OptionalId = None


class _Reaction(_Model):
    emoji: _Named
    count: int


class _Message(_Contents):
    id: Id
    type: str
    timestamp: Time
    timestamp_edited: OptionalTime = None
    author: _Author
    reference: _Reference | None = None
    forwarded_message: _Contents | None = None
    mentions: tuple[_Author, ...] = ()
    reactions: tuple[_Reaction, ...] = ()


@dataclass(frozen=True)
class _Names:
    """What an export with raw markup tells of the ids in one message."""

    people: tuple[_Author, ...]
    here: _Channel

    def person(self, number: int) -> str | None:
        return next((_author(person).name for person in self.people if person.id == str(number)), None)

    def role(self, number: int) -> str | None:
        return next((r.name for person in self.people for r in person.roles if r.id == str(number)), None)

    def channel(self, number: int) -> str:
        return self.here.name if self.here.id == str(number) else "channel"


def is_export(file: ExportFile) -> bool:
    header = header_of(file, _HEADER) or {}
    return all(isinstance(header.get(key), dict) for key in _HEADER)


def read(file: ExportFile, zone: tzinfo) -> Iterator[Row]:
    with located(file.label):
        header = _Header.model_validate(header_of(file, _HEADER))
    channel = _home(header.channel)

    def row(value: object) -> Row:
        raw = _Message.model_validate(value, context=zone)
        if raw.type not in _SPOKEN:
            return Skipped("join notices and the like")
        return Entry(channel, _message(raw, header, channel))

    yield from read_each_entry(file, row, "messages")


def _home(channel: _Channel) -> ChannelInfo:
    """An export holds no permissions, so in a server only a private thread is known to be private."""
    if channel.type in _PUBLIC_THREADS and channel.category_id:
        return ChannelInfo(_PREFIX + channel.category_id, channel.category or channel.category_id)
    if channel.type.startswith("Direct"):
        return ChannelInfo(_PREFIX + channel.id, channel.name, "dm")
    public = channel.type.startswith("Guild") and channel.type != "GuildPrivateThread"
    return ChannelInfo(_PREFIX + channel.id, channel.name, "public" if public else "private")


def _message(raw: _Message, header: _Header, home: ChannelInfo) -> Message:
    here = header.channel
    in_thread, is_root = home.id != _PREFIX + here.id, raw.id == here.id
    parts = [here.name if in_thread and is_root else "", _own_text(raw)]
    attachments, previews = raw.attachments, _previews(raw, may_write_embeds=bool(raw.author.is_bot))
    if forward := raw.forwarded_message:
        parts += ["Forwarded:", indent(_text(forward, may_write_embeds=True), "> ")]
        previews += _previews(forward, may_write_embeds=True)
        attachments += forward.attachments
    guild = "@me" if home.kind == "dm" else header.guild.id
    return Message(
        id=raw.id,
        author=_author(raw.author),
        time=raw.timestamp,
        text=within_limit(
            readable("\n".join(filter(None, parts)), _Names((raw.author, *raw.mentions), here))
        ),
        edited=raw.timestamp_edited,
        thread=here.id if in_thread and not is_root else None,
        reply_to=raw.reference.message_id if raw.reference and raw.type in _REPLIES else None,
        url=f"https://discord.com/channels/{guild}/{here.id}/{raw.id}",
        files=tuple(File(attachment.id, attachment.file_name) for attachment in attachments),
        title=here.name if in_thread else None,
        preview=within_limit(web_pages(previews)),
        reactions=tally((reaction.emoji.name, reaction.count) for reaction in raw.reactions) or None,
    )


def _author(raw: _Author) -> Author:
    """A real bot has a discriminator. A webhook has none, and takes a name for each message."""
    author = Author(_PREFIX + raw.id, raw.nickname or raw.name, Role.BOT if raw.is_bot else Role.MEMBER)
    is_webhook = raw.is_bot and raw.discriminator == "0000"
    return author.speaking_as(author.name) if is_webhook else marked_if_lore(author)


def _own_text(raw: _Message) -> str:
    if raw.type in _POLL_RESULTS and raw.embeds:
        return poll_outcome({field.name: field.value for field in raw.embeds[0].fields})
    return _text(raw, may_write_embeds=bool(raw.author.is_bot))


def _text(contents: _Contents, *, may_write_embeds: bool) -> str:
    parts, previews = [contents.content], _previews(contents, may_write_embeds=may_write_embeds)
    for embed in contents.embeds:
        if embed not in previews:
            parts += [embed.author.name if embed.author else None, embed.title, embed.url, embed.description]
            parts += [f"{field.name}: {field.value}" for field in embed.fields]
            parts += [embed.footer.text if embed.footer else None]
    parts += [f":{sticker.name}:" for sticker in contents.stickers]
    return "\n".join(filter(None, parts))


def _previews(contents: _Contents, *, may_write_embeds: bool) -> list[_Embed]:
    """Only bots write embeds of their own. A forward does not say who wrote it."""
    return [e for e in contents.embeds if not may_write_embeds or is_preview(e, contents.content or "")]
