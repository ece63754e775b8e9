"""Lasting buttons, which work for anyone and after a restart, since their token says all."""

from dataclasses import dataclass
from datetime import UTC, datetime

from adapters.platform import Button
from memory.api import ChannelRecord


def lasting(
    label: str, name: str, channel: ChannelRecord, argument: object, *, rating: bool | None = None
) -> Button:
    """A button for the handler that a feature declares under `name`."""
    return Button(label, f"{name}:{channel.number}:{argument}", rating=rating)


@dataclass(frozen=True)
class ThoroughButton:
    """The argument of the button that offers a thorough pass. Buttons in old messages keep this form."""

    wide: bool  # the answer drew on all that its asker may read
    asked_there: bool  # in the button's channel, which otherwise only gives the button a home
    since: datetime | None
    message: str | None  # the question's
    answer: str = ""  # the key of a recent answer, for a question that is in no message

    def __str__(self) -> str:
        since = int(self.since.timestamp()) if self.since else ""
        return f"{self.wide:d}{self.asked_there:d}:{since}:{self.message or f'~{self.answer}'}"

    @classmethod
    def read(cls, argument: str) -> "ThoroughButton":
        flags, seconds, question = argument.split(":", 2)
        message, _, answer = question.partition("~")
        since = datetime.fromtimestamp(int(seconds), UTC) if seconds else None
        return cls(flags[0] == "1", flags[1] == "1", since, message or None, answer)
