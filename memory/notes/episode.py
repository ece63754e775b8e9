"""Noting one episode: a call that reads it, and then the calls that link what was found."""

from itertools import groupby, islice

from memory.channel import Channel
from memory.erasure import applying
from memory.erasure.dismissals import Dismissals
from memory.notes import linking, summarising
from memory.notes.extraction import Extraction, Lines
from memory.notes.model import BadReply, Declined, EpisodeNotes, NoteModel, Unreachable, ask
from memory.prompting.renderer import PromptRenderer
from memory.store.derived import episodes
from memory.store.talk import passages
from memory.store.talk.passages import Passage

PASSAGES_PER_MESSAGE = 3  # the rest of a pasted log adds cost, and rarely a decision


def note(channel: Channel, model: NoteModel, episode: int, *, backlog: bool) -> None:
    """Work off a claimed episode. Once its notes are written, another attempt only links them."""
    try:
        if episodes.is_unwritten(channel.db, episode):
            _write(channel, model, episode, backlog=backlog)
        linking.link_facts(channel, model, episode)
        linking.link_commitments(channel, model, episode)
    except Declined:
        episodes.give_up(channel.db, episode)
        raise
    except Unreachable:
        episodes.release(channel.db, episode, channel.clock())
        raise
    episodes.finish(channel.db, episode)


def _write(channel: Channel, model: NoteModel, episode: int, *, backlog: bool) -> None:
    context = _inputs(channel, episode, own=False)
    try:
        read = _read(channel, model, episode, context)
    except BadReply:
        if not context:
            raise
        read = _read(channel, model, episode, [])  # what spoils one episode must not spoil the next
    with applying.after_ledger(channel):
        if read and episodes.mark_written(channel.db, episode):
            notes, lines = read
            Extraction(channel, episode, lines).store(notes)
            summarising.count_episode(channel, episode, backlog=backlog)


def _read(
    channel: Channel, model: NoteModel, episode: int, context: list[Passage]
) -> tuple[EpisodeNotes, Lines] | None:
    """The model's findings, or None if the episode was erased since it was claimed."""
    applying.apply_ledger(channel)
    if not (own := _inputs(channel, episode, own=True)):
        return None
    dismissals = Dismissals(channel, {passage.message for passage in (*context, *own)})
    context, own = (list(map(dismissals.blanked, part)) for part in (context, own))
    renderer = PromptRenderer(channel)
    text = (f"# Context\n{renderer.talk(context)}# Talk\n" if context else "") + renderer.talk(own)
    lines = Lines(*({renderer.number(passage): passage for passage in part} for part in (own, context)))
    return ask(model, "episode", text, EpisodeNotes), lines


def _inputs(channel: Channel, episode: int, *, own: bool) -> list[Passage]:
    talk = passages.of_episode(channel.db, episode, own=own)
    by_message = groupby(talk, key=lambda passage: passage.seq)
    return [passage for _, pieces in by_message for passage in islice(pieces, PASSAGES_PER_MESSAGE)]
