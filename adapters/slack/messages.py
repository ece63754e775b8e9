"""Turns Slack's users, conversations and messages into plain records, for the live API and exports alike."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from typing import Literal

from adapters.slack import attachments, reactions
from adapters.slack.blocks import Json, body, lines
from memory.records import ON_FILE, UNNAMED_CHANNEL, Author, ChannelInfo, File, Message, Role

PREFIX = "slack:"
SLACKBOT = "USLACKBOT"
SYSTEM_USERS = {SLACKBOT, "USLACK"}  # which Slack does not mark as bots
# Every other subtype is a notice from Slack: a join, a new topic, a tombstone, a record of an edit.
SPOKEN = {
    None,
    "bot_message",
    "file_comment",
    "file_share",
    "me_message",
    "reply_broadcast",
    "thread_broadcast",
}
PREVIEW_CHARS = 500  # of each page; some put a whole article in their description
TAG = re.compile(r"<([@#!][^<>|]+|[a-zA-Z][\w+.-]*:[^<>|\s]+)(?:\|([^<>]*))?>")


@dataclass(frozen=True)
class Installation:
    """What it takes to read a message. All ids here, the keys too, are Slack's own: "U1", "C1"."""

    url: str
    people: Mapping[str, Author] = field(default_factory=dict)
    channels: Mapping[str, ChannelInfo] = field(default_factory=dict)
    team: str | None = None  # if unknown, only those whom Slack calls strangers are outsiders
    enterprise: str | None = None
    lore_user: str | None = None
    lore_bot: str | None = None


def read_message(raw: Json, channel: str, workspace: Installation) -> Message | None:
    """None for a notice from Slack, such as a join. `channel` is Slack's own id."""
    raw = modernised(raw)
    if raw.get("subtype") not in SPOKEN or not raw.get("ts"):
        return None
    author = _author(raw, workspace)
    workspace = as_known_to(author, channel, workspace)
    thread = raw.get("thread_ts") if raw.get("thread_ts") != raw["ts"] else None
    edited = (raw.get("edited") or {}).get("ts")
    forwarded = (_forwarded_author(share, workspace).id for share in attachments.shares(raw))
    return Message(
        id=raw["ts"],
        author=author,
        time=moment(raw["ts"]),
        text=lines([readable(body(raw), workspace), enclosed(raw, workspace)]),
        edited=edit_time(raw["ts"], edited) if edited else None,
        thread=thread,
        reply_to=_commented_file(raw),
        url=permalink(workspace.url, channel, raw["ts"], thread),
        files=tuple(File(file["id"], file_name(file), email_text(file)) for file in standing_files(raw)),
        forwards=tuple(dict.fromkeys(author for author in forwarded if author != PREFIX)),
        preview=lines(readable(page, workspace)[:PREVIEW_CHARS] for page in attachments.previews(raw)),
        reactions=reactions.counts(raw),
        deleted_files=tuple(file["id"] for file in _files(raw) if file.get("mode") == "tombstone"),
    )


def as_known_to(author: Author, channel: str, workspace: Installation) -> Installation:
    """Hide other channels' names from a guest, who could learn one by tagging its id."""
    here = {channel: workspace.channels[channel]} if channel in workspace.channels else {}
    return replace(workspace, channels=here) if author.guest else workspace


def modernised(raw: Json) -> Json:
    """Until 2018 a message had one file, and a comment on it was a notice."""
    if raw.get("subtype") == "file_comment":
        comment = raw.get("comment") or {}
        return raw | {
            "user": comment.get("user", raw.get("user")),
            "text": comment.get("comment", raw.get("text")),
        }
    return {"files": [raw["file"]], **raw} if raw.get("file") else raw


def read_user(user: Json, workspace: Installation) -> Author:
    """From users.info or users.json."""
    if user["id"] == workspace.lore_user:
        return _lore(workspace)
    role = Role.MEMBER
    if user.get("is_bot") or user["id"] in SYSTEM_USERS:
        role = Role.BOT
    elif is_outsider(user, workspace):
        role = Role.OUTSIDER
    profile = user.get("profile") or {}
    names = (profile.get("display_name"), profile.get("real_name"), user.get("real_name"), user.get("name"))
    guest = bool(role is Role.OUTSIDER or user.get("is_restricted") or user.get("is_ultra_restricted"))
    return Author(PREFIX + user["id"], next(filter(None, names), user["id"]), role, guest, user.get("tz"))


def read_channel(channel: Json) -> ChannelInfo:
    """From conversations.info. A channel is public only if `is_private` says so."""
    kind: Literal["public", "private", "dm"] = "private"
    if channel.get("is_im"):
        kind = "dm"
    elif channel.get("is_private") is False and not channel.get("is_mpim"):
        kind = "public"
    shared = bool(channel.get("is_ext_shared") or channel.get("is_pending_ext_shared"))
    return ChannelInfo(PREFIX + channel["id"], channel.get("name") or channel["id"], kind, shared)


def is_outsider(user: Json, workspace: Installation) -> bool:
    enterprise = (user.get("enterprise_user") or {}).get("enterprise_id")
    if enterprise and enterprise == workspace.enterprise:
        return False
    ours = (None, workspace.team, workspace.enterprise)
    return bool(user.get("is_stranger") or (workspace.team and user.get("team_id") not in ours))


def readable(mrkdwn: str, workspace: Installation) -> str:
    text = TAG.sub(lambda tag: _readable_tag(tag[1], tag[2], workspace), mrkdwn)
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def enclosed(raw: Json, workspace: Installation) -> str:
    """What follows a message's own words: its tables, alerts and forwards."""
    forwards = (_forward(share, workspace) for share in attachments.shares(raw))
    return lines([readable(lines(attachments.content(raw)), workspace), *forwards])


def tagged(sign: Literal["@", "#"], mrkdwn: str) -> list[str]:
    """The id of the person or the channel in each mention."""
    return [target[1:] for target, _ in TAG.findall(mrkdwn) if target[0] == sign]


def references(raw: Json) -> tuple[list[str], list[str]]:
    """The people and the channels that `read_message` will look up."""
    shares = attachments.shares(raw)
    mrkdwn = lines([body(raw), *attachments.content(raw), *map(attachments.words, shares)])
    authors = [raw.get("user"), *(share.get("author_id") for share in shares)]
    return [*filter(None, authors), *tagged("@", mrkdwn)], tagged("#", mrkdwn)


def person(user: str, workspace: Installation, name: str | None = None) -> Author:
    """The author with this id. An unknown one goes by `name`, or else by the id."""
    if user == workspace.lore_user:
        return _lore(workspace)
    return workspace.people.get(user) or Author(PREFIX + user, name or user)


def standing_files(raw: Json) -> list[Json]:
    """The files of a message and of its forwards, without the deleted ones."""
    return [file for file in _files(raw) if file.get("mode") != "tombstone"]


def channel_name(channel: str, workspace: Installation) -> str:
    known = workspace.channels.get(channel)
    return known.name if known and known.kind == "public" else UNNAMED_CHANNEL


def file_name(file: Json) -> str:
    return str(file.get("name") or file.get("title") or file["id"])


def email_text(file: Json) -> str:
    """An e-mail to a channel is a file that comes with its words. Empty for any other."""
    if "email" not in (file.get("mode"), file.get("filetype")) or not file.get("plain_text"):
        return ""
    senders = (sender.get(key) for sender in file.get("from") or [] for key in ("name", "address"))
    headers = {"From": " ".join(filter(None, senders)), "Subject": file.get("subject")}
    return lines([*(f"{name}: {value}" for name, value in headers.items() if value), file["plain_text"]])


def moment(ts: str) -> datetime:
    # Not through a float, which can be a microsecond out.
    seconds, _, fraction = str(ts).partition(".")
    return datetime.fromtimestamp(int(seconds), UTC) + timedelta(microseconds=int(fraction.ljust(6, "0")[:6]))


def edit_time(ts: str, edited: str) -> datetime:
    """Slack dates edits to the second, which can put a quick one before its own message."""
    return max(moment(edited), moment(ts) + timedelta(microseconds=1))


def permalink(url: str, channel: str, ts: str, thread: str | None = None) -> str:
    link = f"{url.rstrip('/')}/archives/{channel}/p{ts.replace('.', '')}"
    return f"{link}?thread_ts={thread}&cid={channel}" if thread else link


def _files(raw: Json) -> list[Json]:
    files = (file for part in (raw, *attachments.shares(raw)) for file in part.get("files") or [])
    return list({one["id"]: one for one in files if one.get("id")}.values())


def _commented_file(raw: Json) -> str | None:
    return ON_FILE + (raw.get("file") or {}).get("id", "") if raw.get("subtype") == "file_comment" else None


def _lore(workspace: Installation) -> Author:
    return Author(f"{PREFIX}{workspace.lore_user}", "Lore", Role.LORE)


def _author(raw: Json, workspace: Installation) -> Author:
    user, bot = raw.get("user"), raw.get("bot_id")
    if (user and user == workspace.lore_user) or (bot and bot == workspace.lore_bot):
        return _lore(workspace)
    if bot or not user:
        return _poster(raw, workspace)
    team = raw.get("user_team") or raw.get("team")
    described = {"id": user, "team_id": team, "profile": raw.get("user_profile")}
    return workspace.people.get(user) or read_user(described, workspace)


def _poster(raw: Json, workspace: Installation) -> Author:
    """Who is behind a post that came through an app: a person, the app, or one of a bridge's speakers."""
    account = raw.get("user") or raw.get("bot_id") or SLACKBOT
    known = workspace.people.get(account)
    if known and known.role is not Role.BOT:
        return known
    app, speaker = (raw.get("bot_profile") or {}).get("name"), raw.get("username")
    author = known or Author(PREFIX + account, app or speaker or account, Role.BOT)
    own_names = {name.casefold() for name in (app, known.name if known else None) if name}
    return author.speaking_as(speaker) if speaker and speaker.casefold() not in own_names else author


def _forward(share: Json, workspace: Installation) -> str:
    words = readable(attachments.words(share), workspace)
    return f"[Forwarded from {_forwarded_author(share, workspace).name}] {words}"


def _forwarded_author(share: Json, workspace: Installation) -> Author:
    return person(share.get("author_id") or "", workspace, share.get("author_name") or "someone")


def _readable_tag(target: str, label: str | None, workspace: Installation) -> str:
    if target[0] == "@":
        return "@" + person(target[1:], workspace, label).name
    if target[0] == "#":
        return "#" + channel_name(target[1:], workspace)
    if target[0] == "!":
        return label or "@" + target[1:].partition("^")[0]
    if not label:
        return target
    # Slack itself makes links of bare domains, e-mail addresses and phone numbers.
    typed = label in (target, target.partition(":")[2].removeprefix("//"))
    return label if typed else f"{label} ({target})"
