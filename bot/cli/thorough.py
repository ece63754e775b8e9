"""The thorough pass at an operator's request."""

from bot.answering.answer_text import why_not
from bot.answering.delivery import unguarded
from bot.cli.console import complain, confirm
from bot.cli.tables import progress_bar
from bot.features.thorough.reading import PassRefused, ThoroughPass
from bot.model.endings import Unavailable
from bot.service import Service
from memory.api import Question
from memory.api.scope import Scope
from memory.errors import LoreError


async def with_findings(service: Service, scope: Scope, question: Question, *, yes: bool) -> Question:
    """Show the likely cost, ask, and have everything read."""
    say, thorough = service.app.notices.in_language("en"), ThoroughPass(service.note_taker, service.answerer)
    try:
        estimate = await thorough.estimate(scope, question)
        complain(estimate.quote(say))
        confirm(yes)
        with progress_bar("Reading", len(estimate.plan.parts)) as bar:
            return await thorough.read(estimate.plan, unguarded, lambda: bar(advance=1))
    except PassRefused as refusal:
        raise LoreError(say(refusal.notice, **refusal.values)) from None
    except Unavailable as error:
        raise LoreError(say("thorough.failed", why=why_not(error.reason, say))) from None
