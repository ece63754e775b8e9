"""Taking notes at an operator's request."""

from asyncio import to_thread

from bot.claude import Unavailable
from bot.cli.console import complain, confirm, show
from bot.cli.tables import progress_bar
from bot.home import Home
from bot.scribe import ClaudeScribe
from bot.service import Service
from bot.transfer import embed_all
from memory import episodes, facts, files, notes
from memory.channel import Channel
from memory.errors import LoreError
from memory.spending import Usage
from memory.workspace import Listing, Presence

# For the estimate: the instructions, known facts and replies of an episode's two calls, and one image's call.
EPISODE = Usage(input=2500, output=900)
IMAGE = Usage(input=1400, output=300)
BYTES_PER_TOKEN = 2.2  # with each line's number and author

_FIXES = {
    "no_key": "Notes need Claude; set ANTHROPIC_API_KEY in .env.",
    "key_refused": "Claude refused the key; check ANTHROPIC_API_KEY.",
    "capped": "Notes have used their quarter of the cap; raise LORE_MONTHLY_CAP_USD and run this again.",
}
_UNAVAILABLE = "Claude is unavailable; what is done is kept, so run this again later."


async def take_notes(home: Home, listings: list[Listing], *, yes: bool) -> None:
    channels = [home.workspace.channel(one) for one in listings if one.presence is not Presence.DELETED]
    async with Service(home) as service:
        if not service.scribe.has_key:
            raise LoreError(_FIXES["no_key"])
        count, images, size = await to_thread(_queue, channels)
        price = service.scribe.price.of
        usd = count * price(EPISODE) + images * price(IMAGE) + size / BYTES_PER_TOKEN * price(Usage(input=1))
        complain(f"Notes on {count:,} episode(s) and {images:,} image(s) will likely cost ${usd:,.2f}.")
        confirm(yes or not count + images)
        try:
            with progress_bar("Taking notes", count + images + len(channels)) as bar:
                for channel in channels:
                    while await to_thread(notes.step, channel, ClaudeScribe(service.scribe, channel.id)):
                        bar(advance=1)
        except Unavailable as error:
            raise LoreError(_FIXES.get(error.reason, _UNAVAILABLE)) from None
    embed_all(channels, lambda _: None)
    left = sum(
        backlog.episodes + backlog.failed for backlog in (episodes.backlog(one.db) for one in channels)
    )
    current = sum(facts.count(one.db) for one in channels)
    show(f"Wrote notes on {max(0, count - left):,} episode(s); {current:,} fact(s) are current.")
    if left:
        show(f"The model's replies for {left:,} episode(s) were unusable; `lore notes` tries those again.")


def _queue(channels: list[Channel]) -> tuple[int, int, int]:
    """How many episodes and images wait, and the bytes of their text."""
    for channel in channels:
        episodes.close_finished(channel.db, channel.clock(), everything=True)
        notes.retry_now(channel)
    backlogs = [episodes.backlog(channel.db) for channel in channels]
    images = sum(files.count_undescribed(channel.db) for channel in channels)
    return (
        sum(backlog.episodes for backlog in backlogs),
        images,
        sum(backlog.text_bytes for backlog in backlogs),
    )
