"""How the front door binds a function to one channel, with that channel's erasures carried out first."""

from collections.abc import Callable
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar

from memory.channel import Channel
from memory.store.database import Database
from memory.store.workspace.registry import ChannelRecord
from memory.workspace import Workspace

P = ParamSpec("P")
R = TypeVar("R")


class ChannelView:
    """Making one does not block, since the file is opened on first use."""

    def __init__(self, workspace: Workspace, record: ChannelRecord) -> None:
        self.record = record
        self.clock = workspace.clock
        self._workspace = workspace

    @property
    def _channel(self) -> Channel:
        return self._workspace.channel(self.record)


def on_channel(function: Callable[Concatenate[Channel, P], R]) -> Callable[Concatenate[ChannelView, P], R]:
    """A method that calls the function with the view's channel."""

    @wraps(function)
    def method(view: ChannelView, /, *arguments: P.args, **named: P.kwargs) -> R:
        return function(view._channel, *arguments, **named)

    return method


def on_file(function: Callable[Concatenate[Database, P], R]) -> Callable[Concatenate[ChannelView, P], R]:
    """A method that calls one of the store's functions with the file of the view's channel."""

    @wraps(function)
    def method(view: ChannelView, /, *arguments: P.args, **named: P.kwargs) -> R:
        return function(view._channel.db, *arguments, **named)

    return method
