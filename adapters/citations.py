"""Puts each source where the text cites it: "Friday [1]" becomes "Friday (#ops, Mei, 2026-03-14)"."""

import re
from collections.abc import Sequence
from urllib.parse import quote

from adapters.markup import unmask_links
from memory.records import LIBRARY, Source

NAME_CHARS = 80
URL_CHARS = 500
# The only links in the result, since the text's own are unmasked first.
SOURCE_LINK = re.compile(r"\[(?P<day>\d{4}-\d\d-\d\d)\]\((?P<url>https?://[^\s()]+)\)")
_MARKS = re.compile(
    r"(?P<fence>`{3,})[\s\S]*?(?:(?P=fence)|\Z)"  # a code block
    r"|(?P<ticks>``?)(?!`)[^\n]*?(?<!`)(?P=ticks)(?!`)"  # code within a line
    r"|[A-Za-z0-9_](?:\[[0-9]+\])+"  # an index, as in "items[1]"
    r"| ?(?P<marks>(?:\[[0-9]{1,4}\])+(?: \[[0-9]{1,4}\])*)"
)
# What would let a name form a link or restyle the words after it.
_NAME_MARKUP = re.compile(r"[\s\[\]<>\\`*|~]+")


def with_citations(text: str, sources: Sequence[Source]) -> str:
    """Markdown in which only the sources' dates are links. A number with no source stays as it is."""

    def cited(found: re.Match[str]) -> str:
        numbers = dict.fromkeys(map(int, re.findall(r"\d+", found["marks"] or "")))
        if not numbers or not all(1 <= number <= len(sources) for number in numbers):
            return found[0]
        return f" ({'; '.join(dict.fromkeys(_described(sources[number - 1]) for number in numbers))})"

    return _MARKS.sub(cited, unmask_links(text))


def _described(source: Source) -> str:
    """Only the date is the link, since an emoji or an address in a label breaks one."""
    day, url = f"{source.time:%Y-%m-%d}", quote(source.url or "", safe=":/?#@&=%+,;")
    if url.startswith(("https://", "http://")) and len(url) <= URL_CHARS:
        day = f"[{day}]({url})"
    in_library = source.channel == LIBRARY.name and not source.url  # which its author's name says already
    channel = None if in_library else source.channel
    names = (channel and f"#{channel.removeprefix('#')}", source.author, source.place)
    return ", ".join([*(_plain(name) for name in names if name), day])


def _plain(name: str) -> str:
    """A long name loses its middle, since a file's ends with the page."""
    name = _NAME_MARKUP.sub(" ", name).strip()
    if len(name) > NAME_CHARS:
        name = f"{name[: NAME_CHARS // 2]}…{name[-NAME_CHARS // 2 :]}"
    return name.replace("_", r"\_")
