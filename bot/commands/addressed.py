"""What a message to Lore is: a typed command, a call for help, or a question."""

import re
from asyncio import to_thread

from adapters.platform import Card, Mention, Posted, Words
from bot.chat.follow_ups import FollowUps
from bot.chat.mentions import Mentions
from bot.commands.call import Parts
from bot.commands.router import CommandRouter
from memory.api import ChannelRecord

_HELP = re.compile(r"\W*(?:help|帮助|幫助)\W*", re.IGNORECASE)


class Addressed:
    def __init__(self, parts: Parts, router: CommandRouter, mentions: Mentions) -> None:
        self._parts = parts
        self._router = router
        self._mentions = mentions
        self._follow_ups = FollowUps(parts.memory.clock, enabled=parts.settings.lore_follow_ups)

    async def follow_up(self, record: ChannelRecord | None, post: Posted) -> Mention | None:
        """How to answer a post that does not mention Lore, if it is meant for Lore all the same."""
        return self._follow_ups.mention_in(post) if record and record.listening else None

    async def handle(self, record: ChannelRecord | None, post: Posted, mention: Mention) -> None:
        if typed := self._router.typed_in(mention.words):
            await self._router.run_typed(post, mention, *typed)
        elif _HELP.fullmatch(mention.words.text):
            await self._router.run_typed(post, mention, "lore", Words("help"))
        elif not record or not record.listening:
            await mention.respond(Card(self._parts.languages.public("not_started")))
        elif not await to_thread(self._parts.memory.channel(record).was_deleted, post.message.id):
            await self._mentions.answer(record, post, mention)
            self._follow_ups.answered(post)
