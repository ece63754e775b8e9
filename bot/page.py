"""An answer as it is written: the model's text with its citations, quotations, and Lore's notices."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from bot.citations import Citations, Rewriter
from bot.claude import Write
from bot.notices import Notices, excerpt
from memory.facts import Fact
from memory.prompt import Prompt
from memory.script import Script


class Page:
    def __init__(self, notices: Notices, write: Write | None) -> None:
        self.text = ""
        self.citations = Citations()
        self._say = notices
        self._write = write
        self._in_paragraph = False

    @asynccontextmanager
    async def streaming(self, script: Script) -> AsyncIterator[Write]:
        """For one reply of the model, which cites the lines of `script`."""
        rewriter = Rewriter(partial(self.citations.mark, script))
        self._in_paragraph = False
        try:
            yield lambda text: self._add(rewriter.feed(text))
        finally:
            await self._add(rewriter.end())

    async def notice(self, key: str) -> None:
        await self._paragraph(self._say(key))

    async def quote(self, prompt: Prompt, reason: str) -> None:
        """The best of memory in place of an answer, and why that is all."""
        if self.text:
            await self.notice("ending.broken")
        lines = [
            f"- {excerpt(item.statement if isinstance(item, Fact) else item.text)} "
            f"{self.citations.mark(prompt.script, prompt.script.number(item))}"
            for item in prompt.best
        ]
        lead = self._say("quoting.found" if lines else "quoting.nothing", why=self._say(f"why.{reason}"))
        await self._paragraph("\n".join([lead, *lines]))

    async def _paragraph(self, text: str) -> None:
        self._in_paragraph = False
        await self._add(text)

    async def _add(self, text: str) -> None:
        if not self._in_paragraph and (text := text.lstrip()):
            self._in_paragraph = True
            text = f"\n\n{text}" if self.text else text
        self.text += text
        if text and self._write:
            await self._write(text)
