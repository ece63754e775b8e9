"""Turns the model's line numbers into a short list of sources, as its text streams in."""

import re

from memory.records import Source
from memory.script import Script

MAX_SOURCES = 12

_NUMBERS = r"\d{1,6}(?:\s*[,，、–-]\s*\d{1,6}){0,20}"
_PIECE = re.compile(rf"(?P<ticks>`+)|(?P<line>\n)|(?P<space> ?)[\[【](?P<numbers>{_NUMBERS})[\]】]")
# What may still become a citation or a longer run of backticks.
_UNFINISHED = re.compile(r"(?: ?[\[【][\d\s,，、–-]{0,160}| |`+)\Z")
_CITATION = re.compile(r" ?(?<![A-Za-z_])\[\d+\]")


class Citations:
    """Sources are numbered anew as they are cited. Numbers that were not in the prompt are dropped."""

    def __init__(self, script: Script) -> None:
        self.script = script
        self.sources: list[Source] = []
        self._held = ""
        self._ticks = ""  # those that opened the code that the text is in

    def feed(self, text: str) -> str:
        text = self._held + text
        unfinished = _UNFINISHED.search(text)
        ready = unfinished.start() if unfinished else len(text)
        self._held = text[ready:]
        return _PIECE.sub(self._rewritten, text[:ready])

    def flush(self) -> str:
        held, self._held = self._held, ""
        return held

    def mark(self, number: int) -> str:
        source = self.script.source(number)
        if source and source not in self.sources and len(self.sources) < MAX_SOURCES:
            self.sources.append(source)
        return f"[{self.sources.index(source) + 1}]" if source and source in self.sources else ""

    def _rewritten(self, piece: re.Match[str]) -> str:
        if piece["ticks"] and self._ticks in ("", piece["ticks"]):
            self._ticks = "" if self._ticks else piece["ticks"]
        elif piece["line"] and len(self._ticks) < 3:
            self._ticks = ""
        elif piece["numbers"] and not self._ticks:
            marks = dict.fromkeys(self.mark(int(number)) for number in re.findall(r"\d+", piece["numbers"]))
            return piece["space"] + "".join(marks) if any(marks) else ""
        return piece[0]


def without_citations(text: str) -> str:
    return _CITATION.sub("", text)
