"""Where commands and button presses arrive, and which short-lived buttons are still live."""

import logging
import secrets
from asyncio import to_thread
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial

from cachetools import TTLCache

from adapters.platform import Button, Card, Mention, PlatformError, Posted, Respond, Words
from bot.answering.asking import NothingToRead
from bot.answering.channel_names import hiding_from
from bot.answering.reach import AccessEnded
from bot.call import (
    Choice,
    CommandCall,
    CommandRefused,
    CommandResult,
    Handler,
    PlainWordsHandler,
    Press,
    Services,
)
from bot.features import BUTTONS, COMMANDS, SUBCOMMANDS
from bot.notices import Notices, excerpt
from memory.api import command_in
from memory.errors import StorageError
from memory.records import Author, ChannelInfo, Source

log = logging.getLogger(__name__)

BUTTON_LIFE = timedelta(minutes=15)
SLOW = timedelta(seconds=20)  # after which a caller may have stepped away
MAX_OPEN_CARDS = 10_000
_SPENT = ("button.expired", "offer.gone")  # the refusals after which a card's buttons are of no use

Action = Callable[[], Awaitable[CommandResult | None]]


@dataclass(frozen=True)
class _OpenChoices:
    """A card's buttons. Pressing one spends them all."""

    caller: str
    choices: tuple[Choice, ...]


class CommandRouter:
    def __init__(self, services: Services, typed: Mapping[str, str]) -> None:
        self._services = services
        self._names = {name: name for name in typed} | {spelling: name for name, spelling in typed.items()}
        self._open = TTLCache[str, _OpenChoices, datetime](MAX_OPEN_CARDS, BUTTON_LIFE, services.memory.clock)

    def typed_in(self, words: Words) -> tuple[str, Words] | None:
        """The command in "@Lore /remember ...", and what follows it."""
        found = command_in(words.text.lstrip(":,，："), self._names)
        return found and (self._names[found[0]], replace(words, text=found[1]))

    async def run(
        self, channel: ChannelInfo, caller: Author, name: str, words: Words, respond: Respond
    ) -> None:
        """Run a slash command."""
        say = await self._services.languages.of(caller.id)
        handler, words, _ = _resolved(name, words)
        await self.serve(handler, CommandCall(self._services, caller, say, respond, channel, words))

    async def run_typed(self, post: Posted, mention: Mention, name: str, words: Words) -> None:
        """Run a command that was typed in a message. Others may read its result, unless that is private."""
        handler, words, private = _resolved(name, words)
        await self.serve(handler, await self.call_for(post, mention, words, private=private))

    async def call_for(self, post: Posted, mention: Mention, words: Words, *, private: bool) -> CommandCall:
        caller, languages = post.message.author, self._services.languages
        private = private or mention.responds_privately or post.channel.kind == "dm"
        say = await languages.of(caller.id) if private else languages.public
        return CommandCall(self._services, caller, say, mention.respond, post.channel, words, post)

    async def pick(self, post: Posted, caller: Author, name: str, respond: Respond) -> None:
        """Run a command that was chosen in a message's menu."""
        say = await self._services.languages.of(caller.id)
        call = CommandCall(self._services, caller, say, respond, post.channel, Words(""), picked=post)
        await self.serve(COMMANDS[name].run, call)

    async def serve(self, handler: PlainWordsHandler, call: CommandCall) -> bool:
        """Whether the handler took the call."""
        return await self._show(partial(handler, call), call.caller, call.say, call.respond, call.channel)

    async def press(self, caller: Author, token: str, respond: Respond, public_card: str | None) -> None:
        say = await self._services.languages.of(caller.id)
        name, number, argument = [*token.split(":", 2), "", ""][:3]
        if name in BUTTONS and number.isdecimal():
            press = Press(self._services, caller, say, respond, int(number), argument, public_card)
            await self._show(partial(BUTTONS[name], press), caller, say, respond)
        else:
            await self._show(partial(self._choose, caller, token, say, respond), caller, say, respond)

    async def _choose(self, caller: Author, token: str, say: Notices, respond: Respond) -> CommandResult:
        key, _, place = token.partition(".")
        if not (offered := self._open.get(key)):
            raise CommandRefused("button.expired")
        if offered.caller != caller.id:
            raise CommandRefused("button.not_yours")
        del self._open[key]
        if (choice := offered.choices[int(place)]).slow:
            await respond(Card(say("working"), private=True, interim=True))
        return replace(await choice.then(), settles=True)

    async def _show(
        self,
        action: Action,
        caller: Author,
        say: Notices,
        respond: Respond,
        here: ChannelInfo | None = None,
    ) -> bool:
        began = self._services.memory.clock()
        if not (result := await self._outcome(action, say, here)):
            return False
        slow = result.slow or (result.paid and self._services.memory.clock() - began > SLOW)
        known = [here.name if here else None, *result.channels, *(one.channel for one in result.sources)]
        hide = hiding_from(caller, filter(None, known))
        text = result.text if result.paid else hide(result.text)  # a model was shown no such name
        buttons = self._buttons(result.choices, caller) + result.buttons
        card = Card(
            text,
            await to_thread(self._on_their_clock, result.sources, caller),
            buttons,
            result.private,
            settles=result.settles,
        )
        try:
            await respond(replace(card, sent_by_dm=say("sent_by_dm")) if slow else card)
        except PlatformError:
            if not result.private:
                raise
            await respond(Card(self._services.languages.public("use_slash")))
        return True

    def _on_their_clock(self, sources: tuple[Source, ...], reader: Author) -> tuple[Source, ...]:
        return tuple(
            replace(one, time=self._services.memory.zones.local(reader, one.time)) for one in sources
        )

    async def _outcome(self, action: Action, say: Notices, here: ChannelInfo | None) -> CommandResult | None:
        reach = self._services.reach
        try:
            return await action()
        except CommandRefused as refusal:
            if (notice := refusal.notice) == "not_started":
                notice = await reach.why_not_here(here)
            text = say(notice, **refusal.values)
            return CommandResult(text, private=notice.startswith("button."), settles=notice in _SPENT)
        except NothingToRead:
            if reach.wide:
                return CommandResult(say(await reach.first_step() or "reach.no_channels"))
            return CommandResult(say(await reach.why_not_here(here)))
        except AccessEnded as refusal:
            return CommandResult(say(refusal.notice), private=True)
        except StorageError as error:
            await self._services.alert("storage", str(error))
        except Exception:
            log.exception("A command failed.")
        return CommandResult(say("failed"))

    def _buttons(self, choices: tuple[Choice, ...], caller: Author) -> tuple[Button, ...]:
        key = secrets.token_hex(16)
        if choices:
            self._open[key] = _OpenChoices(caller.id, choices)
        return tuple(Button(one.label, f"{key}.{place}", one.danger) for place, one in enumerate(choices))


def _resolved(name: str, words: Words) -> tuple[Handler, Words, bool]:
    """A command's handler, the words that are left for it, and whether its result is always private."""
    if command := COMMANDS.get(name):
        return command.run, words, command.private
    word, rest = [*words.text.split(maxsplit=1), "", ""][:2]
    command = SUBCOMMANDS.get(word.casefold() or "help")

    async def refuse(call: CommandCall) -> CommandResult:
        if command:
            raise CommandRefused("extra_words", name=command.name, words=excerpt(rest, 80))
        raise CommandRefused("unknown_subcommand", word=excerpt(word, 40))

    if not command or (rest and not command.takes_words):
        return refuse, words, False
    return command.run, replace(words, text=rest.strip()), command.private
