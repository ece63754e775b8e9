"""The library's failures as the protocol's own, with no message text or token in them."""

from collections.abc import Iterator
from contextlib import contextmanager

import aiohttp
import discord

from adapters.platform import PlatformError, Unreadable

BAD_TOKEN = (
    "Discord refused DISCORD_TOKEN: reset the token on the developer portal's Bot page, and set the new one."
)
NO_INTENT = (
    "Discord withholds message text: switch on Message Content Intent on the developer portal's Bot page."
)


class Gone(Unreadable):
    """Discord knows no such channel or thread, as after a deletion."""


def not_a_member(guild: int) -> str:
    return (
        f"Lore is not in the Discord server {guild}: open the invite link that `lore manifest` prints, "
        "or correct LORE_DISCORD_GUILDS."
    )


@contextmanager
def trying(action: str, *, reading: bool = False) -> Iterator[None]:
    """Causes are not chained, since the address of a failed request may hold a token."""
    try:
        yield
    except discord.HTTPException as error:
        kind = {403: Unreadable, 404: Gone}.get(error.status, PlatformError) if reading else PlatformError
        raise kind(f"Discord did not let Lore {action} (HTTP {error.status}, code {error.code}).") from None
    except (discord.DiscordException, aiohttp.ClientError, OSError) as error:
        raise PlatformError(f"Lore could not reach Discord to {action} ({type(error).__name__}).") from None
