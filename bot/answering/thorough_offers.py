"""The button that offers a thorough pass, and how it finds its question again."""

import secrets
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from adapters.platform import Button
from bot.answering.buttons import lasting
from memory.api import Clock, Question
from memory.api.scope import Scope

KEPT = timedelta(hours=1)  # a question that is in no message stays in RAM, as its answer's turn does
_UNSTORED = "~"


@dataclass(frozen=True)
class Offered:
    """What a button's argument says."""

    wide: bool  # the answer drew on all that its asker may read
    asked_there: bool  # in the button's channel, which otherwise only gives the button a home
    since: datetime | None
    message: str | None
    text: str = ""  # of a question that is in no message, while it is kept


class ThoroughOffers:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._unstored: dict[str, tuple[datetime, Question]] = {}

    def button(self, label: str, scope: Scope, question: Question, *, wide: bool) -> Button:
        """It outlasts a restart, unless its question came by a slash command and is no catch-up."""
        key = question.message or ""
        if not key and not question.since:
            key = _UNSTORED + secrets.token_hex(8)
            self._unstored = self._fresh() | {key: (self._clock(), question)}
        since = int(question.since.timestamp()) if question.since else ""
        return lasting(label, "thorough", scope.records[0], f"{wide:d}{bool(scope.here):d}:{since}:{key}")

    def read(self, argument: str, presser: str) -> Offered:
        flags, seconds, key = argument.split(":", 2)
        wide, asked_there = (flag == "1" for flag in flags)
        since = (
            datetime.fromtimestamp(int(seconds), UTC).astimezone(self._clock().tzinfo) if seconds else None
        )
        if not key.startswith(_UNSTORED):
            return Offered(wide, asked_there, since, key or None)
        _, question = self._fresh().get(key, (None, None))
        text = question.text if question and question.asker.id == presser else ""
        return Offered(wide, asked_there, since, None, text)

    def _fresh(self) -> dict[str, tuple[datetime, Question]]:
        return {key: kept for key, kept in self._unstored.items() if self._clock() - kept[0] < KEPT}
