"""What live messages and exports are read with alike. It loads no client library."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Protocol

TOKEN = re.compile(
    r"<(?:@!?(?P<person>\d{1,20})|@&(?P<role>\d{1,20})|#(?P<channel>\d{1,20})"
    r"|t:(?P<time>\d{1,11})(?::\w)?|a?(?P<emoji>:\w+:)\d+|(?P<command>/[\w -]+):\d+)>"
)
# A preview of one of these may quote a channel that has other readers.
CHAT_LINK = re.compile(r"discord(?:app)?\.com/channels/|\.slack\.com/(?:archives|client)/", re.IGNORECASE)


class Names(Protocol):
    """What the ids in a text stand for."""

    def person(self, number: int) -> str | None: ...

    def role(self, number: int) -> str | None: ...

    def channel(self, number: int) -> str: ...


class _Author(Protocol):
    @property
    def url(self) -> str | None: ...


class Embed(Protocol):
    @property
    def url(self) -> str | None: ...

    @property
    def title(self) -> str | None: ...

    @property
    def description(self) -> str | None: ...

    @property
    def author(self) -> _Author | None: ...


def readable(text: str, names: Names) -> str:
    return TOKEN.sub(lambda token: _spelled(token, names), text)


def _spelled(token: re.Match[str], names: Names) -> str:
    if token["person"]:
        return f"@{names.person(int(token['person'])) or 'someone'}"
    if token["role"]:
        return f"@{(names.role(int(token['role'])) or 'role').removeprefix('@')}"
    if token["channel"]:
        return f"#{names.channel(int(token['channel']))}"
    if token["time"]:
        return f"{datetime.fromtimestamp(int(token['time']), UTC):%Y-%m-%d %H:%M} UTC"
    return token["emoji"] or token["command"]


def is_preview(embed: Embed, content: str) -> bool:
    """Whether an embed shows what a link leads to, and so is not a bot's own words."""
    return bool(embed.url and embed.url in content) or _quotes_chat(embed)


def web_pages(previews: Iterable[Embed]) -> str:
    """The titles and descriptions of those previews that are of web pages."""
    pages = [embed for embed in previews if embed.url and not _quotes_chat(embed)]
    return "\n".join(text for page in pages for text in (page.title, page.description) if text)


def _quotes_chat(embed: Embed) -> bool:
    return bool(CHAT_LINK.search(f"{embed.url} {embed.author.url if embed.author else ''}"))


def poll_outcome(fields: Mapping[str | None, str | None]) -> str:
    """The notice that a poll has closed, from its embed's fields. A tie names no winner."""
    heading, total = f"Poll closed: {fields.get('poll_question_text') or ''}", fields.get("total_votes") or 0
    if winner := fields.get("victor_answer_text") or fields.get("victor_answer_emoji_name"):
        return f"{heading}\nWinner: {winner} ({fields.get('victor_answer_votes')} of {total} votes)"
    return f"{heading}\nNo winner (votes: {total})"


def tally(reactions: Iterable[tuple[str | None, int]]) -> tuple[tuple[str, int], ...]:
    """Two servers' emojis may share a name, and a deleted one has none."""
    counts: Counter[str] = Counter()
    for emoji, count in reactions:
        if emoji and count > 0:
            counts[emoji] += count
    return tuple(counts.items())
