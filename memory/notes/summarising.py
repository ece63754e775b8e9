"""The rolling summary: when it is worth writing again, and writing it."""

from memory.channel import Channel
from memory.erasure import applying, forgotten_words
from memory.language.masking import mask
from memory.language.tokens import Factors
from memory.notes.model import BadReply, Declined, NoteModel, SummaryReply, ask
from memory.prompting.packing import Packer
from memory.prompting.renderer import PromptRenderer
from memory.store import provenance
from memory.store.derived import episodes, summary
from memory.store.talk import passages
from memory.store.talk.passages import Passage

NOTES = 300
INPUT_TOKENS = 6000
MAX_CHARS = 2000
# Amid a backlog, an outdated summary waits for so many episodes. Fewer would cost more calls.
PATIENCE = 16


def count_episode(channel: Channel, episode: int, *, backlog: bool) -> None:
    """Count an episode's new notes. Those of long ago change nothing, and current ones cannot wait."""
    if episode in episodes.newest_notes(channel.db, NOTES).values():
        summary.mark_outdated(channel.db)
    if summary.get(channel.db).outdated:
        summary.fall_behind(channel.db, 1 if backlog else PATIENCE)


def is_due(channel: Channel, *, amid_backlog: bool) -> bool:
    last = summary.get(channel.db)
    return last.due and (last.behind >= PATIENCE or not amid_backlog)


def summarise(channel: Channel, model: NoteModel) -> None:
    """Write the summary from the newest notes. Never from the last summary, which would keep erased text."""
    db, renderer = channel.db, PromptRenderer(channel)
    summary.begin(db)
    notes = _newest_notes(channel)
    lines = renderer.talk(Packer(renderer, Factors()).talk(notes, INPUT_TOKENS))
    try:
        text = ask(model, "summary", lines, SummaryReply).summary.strip() if notes else None
    except BadReply as reply:
        failures = summary.MAX_ATTEMPTS if isinstance(reply, Declined) else summary.get(db).failures + 1
        summary.mark_outdated(db, failures)
        raise
    with applying.after_ledger(channel):
        if provenance.is_intact(db, renderer.seen):
            kept = forgotten_words.removed_from(mask(text or "")[:MAX_CHARS], channel.marks)
            summary.save(db, kept, renderer.seen)
            if _newest_notes(channel) != notes:
                summary.mark_outdated(db)


def _newest_notes(channel: Channel) -> list[Passage]:
    notes = passages.fetch(channel.db, list(episodes.newest_notes(channel.db, NOTES)))
    return sorted(notes, key=lambda note: note.order, reverse=True)
