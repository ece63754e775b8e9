"""What a message to Lore is: a typed command, or a question."""

from asyncio import to_thread

from adapters.platform import Card, Mention, Posted
from bot.chat.mentions import Mentions
from bot.commands.router import CommandRouter
from bot.notices import Notices
from memory.api import ChannelRecord, Memory


class Addressed:
    def __init__(self, memory: Memory, router: CommandRouter, mentions: Mentions, notices: Notices) -> None:
        self._memory = memory
        self._router = router
        self._mentions = mentions
        self._say = notices

    async def follow_up(self, record: ChannelRecord | None, post: Posted) -> Mention | None:
        return None

    async def handle(self, record: ChannelRecord | None, post: Posted, mention: Mention) -> None:
        if typed := self._router.typed_in(mention.words):
            await self._router.run(post.channel, post.message.author, *typed, mention.respond)
        elif not record or not record.listening:
            await mention.respond(Card(self._say("not_started")))
        elif not await to_thread(self._memory.channel(record).was_deleted, post.message.id):
            await self._mentions.answer(record, post, mention)
