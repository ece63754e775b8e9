"""Runs several note-taking calls at once. Those on current talk never wait for those on the backlog."""

import asyncio
import time
from asyncio import to_thread
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from bot.model.claude import Claude
from bot.model.endings import Unavailable
from bot.model.note_taker import ClaudeNoteModel
from memory.api import ChannelMemory
from memory.api.upkeep import Piece

LANES = 8  # more would run into the rate limits of a new account


@dataclass(frozen=True)
class _Running:
    channel: int
    piece: Piece
    since: float


@dataclass
class _Pace:
    """How current talk, or the backlog, is getting on."""

    width: int = LANES
    stalled: bool = False  # the model could not be had for the last piece
    failure: Exception | None = None  # that nobody has been told of


class NoteLanes:
    """`ended` hears of each piece that may have left more to do in its channel."""

    def __init__(self, claude: Claude, ended: Callable[[ChannelMemory], Awaitable[None]]) -> None:
        self._claude = claude
        self._ended = ended
        self._running: dict[asyncio.Task[None], _Running] = {}
        self._current, self._backlog = _Pace(), _Pace()

    @property
    def longest(self) -> float:
        """The seconds for which the oldest piece has been running."""
        return max((time.monotonic() - one.since for one in self._running.values()), default=0)

    async def start(self, channel: ChannelMemory, *, backlog: bool) -> bool:
        """Wait for a lane, start the channel's next piece, and say whether there was any.

        Raises what an earlier piece failed with, so that the caller can pause.
        """
        pace = self._backlog if backlog else self._current
        while sum(backlog or not one.piece.backlog for one in self._running.values()) >= pace.width:
            await self.one_ended()
        alone = pace.width == 1  # read now, since the width may shrink to 1 while this piece runs
        if failure := pace.failure:
            pace.failure = None
            raise failure
        number = channel.record.number
        busy = [one.piece for one in self._running.values() if one.channel == number]
        piece = await to_thread(
            channel.upkeep.claim_notes, busy, backlog=backlog, backlog_stalled=self._backlog.stalled
        )
        if piece:
            task = asyncio.create_task(self._do(channel, piece, pace, alone=alone))
            self._running[task] = _Running(number, piece, time.monotonic())
        return piece is not None

    async def one_ended(self) -> bool:
        """Wait for the next piece to end. False if none is running."""
        if running := set(self._running):
            await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
        return bool(running)

    def cancel(self) -> None:
        for task in self._running:
            task.cancel()

    async def _do(self, channel: ChannelMemory, piece: Piece, pace: _Pace, *, alone: bool) -> None:
        """After a failure, run one piece at a time: the others may have used up the cap or the rate limit."""
        model, more = ClaudeNoteModel(self._claude, channel.id, backlog=piece.backlog), True
        try:
            more = await to_thread(channel.upkeep.take_notes, piece, model)
            pace.width, pace.stalled = min(LANES, pace.width + 1), False
        except Unavailable as failure:
            pace.width, pace.stalled = 1, alone
            pace.failure = failure if alone else pace.failure
        except Exception as failure:
            pace.failure = failure
        finally:
            self._running = {task: one for task, one in self._running.items() if one.piece is not piece}
        if more:
            await self._ended(channel)
