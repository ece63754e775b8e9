"""Taking notes at an operator's request."""

from bot.cli.console import complain, confirm, counted, show
from bot.cli.tables import progress_bar
from bot.context import AppContext
from bot.model.claude import Claude
from bot.model.endings import Ending, Unavailable
from bot.model.estimates import notes_usd
from bot.ops.import_export import embed_all
from bot.service import Service
from bot.upkeep.note_run import NoteRun
from memory.api import ChannelMemory, ChannelRecord, MissingNotes, Presence
from memory.errors import LoreError

_FIXES = {
    Ending.NO_KEY: "Notes need Claude; set ANTHROPIC_API_KEY in .env.",
    Ending.KEY_REFUSED: "Claude refused the key; check ANTHROPIC_API_KEY.",
    Ending.REJECTED_ALL: "Claude is rejecting every request; `lore doctor` prints its reason.",
    Ending.UNKNOWN_MODEL: "Claude does not know the note-taking model; check LORE_NOTES_MODEL.",
    Ending.CANNOT_BOOK: "Lore cannot record the cost; free some space on the disk of LORE_DATA_DIR.",
    Ending.CAPPED: "Notes have used their quarter of the cap; raise LORE_MONTHLY_CAP_USD and run this again.",
    Ending.BACKLOG_CAPPED: "Older talk has used its fifth of the cap; raise LORE_MONTHLY_CAP_USD.",
}
_UNAVAILABLE = "Claude is unavailable; what is done is kept, so run this again later."


def _described(missing: MissingNotes) -> str:
    kinds = (missing.episodes, "episode"), (missing.images, "image")
    return " and ".join(counted(count, noun) for count, noun in kinds if count) or "the summary"


async def take_notes(app: AppContext, records: list[ChannelRecord], *, yes: bool) -> None:
    channels = [app.memory.channel(one) for one in records if one.presence is not Presence.DELETED]
    async with Service(app) as service:
        if not service.note_taker.has_key:
            raise LoreError(_FIXES[Ending.NO_KEY])
        missing = _missing(channels)
        if not missing.pieces:
            show("The notes are up to date.")
            return
        usd = notes_usd(missing, service.note_taker.price)
        complain(f"Notes on {_described(missing)} will likely cost ${usd:,.2f}.")
        confirm(yes)
        await _work_off(channels, service.note_taker, missing.pieces)
    embed_all(channels, lambda _: None)
    _report(missing, _missing(channels), sum(channel.counts().facts for channel in channels))


def _missing(channels: list[ChannelMemory]) -> MissingNotes:
    return sum((channel.upkeep.missing_notes() for channel in channels), MissingNotes())


async def _work_off(channels: list[ChannelMemory], claude: Claude, pieces: int) -> None:
    try:
        with progress_bar("Taking notes", pieces) as bar:
            for channel in channels:
                channel.upkeep.queue_all_notes()
            await NoteRun(claude, channels, lambda: bar(advance=1)).to_end()
    except Unavailable as error:
        raise LoreError(_FIXES.get(error.reason, _UNAVAILABLE)) from None


def _report(before: MissingNotes, left: MissingNotes, current: int) -> None:
    written = counted(max(0, before.episodes - left.episodes), "episode")
    show(f"Wrote notes on {written}. Memory holds {counted(current, 'current fact')}.")
    if left.pieces:
        show(f"The model gave no usable reply for {_described(left)}; `lore notes` tries again.")
