"""Lasting buttons, which work for anyone and after a restart, since their token says all."""

from adapters.platform import Button
from memory.api import ChannelRecord


def lasting(
    label: str, name: str, channel: ChannelRecord, argument: object, *, rating: bool | None = None
) -> Button:
    """A button for the handler that `bot.features.routes.BUTTONS` has under `name`."""
    return Button(label, f"{name}:{channel.number}:{argument}", rating=rating)
