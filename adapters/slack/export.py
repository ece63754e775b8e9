"""Reads Slack's export: lists of people and conversations, and a folder of day files for each."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, Field

from adapters.exports.archive import ExportFile
from adapters.exports.fields import Fault, Id, located, recognised, within_limit
from adapters.exports.json_stream import entries_in
from adapters.exports.rows import Entry, Row, Skipped
from adapters.slack.blocks import Json
from adapters.slack.messages import PREFIX, Installation, moment, read_channel, read_message, read_user
from memory.records import ChannelInfo, LedgerEntry, Mark, account_of

# An export does not name its workspace. Slack forwards links from here to the reader's own.
_URL = "https://slack.com"
_USER_LISTS = ("org_users.json", "users.json")
# The list that a conversation stands in says what its entry leaves out.
_CHANNEL_LISTS: dict[str, Json] = {
    "channels.json": {"is_private": False},
    "groups.json": {"is_private": True},
    "mpims.json": {"is_mpim": True},
    "dms.json": {"is_im": True},
}
_OTHER_LISTS = ("integration_logs.json", "canvases.json")
_DAY_FILE = re.compile(r"\d{4}-\d\d-\d\d\.json")


def _ts(value: str) -> str:
    # Written as a number, it has lost its trailing zeros.
    if not (parts := re.fullmatch(r"([0-9]{1,11})(?:\.([0-9]{1,6}))?", value)):
        raise Fault("is not a Slack timestamp such as 1700000000.000100; export the file again")
    return f"{parts[1]}.{parts[2] or '':0<6}"


_Ts = Annotated[str, AfterValidator(_ts)]


class _Profile(BaseModel):
    display_name: str | None = None
    real_name: str | None = None
    name: str | None = None


class _User(_Profile):
    id: Id
    team_id: str | None = None
    is_bot: bool | None = None
    is_stranger: bool | None = None
    profile: _Profile | None = None


class _Channel(BaseModel):
    id: Id
    name: str | None = None
    is_private: bool | None = None
    is_ext_shared: bool | None = None


class _Sender(BaseModel):
    name: str | None = None
    address: str | None = None


class _File(BaseModel):
    id: str | None = None
    name: str | None = None
    title: str | None = None
    mode: str | None = None
    filetype: str | None = None
    subject: str | None = None
    plain_text: str | None = None
    senders: list[_Sender] | None = Field(None, alias="from")


class _Message(BaseModel, extra="allow"):
    """The fields that end up in a record as they are. Blocks and attachments pass through."""

    ts: _Ts | None = None
    thread_ts: _Ts | None = None
    subtype: str | None = None
    text: str | None = None
    user: str | None = None
    username: str | None = None
    user_profile: _Profile | None = None
    bot_profile: _Profile | None = None
    files: list[_File] | None = None
    file: _File | None = None


class _Row(_Message):
    """In a record of an edit or a deletion, `ts` is the time of the change."""

    ts: _Ts
    original_ts: _Ts | None = None
    deleted_ts: _Ts | None = None
    original: _Message | None = None
    previous: _Message | None = None
    message: _Message | None = None


def is_export(documents: list[ExportFile]) -> bool:
    return any(document.path.name in _CHANNEL_LISTS for document in documents)


def is_part(document: ExportFile) -> bool:
    name = document.path.name
    if not (name in (*_USER_LISTS, *_CHANNEL_LISTS) or _DAY_FILE.fullmatch(name)):
        return False
    with document.open() as stream:
        return b"[" in stream.readline(8)  # JSON Lines may be named by the day too


def read(documents: list[ExportFile]) -> Iterator[Row]:
    """An Enterprise Grid export has lists and folders at its root, and again for each workspace."""
    lists = [document for document in documents if document.path.name in (*_USER_LISTS, *_CHANNEL_LISTS)]
    folders = _folders(lists)
    days: dict[PurePosixPath, list[ExportFile]] = defaultdict(list)
    for document in documents:
        if _DAY_FILE.fullmatch(document.path.name):
            days[document.path.parent.parent].append(document)
        elif document.path.name not in (*_USER_LISTS, *_CHANNEL_LISTS, *_OTHER_LISTS):
            yield Skipped("files that are neither a list nor a day of the Slack export")
    for root, files in days.items():
        workspace = _workspace([each for each in lists if root.is_relative_to(each.path.parent)], folders)
        for document in files:
            if channel := folders.get(document.path.parent):
                yield from _read_day(document, channel, workspace)
            else:
                yield Skipped("day files of conversations that the export does not list")


def _folders(lists: list[ExportFile]) -> dict[PurePosixPath, ChannelInfo]:
    folders: dict[PurePosixPath, ChannelInfo] = {}
    for document in lists:
        if (implied := _CHANNEL_LISTS.get(document.path.name)) is None:
            continue
        for place, value in entries_in(document):
            with located(place):
                given = _Channel.model_validate(value).model_dump()
                channel = read_channel(implied | {key: field for key, field in given.items() if field})
                for name in (given["id"], unicodedata.normalize("NFC", channel.name)):
                    if folders.setdefault(document.path.parent / name, channel) != channel:
                        raise Fault("shares its folder with another conversation; remove the wrong entry")
    return folders


def _workspace(lists: list[ExportFile], folders: dict[PurePosixPath, ChannelInfo]) -> Installation:
    channels = {channel.id.removeprefix(PREFIX): channel for channel in folders.values()}
    workspace = Installation(_URL, channels=channels)
    people, teams = {}, Counter[str | None]()
    for document in lists:
        if document.path.name in _USER_LISTS:
            for place, value in entries_in(document):
                with located(place):
                    user = _User.model_validate(value)
                people[user.id] = read_user(user.model_dump(), workspace)
                teams[user.team_id] += 1
    # Whoever is not listed and writes from another team than most of those listed is an outsider.
    return replace(workspace, people=people, team=max(teams, key=teams.__getitem__, default=None))


def _read_day(document: ExportFile, channel: ChannelInfo, workspace: Installation) -> Iterator[Row]:
    for place, value in entries_in(document):
        with located(place):
            raw = _Row.model_validate(value).model_dump(exclude_none=True, by_alias=True)
            try:
                row = _row(raw, channel, workspace)
            except Fault:
                raise
            except (AttributeError, LookupError, OverflowError, RecursionError, TypeError, ValueError):
                # Block Kit has too many shapes to check one by one.
                raise Fault("is not shaped like a Slack message; correct or remove it") from None
        yield row


def _row(raw: Json, channel: ChannelInfo, workspace: Installation) -> Row:
    said: Json | None = raw
    if raw.get("subtype") == "message_changed":
        said = _newer_version(raw)
    elif raw.get("subtype") == "message_deleted":
        said = {"subtype": "tombstone", "ts": _target(raw)}
    if said is None:
        return Skipped("edits that changed no words")
    if said.get("subtype") == "tombstone":
        return LedgerEntry(Mark.MESSAGE, channel.id, said["ts"], moment(raw["ts"]))
    message = read_message(said, channel.id.removeprefix(PREFIX), workspace)
    if message is None:
        return Skipped("join notices and the like")
    # Anyone on a bridge may call themselves Lore.
    author = (
        recognised(message.author) if account_of(message.author.id) == message.author.id else message.author
    )
    return Entry(channel, replace(message, author=author, text=within_limit(message.text)))


def _target(change: Json) -> Any:
    named = (change.get(key, {}).get("ts") for key in ("original", "message", "previous"))
    if target := change.get("original_ts") or change.get("deleted_ts") or next(filter(None, named), None):
        return target
    raise Fault("records a change without naming the message it changed; remove it")


def _newer_version(change: Json) -> Json | None:
    old = change.get("original") or change.get("previous") or {}
    new = change.get("message") or {key: value for key, value in change.items() if key != "subtype"}
    if new.get("text") == old.get("text"):  # a link preview, say
        return None
    # The record may leave out who wrote the message and where, but the old words must not come along.
    kept = {
        key: value for key, value in old.items() if key not in ("text", "blocks", "attachments", "reactions")
    }
    return kept | new | {"ts": _target(change), "edited": {"ts": change["ts"]}}
