"""Lore's own format, JSON Lines, in both directions. Old files must stay readable: only ever add fields."""

import json
import re
from collections.abc import Iterator
from dataclasses import asdict
from datetime import datetime, tzinfo
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    AliasChoices,
    BaseModel,
    Field,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)
from pydantic_core import PydanticUseDefault

from adapters.exports.archive import ExportFile
from adapters.exports.fields import Fault, Id, OptionalId, OptionalTime, Time, within_limit
from adapters.exports.json_stream import read_each_line
from adapters.exports.rows import Entry, Row, Setting
from memory.records import (
    Author,
    ChannelInfo,
    File,
    LedgerEntry,
    Mark,
    Message,
    Part,
    Pin,
    PinSource,
    Role,
    SkipReason,
)

_PLATFORMS = ("slack:", "discord:", "local:", "library:")
_COUNT = re.compile("[1-9][0-9]{0,8}")  # numbers are read as text
# JSON allows these in a string, but many tools split lines at them.
_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


class _Line(BaseModel):
    type: Literal["message", "fact", "erasure", "setting"] | None = None


class _InChannel(BaseModel):
    channel: str
    channel_id: OptionalId = None
    channel_kind: Literal["public", "private", "dm"] | None = None
    channel_shared: bool | None = None

    def where(self) -> ChannelInfo:
        channel_id = _identity("channel", self.channel_id, self.channel)
        return ChannelInfo(channel_id, self.channel, self.channel_kind or "public", bool(self.channel_shared))


class _Said(_InChannel):
    id: Id
    author: str
    time: Time
    text: Annotated[str, AfterValidator(within_limit)]
    author_id: OptionalId = None
    author_role: Role | None = None

    def who(self) -> Author:
        return Author(
            _identity("author", self.author_id, self.author), self.author, self.author_role or Role.MEMBER
        )


class _Part(BaseModel):
    start: Annotated[int, Field(ge=0)]
    place: str = ""
    table: bool = False


@WrapValidator
def _or_default(value: object, validate: ValidatorFunctionWrapHandler) -> object:
    try:
        return validate(value)
    except ValidationError:
        raise PydanticUseDefault from None


class _File(BaseModel):
    id: Id
    name: str
    text: str = ""
    # Other tools' exports may have fields of these names in other shapes, which are ignored.
    parts: Annotated[list[_Part], _or_default] = []
    unread: Annotated[int, Field(ge=0, lt=2**31), _or_default] = 0
    skipped: Annotated[SkipReason | None, _or_default] = None

    def record(self) -> File:
        parts = sorted((Part(**part.model_dump()) for part in self.parts), key=lambda part: part.start)
        skipped = None if self.text else self.skipped
        return File(self.id, self.name, self.text, tuple(parts), self.unread, skipped)


class _Message(_Said):
    edit_time: OptionalTime = None
    thread: OptionalId = None
    reply_to: OptionalId = None
    url: str | None = None
    files: list[_File] | None = None
    forwarded_authors: list[Id] | None = None
    title: object = Field(None, validation_alias=AliasChoices("title", "topic"))
    preview: object = None
    reactions: object = None
    hidden: object = None

    def row(self) -> Entry:
        message = Message(
            id=self.id,
            author=self.who(),
            time=self.time,
            text=self.text,
            edited=self.edit_time,
            thread=None if self.thread == self.id else self.thread,
            reply_to=self.reply_to,
            url=self.url or None,
            files=tuple(file.record() for file in self.files or ()),
            forwards=tuple(map(_with_platform, self.forwarded_authors or ())),
            # Other tools' exports may have fields of these names in other shapes, which are ignored.
            title=self.title or None if isinstance(self.title, str) else None,
            preview=self.preview if isinstance(self.preview, str) else "",
            reactions=_counts(self.reactions),
        )
        return Entry(self.where(), message, not self.channel_id, hidden=self.hidden is True)


class _PinSource(BaseModel):
    message: Id
    author: Id
    url: str | None = None


class _Fact(_Said):
    number: int | None = None
    pinned_from: list[_PinSource] | None = None

    def row(self) -> Entry:
        sources = tuple(PinSource(one.message, one.author, one.url) for one in self.pinned_from or ())
        pin = Pin(self.id, self.who(), self.time, self.text, self.number, sources)
        return Entry(self.where(), pin, not self.channel_id)


class _Erasure(BaseModel):
    mark: Mark
    channel_id: Id | None  # required, so that a slip cannot widen an erasure to every channel
    target: str
    time: Time

    def row(self) -> LedgerEntry:
        return LedgerEntry(
            self.mark, self.channel_id and _with_platform(self.channel_id), self.target, self.time
        )


class _Setting(BaseModel):
    name: str
    value: dict[str, Any] = {}
    person: OptionalId = None  # or else the line names a channel


def _setting(line: object, file: str) -> Setting:
    given = _Setting.model_validate(line)
    if given.person:
        return Setting(_with_platform(given.person), given.name, given.value, file=file)
    place = _InChannel.model_validate(line)
    return Setting(place.where(), given.name, given.value, not place.channel_id, file)


_MODELS: dict[str, type[_Message | _Fact | _Erasure]] = {
    "message": _Message,
    "fact": _Fact,
    "erasure": _Erasure,
}


def read_lines(file: ExportFile, zone: tzinfo) -> Iterator[Row]:
    def row(value: object) -> Row:
        if (kind := _Line.model_validate(value).type or "message") == "setting":
            return _setting(value, file.label)
        return _MODELS[kind].model_validate(value, context=zone).row()

    return read_each_line(file, row)


def line_of(row: Entry | Setting | LedgerEntry) -> str:
    """One line, without its line break, that `read_lines` turns back into an equal row."""
    if isinstance(row, LedgerEntry):
        fields: dict[str, Any] = {
            "type": "erasure",
            "mark": row.mark,
            "channel_id": row.channel,
            "target": row.target,
            "time": row.time,
        }
    elif isinstance(row, Setting):
        fields = {"type": "setting", **_owner(row), "name": row.name, "value": row.value}
    else:
        fields = _required(row) | _without_defaults(_optional(row))
    return json.dumps(fields, ensure_ascii=False, default=datetime.isoformat).translate(_LINE_BREAKS)


def _without_defaults(fields: dict[str, Any]) -> dict[str, Any]:
    """Whatever a reader would assume anyway is given as false, and is left out."""
    return {name: value for name, value in fields.items() if value}


def _owner(setting: Setting) -> dict[str, Any]:
    if isinstance(setting.owner, str):
        return {"person": setting.owner}
    return {"channel": setting.owner.name} | _without_defaults(_about(setting.owner, setting.by_name))


def _about(channel: ChannelInfo, by_name: bool) -> dict[str, Any]:
    return {
        "channel_id": (channel.id != f"local:{channel.name}" or not by_name) and channel.id,
        "channel_kind": channel.kind != "public" and channel.kind,
        "channel_shared": channel.shared,
    }


def _required(entry: Entry) -> dict[str, Any]:
    item = entry.item
    return {
        "channel": entry.channel.name,
        "id": item.id,
        "author": item.author.name,
        "time": item.time,
        "text": item.text,
    }


def _optional(entry: Entry) -> dict[str, Any]:
    item, author = entry.item, entry.item.author
    shared = _about(entry.channel, entry.by_name) | {
        "author_id": author.id != f"local:{author.name}" and author.id,
        "author_role": author.role is not Role.MEMBER and author.role,
    }
    if isinstance(item, Pin):
        return shared | {"type": "fact", "number": item.number, "pinned_from": [*map(asdict, item.sources)]}
    return shared | {
        "edit_time": item.edited,
        "thread": item.thread,
        "reply_to": item.reply_to,
        "url": item.url,
        "files": [
            {key: value for key, value in asdict(file).items() if value or isinstance(value, str)}
            for file in item.files
        ],
        "forwarded_authors": item.forwards,
        "title": item.title,
        "preview": item.preview,
        "reactions": dict(item.reactions or ()),
        "hidden": entry.hidden,
    }


def _counts(reactions: object) -> tuple[tuple[str, int], ...] | None:
    pairs = reactions.items() if isinstance(reactions, dict) else ()
    counts = ((emoji, int(count)) for emoji, count in pairs if _COUNT.fullmatch(str(count)))
    return tuple(counts) or None


def _identity(field: str, given: str | None, name: str) -> str:
    if given:
        return _with_platform(given)
    if not name.strip():
        raise Fault(f'has an empty "{field}"; fill it in')
    return f"local:{name}"


def _with_platform(given: str) -> str:
    return given if given.startswith(_PLATFORMS) else f"local:{given}"
