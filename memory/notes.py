"""Taking notes: episodes, the rolling summary and descriptions of pictures, one model call at a time."""

import logging
from itertools import groupby, islice

from memory import episodes, erasure, extraction, files, passages
from memory.channel import Channel
from memory.masking import mask
from memory.packing import Packer
from memory.passages import Kind, Passage
from memory.scribe import (
    BadReply,
    Description,
    EpisodeNotes,
    Point,
    Refusal,
    Scribe,
    Summary,
    Unreachable,
    ask,
)
from memory.script import Script
from memory.tokens import Factors

log = logging.getLogger(__name__)

PASSAGES_PER_MESSAGE = 3  # the rest of a pasted log adds cost, and rarely a decision
MAX_POINTS = 12
MAX_NOTE_CHARS = 2000
SUMMARY_NOTES = 300
SUMMARY_INPUT = 6000  # tokens
SUMMARY_ATTEMPTS = 3


def step(channel: Channel, scribe: Scribe) -> bool:
    """Do one piece of the waiting work, if there is any. A bad reply costs only that piece."""
    erasure.settle(channel)
    try:
        return _describe(channel, scribe) or _note_episode(channel, scribe) or _summarise(channel, scribe)
    except BadReply as reason:
        log.warning("No notes were taken for a part of %s: %s.", channel.id, reason)
        return True


def retry_now(channel: Channel) -> None:
    """Give whatever has failed one more attempt, at once."""
    episodes.retry_now(channel.db)
    files.retry_now(channel.db)
    if channel.get("summary_tries"):
        channel.set(summary_tries=SUMMARY_ATTEMPTS - 1)


def summary_is_due(channel: Channel) -> bool:
    return channel.get("summary_tries") is not None


def _describe(channel: Channel, scribe: Scribe) -> bool:
    if not (image := files.next_undescribed(channel.db)):
        return False
    try:
        description = ask(scribe, "picture", image.picture, Description).description.strip()
        if not description:
            raise BadReply("the description was empty")
    except BadReply as reply:
        files.count_failure(channel.db, image, final=isinstance(reply, Refusal))
        raise
    files.attach(channel, image.message, image.file, description[:MAX_NOTE_CHARS])
    return True


def _note_episode(channel: Channel, scribe: Scribe) -> bool:
    if not (episode := episodes.claim(channel.db, channel.clock())):
        return False
    try:
        _write_notes(channel, scribe, episode)
    except Refusal:
        episodes.give_up(channel.db, episode)
        raise
    except Unreachable:
        episodes.release(channel.db, episode, channel.clock())
        raise
    return True


def _write_notes(channel: Channel, scribe: Scribe, episode: int) -> None:
    db, script = channel.db, Script(channel)
    own, root = _inputs(channel, episode, own=True), _inputs(channel, episode, own=False)
    if not own:
        return  # erased since it was claimed
    notes = ask(scribe, "episode", script.talk([*root, *own]), EpisodeNotes)
    lines = {script.number(passage): passage for passage in own}
    erasure.settle(channel)
    if not episodes.exists(db, episode):
        return  # erased meanwhile, so its facts must not reach the second call
    candidates = extraction.grounded(channel, notes.facts, lines)
    links = extraction.relate(channel, scribe, candidates)
    with erasure.settled(channel):
        if episodes.finish(db, episode):
            _store_points(channel, episode, notes.points, lines)
            extraction.store(channel, episode, candidates, links)


def _inputs(channel: Channel, episode: int, *, own: bool) -> list[Passage]:
    listed = "m.seq IN (SELECT message FROM inputs WHERE episode = ? AND own = ?)"
    talk = passages.select(channel.db, f"{listed} AND p.kind = 'message' ORDER BY p.id", episode, own)
    by_message = groupby(talk, key=lambda passage: passage.seq)
    return [passage for _, pieces in by_message for passage in islice(pieces, PASSAGES_PER_MESSAGE)]


def _store_points(channel: Channel, episode: int, points: list[Point], lines: dict[int, Passage]) -> None:
    for point in points[:MAX_POINTS]:
        cited = lines.get(point.line) or lines[max(lines)]
        text = point.text[:MAX_NOTE_CHARS]
        passages.add(channel.db, Kind(point.kind), text, message=cited.seq, episode=episode)
    if points:
        channel.set(summary_tries=0)


def _summarise(channel: Channel, scribe: Scribe) -> bool:
    """From the newest notes and never from the last summary, which would blur and keep erased text."""
    with channel.db.lock:
        tries, erasures = channel.get("summary_tries"), channel.erasures
        if tries is None or tries >= SUMMARY_ATTEMPTS:
            return False
        notes = passages.select(
            channel.db, "p.episode IS NOT NULL ORDER BY m.time DESC LIMIT ?", SUMMARY_NOTES
        )
    script = Script(channel)
    listing = script.talk(Packer(script, Factors()).talk(notes, SUMMARY_INPUT))
    try:
        summary = ask(scribe, "summary", listing, Summary).summary.strip() if notes else None
    except BadReply as reply:
        channel.set(summary_tries=SUMMARY_ATTEMPTS if isinstance(reply, Refusal) else tries + 1)
        raise
    with erasure.settled(channel):
        if channel.erasures == erasures:
            channel.set(summary=summary and mask(summary)[:MAX_NOTE_CHARS], summary_tries=None)
    return True
