"""Taking all the notes that are due in some channels, once, as `lore notes` does."""

from collections.abc import Callable

from bot.model.claude import Claude
from bot.model.endings import Ending, Unavailable
from bot.upkeep.note_lanes import NoteLanes
from memory.api import ChannelMemory


class NoteRun:
    def __init__(self, claude: Claude, channels: list[ChannelMemory], advance: Callable[[], object]) -> None:
        self._channels = channels
        self._advance = advance
        self._lanes = NoteLanes(claude, self._ended)
        # The channels that may have work, in the order of their turns.
        self._current, self._backlog = dict.fromkeys(channels), dict.fromkeys(channels)
        self._capped: Unavailable | None = None

    async def to_end(self) -> None:
        """Raises `Unavailable`, once the calls in flight have ended and their notes are kept."""
        try:
            while await self._take_turn() or await self._lanes.one_ended():
                pass
        except Exception:
            while await self._lanes.one_ended():
                pass
            raise
        if self._capped:
            raise self._capped

    async def _take_turn(self) -> bool:
        backlog = not self._current
        waiting = self._backlog if backlog else self._current
        if not waiting or (backlog and self._capped):
            return False
        del waiting[channel := next(iter(waiting))]
        try:
            if await self._lanes.start(channel, backlog=backlog):
                waiting[channel] = None
        except Unavailable as failure:
            if failure.reason is not Ending.BACKLOG_CAPPED:
                raise
            self._capped = failure
            self._current |= dict.fromkeys(self._channels)  # their summaries need wait no longer
        return True

    async def _ended(self, channel: ChannelMemory) -> None:
        self._current[channel] = self._backlog[channel] = None
        self._advance()
