"""Taking notes: which piece of work comes next in a channel, and doing it. Pieces may run side by side."""

import logging
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from datetime import datetime, timedelta
from typing import Literal

from memory.channel import Channel
from memory.erasure import applying
from memory.notes import describing, episode, summarising
from memory.notes.model import BadReply, NoteModel
from memory.store.derived import episodes, summary
from memory.store.talk import pictures

log = logging.getLogger(__name__)

SUMMARY_RECHECK = timedelta(minutes=1)  # while it waits for a backlog, which may come to a halt


@dataclass(frozen=True)
class Piece:
    kind: Literal["episode", "picture", "summary"]
    backlog: bool
    episode: int = 0


@dataclass(frozen=True)
class MissingNotes:
    """What lacks notes, be it queued, failed or still open."""

    episodes: int = 0
    text_bytes: int = 0  # of those episodes
    images: int = 0
    summaries: int = 0

    def __add__(self, other: "MissingNotes") -> "MissingNotes":
        return MissingNotes(*map(sum, zip(astuple(self), astuple(other), strict=True)))

    @property
    def pieces(self) -> int:
        return self.episodes + self.images + self.summaries


def missing(channel: Channel) -> MissingNotes:
    count, size = episodes.without_notes(channel.db)
    images = pictures.count_undescribed(channel.db, failed_too=True)
    return MissingNotes(count, size, images, int(count > 0 or summary.get(channel.db).outdated))


def claim(
    channel: Channel, busy: Sequence[Piece] = (), *, backlog: bool, backlog_stalled: bool = False
) -> Piece | None:
    """The next piece of the backlog, or else of current work, beside the channel's `busy` ones."""
    pictures.drop_misdated_leases(channel.db, channel.clock())
    if number := episodes.claim(channel.db, channel.clock(), backlog=backlog):
        return Piece("episode", backlog, number)
    if not backlog and _summary_is_next(channel, busy, backlog_stalled=backlog_stalled):
        return Piece("summary", backlog)
    if _picture_is_next(channel, backlog=backlog):
        describing = sum(piece.kind == "picture" for piece in busy)
        return Piece("picture", backlog) if pictures.count_undescribed(channel.db) > describing else None
    return None


def do(channel: Channel, piece: Piece, model: NoteModel) -> bool:
    """False if nothing was left of the piece to do. A bad reply costs only that piece."""
    applying.apply_ledger(channel)
    try:
        match piece.kind:
            case "episode":
                episode.note(channel, model, piece.episode, backlog=piece.backlog)
            case "summary":
                summarising.summarise(channel, model)
            case "picture":
                return describing.describe(channel, model)
    except BadReply as reason:
        log.warning("No notes were taken for a part of %s: %s.", channel.id, reason)
    return True


def next_due(channel: Channel, *, backlog: bool) -> datetime | None:
    """When `claim` may next find a piece."""
    db, now = channel.db, channel.clock()
    times = [episodes.next_claim(db, now, backlog=backlog)]
    times += [now] * _picture_is_next(channel, backlog=backlog)
    if not backlog:
        times += [later if (later := pictures.next_due(db)) and later > now else None]
        times += [episodes.next_quiet(db, now), now + SUMMARY_RECHECK if summary.get(db).due else None]
    return min(filter(None, times), default=None)


def retry_now(channel: Channel) -> None:
    """Give whatever has failed one more attempt, at once."""
    episodes.retry_now(channel.db)
    pictures.retry_now(channel.db)
    if summary.get(channel.db).failures:
        summary.mark_outdated(channel.db, summary.MAX_ATTEMPTS - 1)


def _summary_is_next(channel: Channel, busy: Sequence[Piece], *, backlog_stalled: bool) -> bool:
    """It waits for current talk that is being noted, and a while for a backlog that is on the move."""
    if any(piece.kind == "summary" or (piece.kind == "episode" and not piece.backlog) for piece in busy):
        return False
    now = channel.clock()
    queued = episodes.next_claim(channel.db, now, backlog=True)
    moving = any(piece.kind == "episode" for piece in busy) or bool(queued and queued <= now)
    return summarising.is_due(channel, amid_backlog=moving and not backlog_stalled)


def _picture_is_next(channel: Channel, *, backlog: bool) -> bool:
    now = channel.clock()
    posted = pictures.next_posted(channel.db, now)
    return posted is not None and (posted < now - episodes.CURRENT) == backlog
