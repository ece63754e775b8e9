"""How the tour looks."""

import asyncio
from collections.abc import Sequence

from rich.text import Text

from adapters.terminal import printable, source_lines
from bot.cli.tables import console
from memory.records import Source

READING_TIME = 3  # seconds before the next step, where someone is watching


class Screen:
    def __init__(self, highlights: list[str]) -> None:
        self._console = console()
        self._highlights = highlights

    def heading(self, text: str) -> None:
        self._print(f"\n{text}", "bold underline")

    async def step(self, heading: str) -> None:
        await asyncio.sleep(READING_TIME if self._console.is_terminal else 0)
        self.heading(heading)

    def typed(self, text: str) -> None:
        self._print(f"\n> {text}", "bold cyan")

    def say(self, text: str) -> None:
        self._print(text)

    def aside(self, text: str) -> None:
        self._print(text, "dim")

    async def stream(self, text: str) -> None:
        self._print(text, end="")

    def sources(self, sources: Sequence[Source]) -> None:
        self.aside(f"\n{source_lines(sources)}")

    def verdict(self, good: bool, text: str) -> None:
        self._print(f"✓ {text}" if good else f"✗ {text}", "green" if good else "red")

    def _print(self, text: str, style: str = "", end: str = "\n") -> None:
        styled = Text(printable(text), style)
        if not style:
            styled.highlight_words(self._highlights, "bold yellow")
        self._console.print(styled, end=end, soft_wrap=not end)  # a stream cannot be wrapped by the piece
