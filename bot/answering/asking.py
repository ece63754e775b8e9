"""A member's question: what it may draw on, its hourly limit, and the buttons under its answer."""

from asyncio import to_thread
from collections import defaultdict, deque
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import chain, repeat

from adapters.platform import Button, Words
from bot.answering.absence import as_catch_up
from bot.answering.answerer import Answer, Answerer
from bot.answering.buttons import ThoroughButton, lasting
from bot.answering.delivery import Guard, TakeBack
from bot.answering.ratings import count_answer
from bot.answering.reach import AccessEnded, AccessUnknown, AudienceUnknown, Reach
from bot.answering.reader import QuestionReader
from bot.answering.recent_answers import AnswerRecord, RecentAnswers
from bot.answering.taking_back import watch
from bot.model.endings import Ending
from bot.model.replies import Write
from bot.notices import Notices
from memory.api import ChannelRecord, Memory, Question, Reading, Wanted
from memory.api.scope import Scope
from memory.records import UNNAMED_CHANNEL, Author


@dataclass(frozen=True)
class AnswerTarget:
    """Where a question is asked, and who reads the answer."""

    here: ChannelRecord | None
    say: Notices
    private: bool = False  # only the asker reads it, so it may draw on all that they may read
    write: Write | None = None
    take_back: TakeBack | None = None
    show_life: Callable[[], Awaitable[None]] | None = None


@dataclass(frozen=True)
class Asked:
    """A question that has been read, with what it may draw on."""

    question: Question
    scope: Scope
    reading: Reading | None
    earlier: Sequence[AnswerRecord]
    why_alone: str  # the notice for an answer that draws on no other channel, if that needs one


@dataclass(frozen=True)
class Answered:
    answer: Answer
    buttons: tuple[Button, ...]
    record: AnswerRecord
    earlier: Sequence[AnswerRecord] = ()  # the unstored turns that it was shown
    remark: str = ""  # on what it could not draw on


class NothingToRead(Exception):
    """There is no channel that the answer could draw on."""


def with_channels_named(question: Question, scope: Scope) -> Question:
    """Put back the names of the private channels that it mentions, where its asker may read them."""
    names = {record.info.id: record.info.name for record in scope.records}
    text, *pieces = question.text.split(f"#{UNNAMED_CHANNEL}")
    for piece, channel in zip(pieces, chain(question.unnamed, repeat("")), strict=False):
        text += f"#{names.get(channel, UNNAMED_CHANNEL)}{piece}"
    return replace(question, text=text)


def question_from(words: Words, asker: Author, *, dm: bool = False) -> Question:
    links = tuple((link.channel, link.message) for link in words.links)
    return Question(words.text, asker, dm=dm, links=links, channels=words.channels, unnamed=words.unnamed)


class Asking:
    def __init__(
        self, memory: Memory, reader: QuestionReader, answerer: Answerer, reach: Reach, per_hour: int | None
    ) -> None:
        self.recent = RecentAnswers(memory.clock)
        self._memory = memory
        self._reader = reader
        self.answerer = answerer
        self._reach = reach
        self._per_hour = per_hour
        self._asked: dict[str, deque[datetime]] = defaultdict(deque)

    async def answer(self, question: Question, target: AnswerTarget) -> Answered:
        """Answer a question, or catch its asker up. Raises `NothingToRead` or `AccessEnded`."""
        return await self.answer_asked(await self.understand(question, target), target)

    async def understand(self, question: Question, target: AnswerTarget) -> Asked:
        """Choose a question's scope, and have it read unless a command has said what is wanted."""
        here = target.here
        dm = bool(here and here.info.kind == "dm" and here.listening)
        why_alone = "reach.no_channels" if dm and self._reach.wide else ""
        catch_up = bool(question.since) or question.wanted is Wanted.CATCH_UP
        try:
            scope = await self.scope_for(question, target, joined=catch_up)
        except AccessUnknown as doubt:
            if not (dm or isinstance(doubt, AudienceUnknown)):
                raise
            scope, why_alone = self._memory.scope(here), doubt.notice
        question, earlier = await self._in_conversation(question, scope, target)
        reading = None
        if not (catch_up or question.was_read) and self.within_limit(f"reading {question.asker.id}"):
            reading = await self._reader.read(scope, question)
        if reading:
            question = reading.applied_to(question, await to_thread(self._memory.zones.local, question.asker))
        if question.wanted is Wanted.CATCH_UP and not question.since:
            if reading and not question.searches and scope.records != [here]:
                scope = await self.scope_for(question, replace(target, show_life=None), joined=True)
                question, earlier = await self._in_conversation(question, scope, target)
            question = await to_thread(as_catch_up, question, scope, self._memory)
        return Asked(question, scope, reading, earlier, why_alone)

    async def write_answer(
        self, asked: Asked, target: AnswerTarget, withheld: Ending | None = None
    ) -> tuple[Asked, Answer]:
        """A posted answer whose audience changes meanwhile is written anew, from its own channel."""
        here = target.here
        try:
            return asked, await self._ask(asked, target, withheld)
        except AccessEnded:
            if target.private or asked.scope.records == [here]:
                raise
            if target.take_back:
                await target.take_back()
            searches = () if asked.earlier else asked.question.searches  # they may repeat those turns
            question = replace(asked.question, earlier=(), searches=searches)
            asked = Asked(question, self._memory.scope(here), asked.reading, (), AudienceUnknown.notice)
            return asked, await self._ask(asked, target, withheld)

    async def answer_asked(self, asked: Asked, target: AnswerTarget) -> Answered:
        """Write an answer, count it, and give it its buttons."""
        withheld = None if self.within_limit(asked.question.asker.id) else Ending.RATE_LIMITED
        asked, answer = await self.write_answer(asked, target, withheld)
        here, scope, question = target.here, asked.scope, asked.question
        wide = scope.records != [here]
        across = wide and (target.private or answer.live.seen.keys() != {here and here.number})
        record = self.recent.add(answer, here, across=across)
        buttons = await self._buttons(answer, record, scope, target)
        remark = ""
        if wide and set(question.channels) - {record.info.id for record in scope.records}:
            remark = target.say("reach.named_beyond")
        elif not wide and asked.why_alone:
            remark = target.say(await self._reach.first_step() or asked.why_alone)
        return Answered(answer, buttons, record, asked.earlier if answer.live.earlier_seen else (), remark)

    async def note_posted(
        self, answered: Answered, here: ChannelRecord, message: str | None, parts: Sequence[str]
    ) -> None:
        """Let everyone there follow a posted answer up, and have it taken back if what it cites is erased."""
        record, question = answered.record, answered.answer.live.question
        if not record.across:
            return
        # A follow-up that cites nothing may still repeat what the turns before it cited.
        cited = record.cited or [source for turn in answered.earlier for source in turn.cited]
        await to_thread(watch, self._memory, here, parts, cited)
        if await to_thread(
            self._memory.channel(here).message, question.message or ""
        ):  # not after an opt-out
            record.posted_as = message

    async def answer_from_findings(self, asked: Asked, say: Notices, guard: Guard) -> Answered:
        """End a thorough pass, which has been counted against the hourly limit. The answer is private."""
        scope, seen = asked.scope, [turn.seen for turn in asked.earlier]
        answer = await self.answerer.answer(
            scope, asked.question, None, say=say, guard=guard, earlier_seen=seen
        )
        record = self.recent.add(answer, scope.here, across=True)
        record.awaits_follow_up = False
        return Answered(answer, await self._thumbs(answer, scope, private=True), record)

    async def scope_for(self, question: Question, target: AnswerTarget, *, joined: bool = False) -> Scope:
        """The channels to draw on, which code chooses before any model call. `joined` is for a catch-up."""
        if target.show_life:
            await target.show_life()
        if target.here and not target.private:
            alone = await self._reach.scope_here(question.asker, target.here)
            return alone if joined else await self._reach.posted_scope(target.here)
        scope = await self._reach.private_scope(question.asker, target.here, joined=joined)
        if not scope.records:
            raise NothingToRead
        return scope

    async def _in_conversation(
        self, question: Question, scope: Scope, target: AnswerTarget
    ) -> tuple[Question, list[AnswerRecord]]:
        """The question with the turns before it that no channel stores, as far as they may still be shown."""
        if (here := target.here) and not target.private:
            turns = self.recent.posted_turns(question, here)
        else:
            turns = self.recent.turns(question.asker.id, here) if scope.records != [here] else []
        earlier = await to_thread(lambda: [turn for turn in turns if scope.is_intact(turn.seen)])
        pairs = tuple((turn.question, turn.text) for turn in earlier)
        return replace(with_channels_named(question, scope), earlier=pairs, unnamed=()), earlier

    async def _ask(self, asked: Asked, target: AnswerTarget, withheld: Ending | None) -> Answer:
        scope, question = asked.scope, asked.question
        alone = scope.records == [target.here]
        posted = not target.private and (target.write or not alone)  # so it is read by those who are there
        guard = self._reach.posted_guard(scope) if posted else self._reach.guard(question.asker, scope)
        if alone and not target.private and await self._may_have_guests(asked):
            question = replace(question, asker=replace(question.asker, guest=True))
        answer = await self.answerer.answer(
            scope,
            question,
            target.write,
            take_back=target.take_back,
            withheld=withheld,
            say=target.say,
            guard=guard,
            earlier_seen=[turn.seen for turn in asked.earlier],
        )
        if posted and target.write:  # not every change during a stream comes with an event
            await guard(answer.live.seen)
        return answer

    async def _may_have_guests(self, asked: Asked) -> bool:
        """Whether a posted answer must name no other channel, as if its asker were a guest."""
        if asked.question.asker.guest or asked.why_alone == AudienceUnknown.notice:
            return True
        return not await self._reach.only_full_members(asked.scope.records[0])

    async def _buttons(
        self, answer: Answer, record: AnswerRecord, scope: Scope, target: AnswerTarget
    ) -> tuple[Button, ...]:
        say, question, buttons = target.say, answer.live.question, []
        if answer.wants_thorough_pass:
            message = question.message if scope.here else None
            asked = ThoroughButton(target.private, bool(scope.here), question.since, message, record.key)
            buttons.append(lasting(say("button.thorough"), "thorough", scope.records[0], asked))
        if not target.private and target.here and question.message and await self._reach.has_more_than(scope):
            buttons.append(lasting(say("button.everywhere"), "everywhere", target.here, question.message))
        return (*buttons, *await self._thumbs(answer, scope, private=target.private))

    async def _thumbs(self, answer: Answer, scope: Scope, *, private: bool) -> tuple[Button, ...]:
        """An answer counts where it was asked, or else in the channel of its best line."""
        best = [one for item in answer.prompt.best[:1] for one in scope.records if one.number == item.channel]
        record = scope.here or [*best, *scope.records][0]
        return await count_answer(
            self._memory.channel(record),
            answer,
            private=private,
            correctable=not private or scope.records == [scope.here],
        )

    def within_limit(self, asker: str) -> bool:
        """Count a question, if the asker has one left this hour."""
        now, times = self._memory.clock(), self._asked[asker]
        while times and now - times[0] >= timedelta(hours=1):
            times.popleft()
        if self._per_hour and len(times) >= self._per_hour:
            return False
        times.append(now)
        return True
