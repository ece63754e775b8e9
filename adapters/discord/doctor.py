"""What `lore doctor` asks of Discord. It opens no gateway session, so it works beside `lore run`."""

from collections.abc import Collection

import discord

from adapters.discord.errors import BAD_TOKEN, NO_INTENT, not_a_member, trying
from adapters.discord.invite import PERMISSIONS
from adapters.discord.proxy import ProxyConnector
from adapters.platform import Finding, PlatformError

NO_GUILDS = "Lore serves no Discord server: put your server's id in LORE_DISCORD_GUILDS."
DIVERTED = (
    "Discord sends commands elsewhere: clear Interactions Endpoint URL on the developer portal's "
    "General Information page."
)


async def examine(token: str, guilds: Collection[int]) -> list[Finding]:
    try:
        with trying("check its set-up"):
            async with discord.Client(
                intents=discord.Intents(guilds=True), connector=ProxyConnector()
            ) as client:
                return await _findings(client, token, guilds)
    except PlatformError as error:
        return [Finding("Discord", f"{error} Check the network and try again.")]


async def _findings(client: discord.Client, token: str, guilds: Collection[int]) -> list[Finding]:
    try:
        await client.login(token)
    except discord.LoginFailure:
        return [Finding("Discord token", BAD_TOKEN)]
    assert client.application
    flags = client.application.flags
    has_intent = flags.gateway_message_content or flags.gateway_message_content_limited
    servers = [Finding(f"Discord server {guild}", await _problem(client, guild)) for guild in sorted(guilds)]
    return [
        Finding("Discord token"),
        Finding("Discord Message Content intent", None if has_intent else NO_INTENT),
        Finding("Discord commands", DIVERTED if client.application.interactions_endpoint_url else None),
        *(servers or [Finding("Discord servers", NO_GUILDS)]),
    ]


async def _problem(client: discord.Client, number: int) -> str | None:
    assert client.user
    try:
        guild = await client.fetch_guild(number, with_counts=False)
    except (discord.Forbidden, discord.NotFound):
        return not_a_member(number)
    granted = (await guild.fetch_member(client.user.id)).guild_permissions
    if missing := [label for name, label in PERMISSIONS.items() if not getattr(granted, name)]:
        return f"Lore's role lacks {', '.join(missing)}: grant that under Server Settings, Roles."
    return None
