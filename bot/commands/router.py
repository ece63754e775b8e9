"""Where commands and button presses arrive: who may do what, and which buttons are still live."""

import logging
import secrets
from collections.abc import Awaitable, Callable, Collection, Mapping
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial

from adapters.platform import Button, Card, Platform, PlatformError, Posted, Respond, Rights, Words
from bot.alerts import Alerts, qualified
from bot.commands.call import Choice, CommandCall, CommandResult, NotAdmin
from bot.notices import Notices
from memory.api import Clock, command_in
from memory.errors import StorageError
from memory.records import Author, ChannelInfo, Role

log = logging.getLogger(__name__)

BUTTON_LIFE = timedelta(minutes=15)

Handler = Callable[[CommandCall], Awaitable[CommandResult]]


@dataclass(frozen=True)
class _Offer:
    """A card's buttons. Pressing one spends them all."""

    caller: str
    choices: tuple[Choice, ...]
    expires: datetime


class CommandRouter:
    def __init__(
        self,
        platform: Platform,
        handlers: Mapping[str, Handler],
        typed: Mapping[str, str],
        admins: Collection[str],
        clock: Clock,
        alert: Alerts,
        notices: Notices,
    ) -> None:
        self._platform = platform
        self._handlers = handlers
        self._names = {name: name for name in typed} | {spelling: name for name, spelling in typed.items()}
        self._admins = {qualified(admin) for admin in admins}
        self._clock = clock
        self._alert = alert
        self._say = notices
        self._offers: dict[str, _Offer] = {}

    def typed_in(self, words: Words) -> tuple[str, Words] | None:
        """The command in "@Lore /remember ...", and what follows it."""
        found = command_in(words.text.lstrip(":,，："), self._names)
        return found and (self._names[found[0]], replace(words, text=found[1]))

    async def run(
        self, channel: ChannelInfo, caller: Author, name: str, words: Words, respond: Respond
    ) -> None:
        call = CommandCall(channel, caller, words, self._say, partial(self._require_admin, channel, caller))
        await self._serve(partial(self._handlers[name], call), caller, respond)

    async def pick(self, post: Posted, caller: Author, name: str, respond: Respond) -> None:
        await self.run(post.channel, caller, name, Words(post.message.text), respond)

    async def press(self, caller: Author, token: str, respond: Respond) -> None:
        key, _, place = token.partition(".")
        offer = self._offers.get(key)
        if not offer or offer.expires < self._clock():
            await respond(Card(self._say("button.expired"), private=True))
        elif offer.caller != caller.id:
            await respond(Card(self._say("button.not_yours"), private=True))
        else:
            del self._offers[key]
            await self._serve(offer.choices[int(place)].then, caller, respond)

    async def _serve(
        self, action: Callable[[], Awaitable[CommandResult]], caller: Author, respond: Respond
    ) -> None:
        try:
            result = await action()
        except NotAdmin:
            result = CommandResult(self._say("admins_only"))
        except StorageError as error:
            await self._alert("storage", str(error))
            result = CommandResult(self._say("failed"))
        except Exception:
            log.exception("A command failed.")
            result = CommandResult(self._say("failed"))
        try:
            await respond(Card(result.text, result.sources, self._buttons(result, caller), result.private))
        except PlatformError:
            if not result.private:
                raise
            await respond(Card(self._say("use_slash")))

    def _buttons(self, result: CommandResult, caller: Author) -> tuple[Button, ...]:
        now, key = self._clock(), secrets.token_hex(16)
        self._offers = {key: offer for key, offer in self._offers.items() if offer.expires >= now}
        if result.choices:
            self._offers[key] = _Offer(caller.id, result.choices, now + BUTTON_LIFE)
        return tuple(Button(c.label, f"{key}.{place}", c.danger) for place, c in enumerate(result.choices))

    async def _require_admin(self, channel: ChannelInfo, caller: Author) -> None:
        rights = (
            await self._platform.rights(channel.id, caller.id) if caller.role is Role.MEMBER else Rights.GUEST
        )
        if rights is not Rights.ADMIN and not (rights is Rights.MEMBER and caller.id in self._admins):
            raise NotAdmin
