"""The manifest from which an operator creates their own Slack app."""

import json
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

from adapters.platform import CommandSpec

DESCRIPTION_CHARS = 150  # of a shortcut
SCOPES = (
    "app_mentions:read",
    "channels:history",
    "channels:read",
    "chat:write",
    "commands",
    "files:read",
    "groups:history",
    "groups:read",
    "im:history",
    "im:read",
    "reactions:read",
    "users:read",
)
EVENTS = (
    "app_mention",
    "app_uninstalled",
    "channel_archive",
    "channel_deleted",
    "channel_id_changed",
    "channel_left",
    "channel_rename",
    "channel_shared",
    "channel_unarchive",
    "channel_unshared",
    "file_change",
    "file_deleted",
    "group_archive",
    "group_deleted",
    "group_left",
    "group_rename",
    "group_unarchive",
    "member_joined_channel",
    "message.channels",
    "message.groups",
    "message.im",
    "reaction_added",
    "reaction_removed",
    "tokens_revoked",
    "user_change",
)


def manifest(commands: Sequence[CommandSpec]) -> dict[str, Any]:
    shortcuts = [_shortcut(command) for command in with_actions(commands)]
    return {
        "display_information": {
            "name": "Lore",
            "description": "Remembers each channel and answers from that memory, with links",
        },
        "features": {
            "bot_user": {"display_name": "Lore", "always_online": True},
            # Without a writable Messages tab, nobody can send the app a DM.
            "app_home": {"messages_tab_enabled": True, "messages_tab_read_only_enabled": False},
            "slash_commands": [_slash_command(command) for command in commands],
            **({"shortcuts": shortcuts} if shortcuts else {}),
        },
        "oauth_config": {"scopes": {"bot": list(SCOPES)}},
        "settings": {
            "event_subscriptions": {"bot_events": list(EVENTS)},
            "interactivity": {"is_enabled": True},
            "socket_mode_enabled": True,
            "org_deploy_enabled": False,
            "token_rotation_enabled": False,
        },
    }


def creation_link(commands: Sequence[CommandSpec]) -> str:
    """Opens Slack's form for a new app, filled in."""
    compact = json.dumps(manifest(commands), separators=(",", ":"))
    return f"https://api.slack.com/apps?new_app=1&manifest_json={quote(compact, safe='')}"


def with_actions(commands: Sequence[CommandSpec]) -> list[CommandSpec]:
    return [each for command in commands for each in (command, *command.subcommands) if each.action]


def _shortcut(command: CommandSpec) -> dict[str, Any]:
    description = command.description[:DESCRIPTION_CHARS]
    return {
        "name": command.action,
        "type": "message",
        "callback_id": command.name,
        "description": description,
    }


def _slash_command(command: CommandSpec) -> dict[str, Any]:
    # Escaping makes a mention arrive as an id, which tells two people of one name apart.
    entry = {"command": f"/{command.typed}", "description": command.description, "should_escape": True}
    hint = command.hint or " | ".join(subcommand.typed for subcommand in command.subcommands)
    return entry | {"usage_hint": hint} if hint else entry
