"""Reads Slack's export: lists of people and conversations, and a folder of day files for each."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Generator, Iterator
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, Field

from adapters.exports.archive import ExportFile
from adapters.exports.fields import Fault, Id, marked_if_lore, within_limit
from adapters.exports.json_stream import read_each_entry
from adapters.exports.rows import Broken, Entry, Row, Skipped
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

_Folders = dict[PurePosixPath, ChannelInfo | None]  # None where two conversations claim one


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


def is_export(files: list[ExportFile]) -> bool:
    return any(file.path.name in _CHANNEL_LISTS for file in files)


def is_part(file: ExportFile) -> bool:
    name = file.path.name
    if not (name in (*_USER_LISTS, *_CHANNEL_LISTS) or _DAY_FILE.fullmatch(name)):
        return False
    with file.open() as stream:
        return b"[" in stream.readline(8)  # JSON Lines may be named by the day too


def read(files: list[ExportFile]) -> Iterator[Row]:
    """An Enterprise Grid export has lists and folders at its root, and again for each workspace."""
    lists = [file for file in files if file.path.name in (*_USER_LISTS, *_CHANNEL_LISTS)]
    folders = yield from _folders(lists)
    days: dict[PurePosixPath, list[ExportFile]] = defaultdict(list)
    for file in files:
        if _DAY_FILE.fullmatch(file.path.name):
            days[file.path.parent.parent].append(file)
        elif file.path.name not in (*_USER_LISTS, *_CHANNEL_LISTS, *_OTHER_LISTS):
            yield Skipped("files that are neither a list nor a day of the Slack export")
    for root, day_files in days.items():
        own_lists = [each for each in lists if root.is_relative_to(each.path.parent)]
        workspace = yield from _workspace(own_lists, folders)
        for file in day_files:
            if channel := folders.get(file.path.parent):
                yield from read_each_entry(file, partial(_day_row, channel=channel, workspace=workspace))
            else:
                yield Skipped("day files of conversations that the export does not list")


def _folders(lists: list[ExportFile]) -> Generator[Broken, None, _Folders]:
    folders: _Folders = {}
    for file in lists:
        if file.path.name in _CHANNEL_LISTS:
            yield from filter(None, read_each_entry(file, partial(_claim_folders, folders, file.path)))
    return folders


def _claim_folders(folders: _Folders, listed_in: PurePosixPath, value: object) -> None:
    given = _Channel.model_validate(value).model_dump()
    channel = read_channel(_CHANNEL_LISTS[listed_in.name] | {key: one for key, one in given.items() if one})
    for name in (given["id"], unicodedata.normalize("NFC", channel.name)):
        if folders.setdefault(listed_in.parent / name, channel) != channel:
            folders[listed_in.parent / name] = None  # or a private one's talk might land in a public one
            raise Fault("shares its folder with another conversation; remove the wrong entry")


def _workspace(lists: list[ExportFile], folders: _Folders) -> Generator[Broken, None, Installation]:
    channels = {channel.id.removeprefix(PREFIX): channel for channel in folders.values() if channel}
    workspace = Installation(_URL, channels=channels)
    people, teams = {}, Counter[str | None]()
    for file in (each for each in lists if each.path.name in _USER_LISTS):
        for user in read_each_entry(file, _User.model_validate):
            if isinstance(user, Broken):
                yield user
            else:
                people[user.id] = read_user(user.model_dump(), workspace)
                teams[user.team_id] += 1
    # Whoever is not listed and writes from another team than most of those listed is an outsider.
    return replace(workspace, people=people, team=max(teams, key=teams.__getitem__, default=None))


def _day_row(value: object, channel: ChannelInfo, workspace: Installation) -> Row:
    raw = _Row.model_validate(value).model_dump(exclude_none=True, by_alias=True)
    try:
        return _row(raw, channel, workspace)
    except Fault:
        raise
    except (AttributeError, LookupError, OverflowError, RecursionError, TypeError, ValueError):
        # Block Kit has too many shapes to check one by one.
        raise Fault("is not shaped like a Slack message; correct or remove it") from None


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
    on_a_bridge = account_of(message.author.id) != message.author.id  # where anyone may be called Lore
    author = message.author if on_a_bridge else marked_if_lore(message.author)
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
