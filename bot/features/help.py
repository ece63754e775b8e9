"""/lore help, which is made from the commands' registration."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from adapters.platform import PlatformError
from bot.call import CommandCall, CommandResult
from bot.feature import Command, Feature
from bot.notices import Notices
from memory.api import Wanted


def about(features: Sequence[Feature]) -> Feature:
    """The feature that explains the others."""
    explain = partial(_help, tuple(features))
    return Feature(
        commands=[Command("help", explain, takes_words=True)],
        plain_words={Wanted.HELP: explain, Wanted.NOTHING: _acknowledge},
    )


async def _acknowledge(call: CommandCall) -> CommandResult:
    return CommandResult(call.say(await call.services.reach.first_step() or "help.nothing_asked"))


async def _help(features: Sequence[Feature], call: CommandCall) -> CommandResult:
    commands = [command for feature in features for command in feature.commands]
    say, asked = call.say, f"/{call.words.text.casefold().removeprefix('/')}"
    for command in commands:
        if asked in (f"/{command.name}", say.command(command.name, standalone=command.standalone)):
            hint = [say("help.hint", hint=say(f"hint.{command.name}"))] if command.takes_words else []
            return CommandResult("\n".join([_line(command, say).removeprefix("- "), *hint]))
    examples = "".join(say(f"example.{wanted}") for feature in features for wanted in feature.plain_words)
    lines = [
        say("help.lead"),
        say(await call.services.reach.first_step() or "help.examples", examples=examples),
        *(_line(one, say) for one in commands if not one.for_admins),
        "",
    ]
    with suppress(PlatformError):
        if await call.is_admin_in(call.channel):
            names = [say.command(one.name, standalone=one.standalone) for one in commands if one.for_admins]
            lines.append(say("help.admins", commands=", ".join(f"`{name}`" for name in names)))
    return CommandResult("\n".join([*lines, say("help.more")]))


def _line(command: Command, say: Notices) -> str:
    typed = say.command(command.name, standalone=command.standalone)
    return f"- `{typed}` {say(f'command.{command.name}')}"
