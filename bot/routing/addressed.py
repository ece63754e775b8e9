"""What a message to Lore is: a typed command, a call for help, something to learn, or a question."""

import re
from asyncio import to_thread
from dataclasses import replace
from functools import partial

from adapters.platform import Card, Mention, Posted, Words
from bot.call import Handler, Services
from bot.features.teaching import offers, phrases, remember
from bot.routing.follow_ups import WINDOW, may_follow_up
from bot.routing.mentions import Mentions
from bot.routing.router import CommandRouter
from memory.api import ChannelMemory, ChannelRecord
from memory.language.terms import is_question

_HELP = re.compile(r"\W*(?:help|帮助|幫助)\W*", re.IGNORECASE)


class Addressed:
    def __init__(self, services: Services, router: CommandRouter, mentions: Mentions) -> None:
        self._services = services
        self._router = router
        self._mentions = mentions

    async def follow_up(self, record: ChannelRecord | None, post: Posted) -> Mention | None:
        """How to answer a post that does not mention Lore, if it is meant for Lore all the same."""
        services = self._services
        if not (services.settings.lore_follow_ups and record and record.listening and post.follow_up):
            return None
        awaited = may_follow_up(services.asking.recent, record, post, services.memory.clock())
        return post.follow_up if awaited and _is_for_lore(post.follow_up.words.text) else None

    async def handle(self, record: ChannelRecord | None, post: Posted, mention: Mention) -> None:
        if typed := self._router.typed_in(mention.words):
            await self._router.run_typed(post, mention, *typed)
        elif _HELP.fullmatch(mention.words.text):
            await self._router.run_typed(post, mention, "lore", Words("help"))
        elif not record or not record.listening:
            await mention.respond(Card(self._services.languages.public("not_started")))
        elif not await to_thread(self._services.memory.channel(record).was_deleted, post.message.id):
            await self._learn_or_answer(self._services.memory.channel(record), post, mention)

    async def _learn_or_answer(self, channel: ChannelMemory, post: Posted, mention: Mention) -> None:
        words = mention.words
        if text := phrases.to_remember(words.text):
            await self._serve(remember.remember_that, post, mention, replace(words, text=text))
        elif (text := phrases.correction_in(words.text)) and (
            draft := await to_thread(channel.teaching.correction, post.message, text)
        ):
            await self._serve(partial(offers.make, draft=draft), post, mention, words)
        elif text and self._last_cited_elsewhere(post):
            say = await self._services.languages.of(post.message.author.id)
            await mention.respond(Card(say("offer.correct_there")))
        else:
            await self._mentions.answer(channel.record, post, mention)

    def _last_cited_elsewhere(self, post: Posted) -> bool:
        """Whether it follows, in a DM, an answer from a channel, whose facts only that channel can change."""
        last = self._services.asking.recent.last(post.message.author.id, None)
        return bool(
            last and last.sources and post.channel.kind == "dm" and post.message.time - last.time < WINDOW
        )

    async def _serve(self, handler: Handler, post: Posted, mention: Mention, words: Words) -> None:
        await self._router.serve(handler, await self._router.call_for(post, mention, words, private=False))


def _is_for_lore(text: str) -> bool:
    return is_question(text) or bool(phrases.correction_in(text))
