"""Lore's own words in chat, in English and Chinese, from a TOML file for each subject.

In them {remember}, {forget} and {lore} stand for the commands, under whatever names they have,
and {facts:~fact} reads "1 fact" or "2 facts". An entry's `wide` form stands in for it
where private answers draw on other channels, and its `open` form where posted ones do too.
"""

import tomllib
from collections.abc import Mapping
from functools import cache, reduce
from importlib.resources import files
from operator import getitem
from string import Formatter
from typing import Any

from memory.language.quoting import quoted
from memory.records import ReachLevel

EXCERPT_CHARS = 300
_FORMS = {"open": ReachLevel.OPEN, "wide": ReachLevel.WORKSPACE}  # the widest first


class _Counting(Formatter):
    def format_field(self, value: Any, format_spec: str) -> str:
        if format_spec.startswith("~"):
            return f"{value} {format_spec[1:]}{'' if value == 1 else 's'}"
        return format(value, format_spec)


class Notices:
    def __init__(
        self, language: str, typed: Mapping[str, str], reach: ReachLevel = ReachLevel.CHANNEL
    ) -> None:
        """`typed` has each command's name as members type it."""
        self._reach = reach
        self._language = language
        self._typed = typed
        self._commands = {name: f"/{spelling}" for name, spelling in typed.items()}

    def in_language(self, tag: str) -> "Notices":
        """The notices for a language tag such as "zh-CN". Any that Lore does not speak gets English."""
        return Notices("zh" if tag.lower().startswith("zh") else "en", self._typed, self._reach)

    def command(self, name: str, *, standalone: bool) -> str:
        """A command as members type it."""
        return self._commands[name] if standalone else f"{self._commands['lore']} {name}"

    def __call__(self, key: str, **values: object) -> str:
        entry = reduce(getitem, key.split("."), catalogue())
        forms = [entry[form] for form, reach in _FORMS.items() if form in entry and self._reach >= reach]
        entry = [*forms, entry][0]
        return _Counting().format(entry[self._language], **self._commands, **values)


@cache
def catalogue() -> dict[str, Any]:
    """All the files' entries. Several files may add to one table."""
    merged: dict[str, Any] = {}
    for file in files(__name__).iterdir():
        if file.name.endswith(".toml"):
            for name, table in tomllib.loads(file.read_text("utf-8")).items():
                merged[name] = merged.get(name, {}) | table
    return merged


def excerpt(text: str, limit: int = EXCERPT_CHARS) -> str:
    """A member's words on one line, where they cannot open a code block or pass for a citation."""
    line = " ".join(quoted(text).split()).replace("```", "`")
    return line if len(line) <= limit else f"{line[:limit]}…"
