"""An answer as it is written: the model's text with its citations, quotations, and Lore's notices."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial

from bot.answering.citations import Citations, Rewriter
from bot.model.endings import Ending
from bot.model.replies import Write
from bot.notices import Notices, excerpt
from memory.api import Coverage, Fact, Prompt, PromptRenderer

_NOTICES = {
    Ending.CUT_OFF: "ending.cut_off",
    Ending.REFUSED_MIDWAY: "ending.refused",
    Ending.BROKEN_OFF: "ending.broken",
    Ending.REFUSED: "why.refused",
    Ending.EMPTY: "why.empty",
    Ending.OVERTAKEN: "why.overtaken",
    Ending.NO_KEY: "why.no_key",
    Ending.KEY_REFUSED: "why.key_refused",
    Ending.CAPPED: "why.capped",
    Ending.RATE_LIMITED: "why.rate_limited",
    Ending.DOWN: "why.down",
    Ending.REJECTED: "why.rejected",
    Ending.REJECTED_ALL: "why.rejected_all",
    Ending.UNKNOWN_MODEL: "why.unknown_model",
    Ending.TOO_LONG: "why.too_long",
    Ending.CANNOT_BOOK: "why.cannot_book",
}


def why_not(ending: Ending, say: Notices) -> str:
    """The reason that the model gave no words, as the start of a sentence."""
    return say(_NOTICES[ending])


class AnswerText:
    def __init__(self, notices: Notices, write: Write, hide: Callable[[str], str]) -> None:
        """`hide` takes out of memory's text what the reader may not know."""
        self.hide = hide
        self.text = ""
        self.citations = Citations()
        self._say = notices
        self._write = write
        self._in_paragraph = False

    @asynccontextmanager
    async def streaming(self, renderer: PromptRenderer) -> AsyncIterator[Write]:
        """Take one reply of the model, which cites the lines of `renderer`."""
        rewriter = Rewriter(partial(self.citations.mark, renderer))
        self._in_paragraph = False
        try:
            yield lambda text: self._add(rewriter.feed(text))
        finally:
            await self._add(rewriter.end())

    async def conclude(self, prompt: Prompt, ending: Ending, coverage: Coverage | None) -> None:
        """Say what is missing from the answer, and quote memory if there is no answer."""
        if not ending.answered:
            await self._quote(prompt, ending)
        elif ending is not Ending.COMPLETE:
            await self._paragraph(self._say(_NOTICES[ending]))
        if coverage and coverage.shown < coverage.total:
            await self._paragraph(self._say(f"coverage.{coverage.kind}", **vars(coverage)))
        if coverage and coverage.shortened:
            await self._paragraph(self._say("coverage.findings_shortened", **vars(coverage)))
        if coverage and coverage.unread:
            await self._paragraph(self._say(f"coverage.{coverage.kind}_unread", **vars(coverage)))
        if prompt.clipped:
            await self._paragraph(self._say("clipped"))

    async def _quote(self, prompt: Prompt, ending: Ending) -> None:
        if self.text:
            await self._paragraph(self._say(_NOTICES[Ending.BROKEN_OFF]))
        lines = [
            f"- {self.hide(excerpt(item.statement if isinstance(item, Fact) else item.text))} "
            f"{self.citations.mark(prompt.renderer, prompt.renderer.number(item))}"
            for item in prompt.best
        ]
        lead = self._say("quoting.found" if lines else "quoting.nothing", why=why_not(ending, self._say))
        await self._paragraph("\n".join([lead, *lines]))

    async def _paragraph(self, text: str) -> None:
        self._in_paragraph = False
        await self._add(text)

    async def _add(self, text: str) -> None:
        if not self._in_paragraph and (text := text.lstrip()):
            self._in_paragraph = True
            text = f"\n\n{text}" if self.text else text
        self.text += text
        if text:
            await self._write(text)
