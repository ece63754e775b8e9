"""Turns the model's line numbers into a list of sources, as its text streams in."""

import re
from collections.abc import Callable

from memory.api import PromptRenderer
from memory.api.scope import Seen
from memory.records import Source

_BRACKETED = r"[0-9 ,，、–-]{0,160}"
# "items[1]" is code. "Monday[1]" is a citation, and so is one that ends a Chinese clause.
_SUBSCRIPT = r"(?<![\w-])[a-z_][A-Za-z0-9_]*(?:\[[0-9]+\])++(?![，。；！？、])"
_PIECE = re.compile(
    r"(?P<fence>`{3,})"
    r"|(?P<ticks>``?)(?!`)[^\n]*?(?<!`)(?P=ticks)(?!`)|`+"
    rf"|{_SUBSCRIPT}"
    rf"|(?P<space> ?)[\[【](?P<numbers>{_BRACKETED})[\]】]"
)
# "3", "3, 7" or "3-5", but not a date.
_NUMBER = r" *[0-9]+ *(?:[–-] *[1-9][0-9]* *)?"
_NUMBERS = re.compile(rf"{_NUMBER}(?:[,，、]{_NUMBER})*")
# An index, a year or a range of ports, which no model would invent as a line's number.
_A_VALUE = re.compile(r"0|(?:19|20)[0-9]{2}|[0-9]{4,}[–-][0-9]{4,}")
_WORD = re.compile(r"\w", re.ASCII)
# What may still become a citation. Whether a backtick opens code shows only at the end of its line.
_UNFINISHED = re.compile(rf"(?:(?<![\w-])[\w-]+(?:\[[0-9]+\])*)?(?: ?[\[【]{_BRACKETED}| |`[^\n]*)?\Z")


class Rewriter:
    """Replaces each cited number outside code with its mark, wherever the text is cut into pieces."""

    def __init__(self, mark: Callable[[int], str]) -> None:
        self._mark = mark
        self._held = ""
        self._fence = ""  # of the code block that the text is in

    def feed(self, text: str) -> str:
        text = self._held + text
        unfinished = _UNFINISHED.search(text)
        ready = unfinished.start() if unfinished else len(text)
        self._held = text[ready:]
        return _PIECE.sub(self._rewritten, text[:ready])

    def end(self) -> str:
        """Return what was held back.

        A code block that is still open is closed, or a notice would read as code.
        """
        rest = _PIECE.sub(self._rewritten, self._held)
        closing = self._fence and f"\n{self._fence}"
        self._held = self._fence = ""
        return rest + closing

    def _rewritten(self, piece: re.Match[str]) -> str:
        if (fence := piece["fence"]) and len(fence) >= len(self._fence):
            self._fence = "" if self._fence else fence
        elif not self._fence and _NUMBERS.fullmatch(piece["numbers"] or ""):
            marks = dict.fromkeys(self._mark(int(number)) for number in re.findall(r"\d+", piece["numbers"]))
            if any(marks):
                # Straight after a word, a mark would be taken for an index.
                space = " " if _WORD.fullmatch(piece.string[: piece.start()][-1:]) else piece["space"]
                return space + "".join(marks)
            return piece[0] if _A_VALUE.fullmatch(piece["numbers"]) else ""
        return piece[0]


class Citations:
    """The sources of one answer, numbered anew as they are cited.

    A number that was not in the prompt gets no mark.
    """

    def __init__(self) -> None:
        self.sources: list[Source] = []
        self.seen: list[dict[int, Seen]] = []  # the line behind each source, by channel

    def mark(self, renderer: PromptRenderer, number: int) -> str:
        source = renderer.source(number)
        if source and source not in self.sources:
            self.sources.append(source)
            line = renderer.cited[number - 1]
            self.seen.append({line.channel: line.seen})
        return f"[{self.sources.index(source) + 1}]" if source else ""


def without_citations(text: str) -> str:
    rewriter = Rewriter(lambda _: "")
    return rewriter.feed(text) + rewriter.end()
