"""The platforms that have tokens."""

from typing import Protocol

from adapters.discord.platform import DiscordPlatform
from adapters.platform import Finding, Platform
from adapters.slack.platform import SlackPlatform
from bot.context import AppContext
from memory.errors import LoreError


class ChatService(Platform, Protocol):
    async def check(self) -> list[Finding]: ...


def configured(app: AppContext) -> list[ChatService]:
    settings, timings = app.settings, app.timings.platforms
    bot, socket, discord = settings.slack_bot_token, settings.slack_app_token, settings.discord_token
    platforms: list[ChatService] = []
    if bot and socket:
        api_url = settings.lore_slack_api_url.rstrip("/") + "/"
        platforms.append(
            SlackPlatform(bot.get_secret_value(), socket.get_secret_value(), app.commands, api_url, timings)
        )
    elif bot or socket:
        missing = "SLACK_APP_TOKEN" if bot else "SLACK_BOT_TOKEN"
        raise LoreError(f"Slack needs both of its tokens; set {missing} in .env, as docs/slack.md describes.")
    if discord and not settings.lore_discord_guilds:
        raise LoreError("Discord needs the ids of the servers to serve; set LORE_DISCORD_GUILDS in .env.")
    if discord:
        guilds, dms = settings.lore_discord_guilds, settings.lore_discord_dms
        platforms.append(DiscordPlatform(discord.get_secret_value(), guilds, app.commands, dms, timings))
    if not platforms:
        raise LoreError(
            "No platform has a token; set SLACK_BOT_TOKEN and SLACK_APP_TOKEN, or DISCORD_TOKEN, in .env "
            "(`lore manifest` starts you off, and `lore chat` needs none)."
        )
    return platforms
