"""Where commands and button presses arrive, and which short-lived buttons are still live."""

import logging
import secrets
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial

from adapters.platform import Button, Card, Mention, PlatformError, Posted, Respond, Words
from bot.answering.asking import NothingToRead
from bot.answering.channel_names import hiding_from
from bot.answering.reach import AccessEnded
from bot.call import Choice, CommandCall, CommandRefused, CommandResult, Parts, Press
from bot.features.routes import BUTTONS, COMMANDS
from bot.notices import Notices
from memory.api import command_in
from memory.errors import StorageError
from memory.records import Author, ChannelInfo

log = logging.getLogger(__name__)

BUTTON_LIFE = timedelta(minutes=15)
SLOW = timedelta(seconds=20)  # after which a caller may have stepped away
ALWAYS_PRIVATE = ("ask", "search", "thorough", "report")


@dataclass(frozen=True)
class _OpenChoices:
    """A card's buttons. Pressing one spends them all."""

    caller: str
    choices: tuple[Choice, ...]
    expires: datetime


class CommandRouter:
    def __init__(self, parts: Parts, typed: Mapping[str, str]) -> None:
        self._parts = parts
        self._names = {name: name for name in typed} | {spelling: name for name, spelling in typed.items()}
        self._open: dict[str, _OpenChoices] = {}

    def typed_in(self, words: Words) -> tuple[str, Words] | None:
        """The command in "@Lore /remember ...", and what follows it."""
        found = command_in(words.text.lstrip(":,，："), self._names)
        return found and (self._names[found[0]], replace(words, text=found[1]))

    async def run(
        self, channel: ChannelInfo, caller: Author, name: str, words: Words, respond: Respond
    ) -> None:
        """Run a slash command."""
        say = await self._parts.languages.of(caller.id)
        await self.serve(COMMANDS[name], CommandCall(self._parts, caller, say, respond, channel, words))

    async def run_typed(self, post: Posted, mention: Mention, name: str, words: Words) -> None:
        """Run a command that was typed in a message. Others may read its result, unless that is private."""
        private = name == "forget" or (name == "lore" and words.text.casefold().startswith(ALWAYS_PRIVATE))
        await self.serve(COMMANDS[name], await self.call_for(post, mention, words, private=private))

    async def call_for(self, post: Posted, mention: Mention, words: Words, *, private: bool) -> CommandCall:
        caller, languages = post.message.author, self._parts.languages
        private = private or mention.responds_privately or post.channel.kind == "dm"
        say = await languages.of(caller.id) if private else languages.public
        return CommandCall(self._parts, caller, say, mention.respond, post.channel, words, post)

    async def pick(self, post: Posted, caller: Author, name: str, respond: Respond) -> None:
        """Run a command that was chosen in a message's menu."""
        say = await self._parts.languages.of(caller.id)
        call = CommandCall(self._parts, caller, say, respond, post.channel, Words(""), picked=post)
        await self.serve(COMMANDS[name], call)

    async def serve(
        self, handler: Callable[[CommandCall], Awaitable[CommandResult]], call: CommandCall
    ) -> None:
        await self._show(partial(handler, call), call.caller, call.say, call.respond, call.channel)

    async def press(self, caller: Author, token: str, respond: Respond) -> None:
        say = await self._parts.languages.of(caller.id)
        name, number, argument = [*token.split(":", 2), "", ""][:3]
        if name in BUTTONS and number.isdecimal():
            action = partial(BUTTONS[name], Press(self._parts, caller, say, respond, int(number), argument))
            await self._show(action, caller, say, respond)
        else:
            await self._show(partial(self._choose, caller, token, say, respond), caller, say, respond)

    async def _choose(self, caller: Author, token: str, say: Notices, respond: Respond) -> CommandResult:
        key, _, place = token.partition(".")
        offered = self._open.get(key)
        if not offered or offered.expires < self._parts.memory.clock():
            raise CommandRefused("button.expired")
        if offered.caller != caller.id:
            raise CommandRefused("button.not_yours")
        del self._open[key]
        if (choice := offered.choices[int(place)]).slow:
            await respond(Card(say("working"), private=True, interim=True))
        return await choice.then()

    async def _show(
        self,
        action: Callable[[], Awaitable[CommandResult]],
        caller: Author,
        say: Notices,
        respond: Respond,
        here: ChannelInfo | None = None,
    ) -> None:
        began = self._parts.memory.clock()
        result = await self._outcome(action, say)
        slow = result.slow or (result.paid and self._parts.memory.clock() - began > SLOW)
        hide = hiding_from(
            caller, filter(None, [here.name if here else None, *(one.channel for one in result.sources)])
        )
        text = result.text if result.paid else hide(result.text)  # a model was shown no such name
        buttons = self._buttons(result.choices, caller) + result.buttons
        try:
            await respond(
                Card(text, result.sources, buttons, result.private, sent_by_dm=say("sent_by_dm") * slow)
            )
        except PlatformError:
            if not result.private:
                raise
            await respond(Card(self._parts.languages.public("use_slash")))

    async def _outcome(self, action: Callable[[], Awaitable[CommandResult]], say: Notices) -> CommandResult:
        try:
            return await action()
        except CommandRefused as refusal:
            return CommandResult(
                say(refusal.notice, **refusal.values), private=refusal.notice.startswith("button.")
            )
        except NothingToRead:
            return CommandResult(say("reach.no_channels" if self._parts.reach.wide else "not_started"))
        except AccessEnded as refusal:
            return CommandResult(say(refusal.notice), private=True)
        except StorageError as error:
            await self._parts.alert("storage", str(error))
        except Exception:
            log.exception("A command failed.")
        return CommandResult(say("failed"))

    def _buttons(self, choices: tuple[Choice, ...], caller: Author) -> tuple[Button, ...]:
        now, key = self._parts.memory.clock(), secrets.token_hex(16)
        self._open = {key: offered for key, offered in self._open.items() if offered.expires >= now}
        if choices:
            self._open[key] = _OpenChoices(caller.id, choices, now + BUTTON_LIFE)
        return tuple(Button(one.label, f"{key}.{place}", one.danger) for place, one in enumerate(choices))
