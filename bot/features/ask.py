"""/lore ask, /lore search and the button that asks again everywhere. All of them answer privately."""

import re
from asyncio import to_thread
from dataclasses import replace
from datetime import datetime
from functools import partial

from bot.answering.asking import Answered, AnswerTarget, question_from, with_channels_named
from bot.call import Choice, CommandCall, CommandRefused, CommandResult, Press
from bot.feature import Command, Feature
from bot.notices import EXCERPT_CHARS, Notices, excerpt
from memory.api import ChannelMemory, ChannelRecord, Fact, Passage, Question
from memory.api.scope import Scope
from memory.language.terms import query_terms
from memory.records import Role, Source

HITS = 8
_Found = tuple[ChannelRecord, Passage | Fact]
_HEADING = re.compile(r"\A\s*#{1,6} ")  # its mark would set the whole quotation in large type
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


async def search(call: CommandCall, *, loosely: bool = False) -> CommandResult:
    """What holds all the words comes first, then what comes close. Weaker hits wait behind a button."""
    if not call.words.text:
        raise CommandRefused("reach.search_usage")
    say, question = call.say, question_from(call.words, call.caller)
    target = await call.private_target()
    if loosely:  # a press has its own response, which a sign of life for the command would not give way to
        target = replace(target, show_life=None)
    scope = await call.services.asking.scope_for(question, target)
    exact, close, weak = await to_thread(_found, scope, with_channels_named(question, scope).text)
    shown, now = [*exact, *close][:HITS] + weak[:HITS] * loosely, call.services.memory.clock()
    lines = [
        f"- {_quotation(item, question.text, say)} [{number}]" for number, (_, item) in enumerate(shown, 1)
    ]
    if len(shown) > len(exact):
        lines.insert(len(exact), f"\n{say('reach.related')}" if exact else say("reach.only_near"))
    sources = tuple(_source(record, item, scope, now) for record, item in shown)
    more = Choice(say("button.loosely"), partial(search, call, loosely=True))
    choices = (more,) if weak and not loosely and len(shown) < HITS else ()
    return CommandResult("\n".join(lines) or say("reach.no_hits"), sources, choices, private=True)


def _found(scope: Scope, text: str) -> tuple[list[_Found], list[_Found], list[_Found]]:
    """The pins and messages that hold all the words, those that come close, and the rest."""
    exact: list[_Found] = []
    close: list[_Found] = []
    weak: list[_Found] = []
    wanted = set(query_terms(text))
    for record, pin in scope.pins_about(text):
        held = wanted.intersection(query_terms(pin.statement))
        (exact if held == wanted else close if 2 * len(held) > len(wanted) else weak).append((record, pin))
    for hit in scope.search(text, 2 * HITS):
        if not (hit.passage.asks_lore or hit.passage.author.role is Role.LORE):
            (exact if hit.exact else close if hit.close else weak).append((hit.record, hit.passage))
    return exact, close, weak


def _quotation(item: Passage | Fact, wanted: str, say: Notices) -> str:
    """A long message is quoted from shortly before the first word that was looked for."""
    if isinstance(item, Fact):
        return f"{excerpt(item.statement)} · {say('lore.pinned')}"
    found = re.search("|".join(map(re.escape, query_terms(wanted))), item.text, re.IGNORECASE)
    if found and found.end() > EXCERPT_CHARS:
        return f"…{excerpt(item.text[max(0, found.start() - EXCERPT_CHARS // 4) :])}"
    return excerpt(_HEADING.sub("", item.text))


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
    place = item.within if isinstance(item, Passage) else None
    return Source(item.author.name, time, item.message, item.url, channel, place)


FEATURE = Feature(
    commands=[
        Command("ask", ask, takes_words=True, private=True),
        Command("search", search, takes_words=True, private=True),
    ],
    buttons={"everywhere": ask_everywhere},
)
