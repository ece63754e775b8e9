"""Taking notes at an operator's request."""

import math
from asyncio import to_thread
from dataclasses import dataclass

from bot.claude import Claude, Unavailable
from bot.cli.console import complain, confirm, counted, show
from bot.cli.tables import progress_bar
from bot.home import Home
from bot.prices import Price
from bot.scribe import ClaudeScribe
from bot.service import Service
from bot.transfer import embed_all
from memory import episodes, facts, files, notes
from memory.channel import Channel
from memory.errors import LoreError
from memory.spending import Usage
from memory.workspace import Listing, Presence

# For the estimate. An episode's two calls take this much beside its own text.
EPISODE = Usage(input=2500, output=900)
IMAGE = Usage(input=1400, output=300)
SUMMARY = Usage(input=notes.SUMMARY_INPUT, output=600)
BYTES_PER_TOKEN = 2.2  # with each line's number and author

_FIXES = {
    "no_key": "Notes need Claude; set ANTHROPIC_API_KEY in .env.",
    "key_refused": "Claude refused the key; check ANTHROPIC_API_KEY.",
    "rejected": "Claude does not know the note-taking model; check LORE_NOTES_MODEL.",
    "cannot_book": "Lore cannot record the cost; free some space on the disk of LORE_DATA_DIR.",
    "capped": "Notes have used their quarter of the cap; raise LORE_MONTHLY_CAP_USD and run this again.",
}
_UNAVAILABLE = "Claude is unavailable; what is done is kept, so run this again later."


@dataclass(frozen=True)
class _Missing:
    episodes: int
    text_bytes: int
    images: int
    summaries: int

    def __str__(self) -> str:
        kinds = (self.episodes, "episode"), (self.images, "image")
        return " and ".join(counted(count, noun) for count, noun in kinds if count) or "the summary"

    @property
    def pieces(self) -> int:
        return self.episodes + self.images + self.summaries

    def usd(self, price: Price) -> float:
        """Rounded up to a cent."""
        text = self.text_bytes / BYTES_PER_TOKEN * price.of(Usage(input=1))
        calls = (self.episodes, EPISODE), (self.images, IMAGE), (self.summaries, SUMMARY)
        return math.ceil(100 * (text + sum(count * price.of(usage) for count, usage in calls))) / 100


async def take_notes(home: Home, listings: list[Listing], *, yes: bool) -> None:
    channels = [home.workspace.channel(one) for one in listings if one.presence is not Presence.DELETED]
    async with Service(home) as service:
        if not service.scribe.has_key:
            raise LoreError(_FIXES["no_key"])
        missing = _missing(channels)
        if not missing.pieces:
            show("The notes are up to date.")
            return
        complain(f"Notes on {missing} will likely cost ${missing.usd(service.scribe.price):,.2f}.")
        confirm(yes)
        await _work_off(channels, service.scribe, missing.pieces)
    embed_all(channels, lambda _: None)
    _report(missing, _missing(channels), sum(facts.count(channel.db) for channel in channels))


def _missing(channels: list[Channel]) -> _Missing:
    """Changes nothing, since the operator may still say no."""
    talk = {channel.id: episodes.without_notes(channel.db) for channel in channels}
    return _Missing(
        episodes=sum(count for count, _ in talk.values()),
        text_bytes=sum(size for _, size in talk.values()),
        images=sum(files.count_undescribed(channel.db, failed_too=True) for channel in channels),
        summaries=sum(talk[channel.id][0] > 0 or notes.summary_is_due(channel) for channel in channels),
    )


async def _work_off(channels: list[Channel], claude: Claude, pieces: int) -> None:
    try:
        with progress_bar("Taking notes", pieces) as bar:
            for channel in channels:
                episodes.close_finished(channel.db, channel.clock(), everything=True)
                notes.retry_now(channel)
                while await to_thread(notes.step, channel, ClaudeScribe(claude, channel.id)):
                    bar(advance=1)
    except Unavailable as error:
        raise LoreError(_FIXES.get(error.reason, _UNAVAILABLE)) from None


def _report(before: _Missing, left: _Missing, current: int) -> None:
    written = counted(max(0, before.episodes - left.episodes), "episode")
    show(f"Wrote notes on {written}. Memory holds {counted(current, 'current fact')}.")
    if left.pieces:
        show(f"The model gave no usable reply for {left}; `lore notes` tries again.")
