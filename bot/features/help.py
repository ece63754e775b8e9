"""/lore help."""

from bot.call import CommandCall, CommandResult
from bot.feature import Command, Feature


async def show_help(call: CommandCall) -> CommandResult:
    return CommandResult(call.say("help"))


FEATURE = Feature(commands=[Command("help", show_help)])
