"""/lore ask, /lore search and the button that asks again everywhere. All of them answer privately."""

import re
from asyncio import to_thread
from dataclasses import replace
from datetime import datetime

from bot.answering.asking import Answered, AnswerTarget, question_from, with_channels_named
from bot.call import CommandCall, CommandRefused, CommandResult, Press
from bot.feature import Command, Feature
from bot.notices import excerpt
from memory.api import ChannelMemory, ChannelRecord, Fact, Passage, Question
from memory.api.scope import Scope
from memory.records import Source

HITS = 8
_MENTION = re.compile(r"@Lore\b[\s:,，：]*")


async def ask(call: CommandCall) -> CommandResult:
    if not call.words.text:
        raise CommandRefused("reach.ask_usage")
    return shown(await call.services.asking.answer(question_in(call), await call.private_target()))


async def ask_everywhere(press: Press) -> CommandResult:
    """Ask a channel's stored question again, from all that whoever pressed may read."""
    channel = await press.channel()
    question = await stored_question(press, channel, press.argument)
    target = AnswerTarget(channel.record, press.say, private=True, show_life=press.show_life)
    return shown(await press.services.asking.answer(question, target))


async def search(call: CommandCall) -> CommandResult:
    if not call.words.text:
        raise CommandRefused("reach.search_usage")
    question = question_from(call.words, call.caller)
    scope = await call.services.asking.scope_for(question, await call.private_target())
    text, now = with_channels_named(question, scope).text, call.services.memory.clock()
    pins, hits = await to_thread(lambda: (scope.pins_about(text), scope.search(text, HITS)))
    lines: list[tuple[str, ChannelRecord, Passage | Fact]] = [
        *((f"{excerpt(pin.statement)} ({call.say('lore.pinned')})", record, pin) for record, pin in pins),
        *((excerpt(hit.passage.text), hit.record, hit.passage) for hit in hits),
    ]
    return CommandResult(
        "\n".join(f"- {line} [{n}]" for n, (line, _, _) in enumerate(lines, 1)) or call.say("reach.no_hits"),
        tuple(_source(record, item, scope, now) for _, record, item in lines),
        private=True,
    )


def question_in(call: CommandCall) -> Question:
    """A command's question. A typed command is not stored, so a file that comes with it cannot be read."""
    question = question_from(call.words, call.caller, dm=call.channel.kind == "dm")
    if not call.post:
        return question
    if call.post.message.files:
        raise CommandRefused("thorough.file_in_command")
    return replace(question, thread=call.post.message.thread, reply_to=call.post.message.reply_to)


async def stored_question(press: Press, channel: ChannelMemory, message_id: str) -> Question:
    """A message's question as it now stands, put by whoever pressed."""
    if not (message := await to_thread(channel.message, message_id)):
        raise CommandRefused("reach.question_gone")
    text = _MENTION.sub("", message.text).strip()
    return Question(text, press.caller, message.id, message.thread, message.reply_to)


def shown(answered: Answered) -> CommandResult:
    text = "\n\n".join(filter(None, [answered.answer.text, answered.remark]))
    return CommandResult(
        text, tuple(answered.answer.sources), private=True, buttons=answered.buttons, paid=True
    )


def _source(record: ChannelRecord, item: Passage | Fact, scope: Scope, now: datetime) -> Source:
    named = scope.records != [scope.here] and record.info.kind != "dm"
    time, channel = item.time.astimezone(now.tzinfo), record.info.name if named else None
    place = ", ".join(filter(None, [item.file_name, item.place])) if isinstance(item, Passage) else ""
    return Source(item.author.name, time, item.message, item.url, channel, place or None)


FEATURE = Feature(
    commands=[
        Command("ask", ask, takes_words=True, private=True),
        Command("search", search, takes_words=True, private=True),
    ],
    buttons={"everywhere": ask_everywhere},
)
