"""What a message to Lore is: a typed command, a call for help, something to learn, or a question."""

import re
from asyncio import to_thread
from contextlib import suppress
from dataclasses import replace
from functools import partial

from adapters.platform import Card, Mention, Posted, Words
from bot.call import Handler, Parts
from bot.features.teaching import offers, phrases, remember
from bot.routing.follow_ups import WINDOW, FollowUps
from bot.routing.mentions import Mentions
from bot.routing.router import CommandRouter
from memory.api import ChannelMemory, ChannelRecord
from memory.errors import StorageError
from memory.language.terms import is_question

_HELP = re.compile(r"\W*(?:help|帮助|幫助)\W*", re.IGNORECASE)


class Addressed:
    def __init__(self, parts: Parts, router: CommandRouter, mentions: Mentions) -> None:
        self._parts = parts
        self._router = router
        self._mentions = mentions
        self._follow_ups = FollowUps(parts.memory.clock, _is_for_lore, enabled=parts.settings.lore_follow_ups)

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
            await self._learn_or_answer(self._parts.memory.channel(record), post, mention)

    async def _learn_or_answer(self, channel: ChannelMemory, post: Posted, mention: Mention) -> None:
        words = mention.words
        if text := phrases.to_remember(words.text):
            await self._serve(remember.remember_that, post, mention, replace(words, text=text))
        elif (text := phrases.correction_in(words.text)) and (
            draft := await to_thread(channel.teaching.correction, post.message, text)
        ):
            await self._serve(partial(offers.make, draft=draft), post, mention, words)
        elif text and self._last_cited_elsewhere(post):
            say = await self._parts.languages.of(post.message.author.id)
            await mention.respond(Card(say("offer.correct_there")))
        else:
            await self._mentions.answer(channel.record, post, mention)
            self._follow_ups.answered(post)
            await self._note_citations(channel, post)

    def _last_cited_elsewhere(self, post: Posted) -> bool:
        """Whether it follows, in a DM, an answer from a channel, whose facts only that channel can change."""
        account = self._parts.asking.private_accounts.get(post.message.author.id)
        fresh = account and post.channel.kind == "dm" and post.message.time - account.time < WINDOW
        return bool(fresh and account and account.sources)

    async def _serve(self, handler: Handler, post: Posted, mention: Mention, words: Words) -> None:
        await self._router.serve(handler, await self._router.call_for(post, mention, words, private=False))

    async def _note_citations(self, channel: ChannelMemory, post: Posted) -> None:
        if account := self._parts.asking.accounts.get((channel.record.number, post.message.author.id)):
            with suppress(StorageError):  # the answer is out, and only its correction is the worse for this
                await to_thread(channel.teaching.note_answer, post.message.id, account.sources)


def _is_for_lore(text: str) -> bool:
    return is_question(text) or bool(phrases.correction_in(text))
