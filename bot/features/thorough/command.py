"""/lore thorough and its button: the likely cost, and then a private answer from reading everything."""

from dataclasses import dataclass, replace

from bot.answering.answer_text import why_not
from bot.answering.asking import AnswerTarget, Asked
from bot.answering.buttons import ThoroughButton
from bot.call import Choice, CommandCall, CommandRefused, CommandResult, Press
from bot.features.ask import question_in, shown, stored_question
from bot.features.thorough.reading import Estimate, PassRefused, ThoroughPass, require_asked
from bot.model.endings import Ending, Unavailable
from memory.api import Question

DEARER = 1.25  # times the cost that was shown, past which it is shown again


async def thorough(call: CommandCall) -> CommandResult:
    if not call.words.text:
        raise CommandRefused("thorough.usage")
    target = replace(await call.private_target(), show_life=None)
    return await _Request(call, question_in(call), target).quote()


async def pressed(press: Press) -> CommandResult:
    """Offer to read what an answer saw only part of: its channel, or all that whoever pressed may read."""
    channel = await press.channel()
    offered = ThoroughButton.read(press.argument)
    recent = press.services.asking.recent.get(offered.answer)
    text = recent.question if recent and recent.asker == press.caller.id else ""
    if offered.message:
        question = await stored_question(press, channel, offered.message)
    elif text or offered.since:
        question = Question(text or press.say("lore.catchup"), press.caller)
    else:
        raise CommandRefused("thorough.question_gone")
    since = offered.since and offered.since.astimezone(channel.clock().tzinfo)
    question = replace(question, since=since, dm=channel.record.info.kind == "dm")
    target = AnswerTarget(channel.record if offered.asked_there else None, press.say, private=offered.wide)
    return await _Request(press, question, target).quote()


@dataclass(frozen=True)
class _Request:
    action: CommandCall | Press
    question: Question
    target: AnswerTarget

    async def quote(self) -> CommandResult:
        try:
            asked = await self._understood()
            return self._quoted(await self._pass.estimate(asked.scope, asked.question))
        except PassRefused as refusal:
            return self._private(refusal.notice, **refusal.values)

    @property
    def _pass(self) -> ThoroughPass:
        return ThoroughPass(self.action.services.note_taker, self.action.services.asking.answerer)

    async def _understood(self) -> Asked:
        asked = await self.action.services.asking.understand(self.question, self.target)
        if asked.scope.here:
            await self.action.require_reader_of(asked.scope.here)
        return asked

    def _quoted(self, estimate: Estimate) -> CommandResult:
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
        return CommandResult(estimate.quote(say), choices=choices, private=True)

    async def _confirmed(self, offered: Estimate) -> CommandResult:
        """Access, the text and the cap may all have changed since the offer."""
        services, say, asker = self.action.services, self.action.say, self.question.asker
        await require_asked(offered.plan)
        agreed = replace(offered.plan.question, people=offered.plan.question.people or ())  # not read again
        asked = await replace(self, question=agreed)._understood()
        estimate = await self._pass.estimate(asked.scope, asked.question)
        if estimate.usd > offered.usd * DEARER + 0.01:
            return self._quoted(estimate)
        if not services.asking.within_limit(asker.id):
            raise Unavailable(Ending.RATE_LIMITED)
        what, guard = estimate.extent(say), services.reach.guard(asker, asked.scope)
        question = await self._pass.read(estimate.plan, guard)
        answered = await services.asking.answer_from_findings(replace(asked, question=question), say, guard)
        answer = answered.answer
        partly = answer.coverage and (answer.coverage.unread or answer.coverage.shown < answer.coverage.total)
        remark = say("thorough.covered", what=what) if answer.ending.answered and not partly else ""
        return replace(shown(replace(answered, remark=remark)), slow=True)

    def _private(self, notice: str, **values: object) -> CommandResult:
        return CommandResult(self.action.say(notice, **values), private=True)
