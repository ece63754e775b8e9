"""What a message to Lore is: a typed command, something that a feature does in plain words, or a question."""

import re
from asyncio import to_thread
from dataclasses import replace

from adapters.platform import Card, Mention, Posted, Words
from bot.answering.buttons import lasting
from bot.call import CommandCall, CommandResult, Services
from bot.features import PLAIN_WORDS
from bot.features.auto.overhearing import Overhearing
from bot.features.teaching.phrases import literal_reading
from bot.routing.follow_ups import may_follow_up
from bot.routing.mentions import Mentions
from bot.routing.router import CommandRouter
from memory.api import ChannelRecord, Reading, Wanted
from memory.language.terms import is_question

BRIEF = 40  # characters; a longer message in which the reading finds nothing may have been misread
_HELP = re.compile(r"\W*(?:help|帮助|幫助)\W*", re.IGNORECASE)


class Addressed:
    def __init__(self, services: Services, router: CommandRouter, mentions: Mentions) -> None:
        self.overhearing = Overhearing(services)  # of what is not addressed to Lore
        self._services = services
        self._router = router
        self._mentions = mentions

    async def follow_up(self, record: ChannelRecord | None, post: Posted) -> Mention | None:
        """How to answer a post that does not mention Lore, if it may be meant for Lore all the same."""
        services = self._services
        if not (services.settings.lore_follow_ups and record and record.listening and post.follow_up):
            return None
        awaited = may_follow_up(services.asking.recent, record, post, services.memory.clock())
        if awaited and await to_thread(services.memory.opted_out, post.message.author.id):
            awaited = is_question(post.follow_up.words.text)  # their other words are for no model to read
        return post.follow_up if awaited else None

    async def handle(self, record: ChannelRecord | None, post: Posted, mention: Mention) -> None:
        if typed := self._router.typed_in(mention.words):
            await self._router.run_typed(post, mention, *typed)
        elif post.mention and _HELP.fullmatch(mention.words.text):
            await self._router.run_typed(post, mention, "lore", Words("help"))
        elif not record or not record.listening:
            await mention.respond(Card(self._services.languages.public("not_started")))
        elif not await to_thread(self._services.memory.channel(record).was_deleted, post.message.id):
            await self._do_what_is_wanted(record, post, mention)

    async def _do_what_is_wanted(self, record: ChannelRecord, post: Posted, mention: Mention) -> None:
        asked, text = await self._mentions.understand(record, post, mention), mention.words.text
        reading = asked.reading if asked else None
        if not reading or reading.says_nothing or reading.wanted in PLAIN_WORDS:
            reading = literal_reading(text) or reading
        if not post.mention and (reading.wanted is Wanted.NOTHING if reading else not is_question(text)):
            return
        if not (reading and await self._served(record, post, mention, reading)):
            await self._mentions.answer(record, post, mention, asked)

    async def _served(self, record: ChannelRecord, post: Posted, mention: Mention, reading: Reading) -> bool:
        """Whether a feature took it. Its card offers an answer instead, since a reading can be wrong."""
        if not (handler := PLAIN_WORDS.get(reading.wanted)):
            return False
        text = mention.words.text
        plain = reading.wanted is Wanted.NOTHING and len(text) <= BRIEF and not is_question(text)

        async def run(call: CommandCall) -> CommandResult | None:
            result: CommandResult | None = await handler(call)
            if not result or plain or literal_reading(text):
                return result
            instead = lasting(call.say("button.answer_instead"), "everywhere", record, post.message.id)
            return replace(result, buttons=(*result.buttons, instead))

        # Only the member's own words are ever pinned or sent back.
        words = replace(
            mention.words, text=reading.words if reading.words and reading.words in text else text
        )
        call = await self._router.call_for(post, mention, words, private=False)
        return await self._router.serve(run, replace(call, reading=reading))
