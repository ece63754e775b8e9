"""Taking notes: episodes, the rolling summary and descriptions of pictures, one model call at a time."""

import logging
from dataclasses import astuple, dataclass
from datetime import datetime
from itertools import groupby, islice

from memory.channel import Channel
from memory.erasure import apply as erasure
from memory.erasure.dismissals import Dismissals
from memory.language.masking import mask
from memory.language.tokens import Factors
from memory.notes import extraction, pictures
from memory.notes.model import (
    BadReply,
    Declined,
    EpisodeNotes,
    NoteModel,
    Point,
    SummaryReply,
    Unreachable,
    ask,
)
from memory.prompting.packing import Packer
from memory.prompting.renderer import PromptRenderer
from memory.store import episodes, files, passages, provenance, summary
from memory.store.passages import Kind, Passage

log = logging.getLogger(__name__)

PASSAGES_PER_MESSAGE = 3  # the rest of a pasted log adds cost, and rarely a decision
MAX_POINTS = 12
MAX_NOTE_CHARS = 2000
SUMMARY_NOTES = 300
SUMMARY_INPUT = 6000  # tokens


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
    images = files.count_undescribed(channel.db, failed_too=True)
    return MissingNotes(count, size, images, int(count > 0 or summary.get(channel.db).outdated))


def step(channel: Channel, model: NoteModel) -> bool:
    """Do one piece of the waiting work, if there is any. A bad reply costs only that piece."""
    erasure.apply_ledger(channel)
    try:
        return (
            pictures.describe(channel, model) or _note_episode(channel, model) or _summarise(channel, model)
        )
    except BadReply as reason:
        log.warning("No notes were taken for a part of %s: %s.", channel.id, reason)
        return True


def next_due(channel: Channel) -> datetime | None:
    """When `step` will next have work, given that it has none now."""
    return min(filter(None, [episodes.next_due(channel.db), files.next_due(channel.db)]), default=None)


def retry_now(channel: Channel) -> None:
    """Give whatever has failed one more attempt, at once."""
    episodes.retry_now(channel.db)
    files.retry_now(channel.db)
    if summary.get(channel.db).failures:
        summary.mark_outdated(channel.db, summary.MAX_ATTEMPTS - 1)


def _note_episode(channel: Channel, model: NoteModel) -> bool:
    if not (episode := episodes.claim(channel.db, channel.clock())):
        return False
    try:
        _write_notes(channel, model, episode)
    except Declined:
        episodes.give_up(channel.db, episode)
        raise
    except Unreachable:
        episodes.release(channel.db, episode, channel.clock())
        raise
    return True


def _write_notes(channel: Channel, model: NoteModel, episode: int) -> None:
    db, renderer = channel.db, PromptRenderer(channel)
    own, root = _inputs(channel, episode, own=True), _inputs(channel, episode, own=False)
    if not own:
        return  # erased since it was claimed
    dismissals = Dismissals(channel, {passage.message for passage in (*root, *own)})
    notes = ask(model, "episode", renderer.talk(map(dismissals.blanked, [*root, *own])), EpisodeNotes)
    lines = {renderer.number(dismissals.blanked(passage)): passage for passage in own}
    erasure.apply_ledger(channel)
    if not episodes.exists(db, episode):
        return  # erased meanwhile, so its facts must not reach the second call
    candidates = extraction.grounded(channel, notes.facts, lines)
    links = extraction.relate(channel, model, candidates)
    with erasure.after_ledger(channel):
        if episodes.finish(db, episode):
            _store_points(channel, episode, notes.points, lines, root)
            extraction.store(channel, episode, candidates, links)


def _inputs(channel: Channel, episode: int, *, own: bool) -> list[Passage]:
    talk = passages.of_episode(channel.db, episode, own=own)
    by_message = groupby(talk, key=lambda passage: passage.seq)
    return [passage for _, pieces in by_message for passage in islice(pieces, PASSAGES_PER_MESSAGE)]


def _store_points(
    channel: Channel, episode: int, points: list[Point], lines: dict[int, Passage], context: list[Passage]
) -> None:
    dismissals = Dismissals(channel, {passage.message for passage in (*context, *lines.values())})
    for point in points[:MAX_POINTS]:
        cited = lines.get(point.line) or lines[max(lines)]
        text = point.text[:MAX_NOTE_CHARS]
        if not dismissals.forbid(text, cited.message):
            passages.add(channel.db, Kind(point.kind), text, message=cited.seq, episode=episode)
    if points:
        summary.mark_outdated(channel.db)


def _summarise(channel: Channel, model: NoteModel) -> bool:
    """Write the summary from the newest notes. Never from the last summary, which would keep erased text."""
    if not (last := summary.get(channel.db)).due:
        return False
    notes = passages.newest_notes(channel.db, SUMMARY_NOTES)
    renderer = PromptRenderer(channel)
    lines = renderer.talk(Packer(renderer, Factors()).talk(notes, SUMMARY_INPUT))
    try:
        text = ask(model, "summary", lines, SummaryReply).summary.strip() if notes else None
    except BadReply as reply:
        failures = summary.MAX_ATTEMPTS if isinstance(reply, Declined) else last.failures + 1
        summary.mark_outdated(channel.db, failures)
        raise
    with erasure.after_ledger(channel):
        if provenance.is_intact(channel.db, renderer.seen):
            summary.save(channel.db, text and mask(text)[:MAX_NOTE_CHARS], renderer.seen)
    return True
