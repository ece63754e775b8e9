"""Which function handles each command, subcommand and lasting button."""

from dataclasses import replace

from bot import specs
from bot.call import CommandCall, CommandRefused, CommandResult, Handler, PressHandler
from bot.features import ask, catchup, commitments, facts, forget, instructions, listening, status, why
from bot.features.digests import command
from bot.features.report import command, rate
from bot.features.teaching import offers, remember
from bot.features.thorough import command
from bot.notices import excerpt


async def lore(call: CommandCall) -> CommandResult:
    """Run the subcommand that the first word names. No word is ignored."""
    word, rest = [*call.words.text.split(maxsplit=1), "", ""][:2]
    name = word.casefold() or "help"
    if name not in SUBCOMMANDS:
        return CommandResult(f"{call.say('unknown_subcommand', word=excerpt(word, 40))}\n{call.say('help')}")
    if rest and not specs.takes_words(name):
        raise CommandRefused("extra_words", name=name, words=excerpt(rest, 80))
    return await SUBCOMMANDS[name](replace(call, words=replace(call.words, text=rest.strip())))


async def show_help(call: CommandCall) -> CommandResult:
    return CommandResult(call.say("help"))


COMMANDS: dict[str, Handler] = {"remember": remember.remember, "forget": forget.forget, "lore": lore}
SUBCOMMANDS: dict[str, Handler] = {
    "ask": ask.ask,
    "search": ask.search,
    "thorough": command.thorough,
    "catchup": catchup.catch_up,
    "digest": command.digest,
    "open": commitments.list_open,
    "facts": facts.list_facts,
    "summary": status.summary,
    "why": why.why,
    "status": status.status,
    "report": command.report,
    "help": show_help,
    "optin": listening.opt_in,
    "start": listening.start,
    "stop": listening.stop,
    "reach": listening.reach,
    "instructions": instructions.instructions,
}
BUTTONS: dict[str, PressHandler] = {
    "everywhere": ask.ask_everywhere,
    "pin": offers.agree,
    "discard": offers.discard,
    "rate": rate.rate,
    "thorough": command.pressed,
}
