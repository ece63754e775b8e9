"""The link that adds Lore to a server."""

from base64 import urlsafe_b64decode

import discord

from memory.errors import LoreError

# The library's name for each permission, and the name in Discord's settings.
PERMISSIONS = {
    "view_channel": "View Channels",
    "send_messages": "Send Messages",
    "send_messages_in_threads": "Send Messages in Threads",
    "read_message_history": "Read Message History",
}


def invite_link(token: str) -> str:
    permissions = discord.Permissions(**dict.fromkeys(PERMISSIONS, True))
    return discord.utils.oauth_url(_application_id(token), permissions=permissions, scopes=["bot"])


def _application_id(token: str) -> int:
    """A bot token has three parts, and the first is the id in Base64."""
    try:
        first, _, _ = token.strip().split(".")
        return int(urlsafe_b64decode(first + "=="))
    except ValueError:
        raise LoreError(
            "DISCORD_TOKEN is not a bot token: copy it from the developer portal's Bot page."
        ) from None
