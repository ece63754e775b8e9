"""/lore thorough and its button: the likely cost, and then a private answer from reading everything."""

from dataclasses import dataclass, replace

from bot.answering.answer_text import why_not
from bot.answering.asking import Occasion
from bot.call import Choice, CommandCall, CommandRefused, CommandResult, Press
from bot.features.ask import question_in, shown, stored_question
from bot.features.thorough.reading import Estimate, PassRefused, ThoroughPass, require_asked
from bot.model.endings import Ending, Unavailable
from memory.api import Question
from memory.api.scope import Scope

DEARER = 1.25  # times the cost that was shown, past which it is shown again


async def thorough(call: CommandCall) -> CommandResult:
    if not call.words.text:
        raise CommandRefused("thorough.usage")
    occasion = replace(await call.private_occasion(), show_life=None)
    return await _Request(call, question_in(call), occasion).offer()


async def pressed(press: Press) -> CommandResult:
    """Offer to read what an answer saw only part of: its channel, or all that whoever pressed may read."""
    channel = await press.channel()
    offered = press.parts.asking.thorough_offers.read(press.argument, press.caller.id)
    if offered.message:
        question = await stored_question(press, channel, offered.message)
    elif offered.text or offered.since:
        question = Question(offered.text or press.say("lore.catchup"), press.caller)
    else:
        raise CommandRefused("thorough.question_gone")
    question = replace(question, since=offered.since, dm=channel.record.info.kind == "dm")
    occasion = Occasion(channel.record if offered.asked_there else None, press.say, private=offered.wide)
    return await _Request(press, question, occasion).offer()


@dataclass(frozen=True)
class _Request:
    action: CommandCall | Press
    question: Question
    occasion: Occasion

    async def offer(self) -> CommandResult:
        try:
            return self._offered(await self._pass.estimate(*await self._scope_and_question()))
        except PassRefused as refusal:
            return self._private(refusal.notice, **refusal.values)

    @property
    def _pass(self) -> ThoroughPass:
        return ThoroughPass(self.action.parts.note_taker, self.action.parts.asking.answerer)

    async def _scope_and_question(self) -> tuple[Scope, Question]:
        scope, question = await self.action.parts.asking.prepare(self.question, self.occasion)
        if scope.here:
            await self.action.require_reader_of(scope.here)
        return scope, question

    def _offered(self, estimate: Estimate) -> CommandResult:
        async def cancel() -> CommandResult:
            return self._private("button.cancelled")

        async def confirm() -> CommandResult:
            try:
                return await self._confirmed(estimate)
            except PassRefused as refusal:
                return self._private(refusal.notice, **refusal.values)
            except Unavailable as error:
                return self._private("thorough.failed", why=why_not(error.reason, say))

        say = self.action.say
        choices = Choice(say("button.confirm"), confirm, slow=True), Choice(say("button.cancel"), cancel)
        return CommandResult(estimate.offer(say), choices=choices, private=True)

    async def _confirmed(self, offered: Estimate) -> CommandResult:
        """Access, the text and the cap may all have changed since the offer."""
        parts, say, asker = self.action.parts, self.action.say, self.question.asker
        await require_asked(offered.survey)
        scope, question = await self._scope_and_question()
        estimate = await self._pass.estimate(scope, question)
        if estimate.usd > offered.usd * DEARER + 0.01:
            return self._offered(estimate)
        if not parts.asking.within_limit(asker.id):
            raise Unavailable(Ending.RATE_LIMITED)
        what, guard = estimate.extent(say), parts.reach.guard(asker, scope)
        question = await self._pass.read(estimate.survey, guard)
        answered = await parts.asking.answer_from_findings(scope, question, say, guard)
        return replace(shown(replace(answered, remark=say("thorough.covered", what=what))), slow=True)

    def _private(self, notice: str, **values: object) -> CommandResult:
        return CommandResult(self.action.say(notice, **values), private=True)
