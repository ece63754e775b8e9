"""Where the permalinks in a text lead."""

import re
from contextlib import suppress

from adapters.discord.channels import Channels, home
from adapters.discord.ids import qualified
from adapters.platform import Link, PlatformError

PERMALINK = re.compile(
    r"https://(?:\w+\.)?discord(?:app)?\.com/channels/(\d{1,20}|@me)/(\d{1,20})(?:/(\d{1,20}))?"
)


async def links_in(text: str, channels: Channels) -> tuple[Link, ...]:
    """A link to a public thread or a forum post leads to its root, which has the thread's id."""
    links = []
    for guild, place, message in dict.fromkeys(PERMALINK.findall(text)):
        channel = number = int(place)
        if guild != "@me" and channels.serves(int(guild)):
            with suppress(PlatformError):
                channel = home(await channels.find(number)).id
        if message or channel != number:
            links.append(Link(qualified(channel), message or place))
    return tuple(links)
