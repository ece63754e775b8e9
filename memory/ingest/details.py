"""What changes about a message without an edit: its link, speaker, thread title, previews and reactions."""

from memory.channel import Channel
from memory.erasure import apply as erasure
from memory.erasure import derived
from memory.language.cleaning import safe, storable
from memory.records import Mark, Message, Role, account_of
from memory.store import messages, people, selections

MAX_TITLE_CHARS = 200


def refresh(channel: Channel, stored: Message, seen: Message) -> None:
    """Take what another sight of a known message adds. An export's may be vaguer or older than a sync's."""
    db = channel.db
    if seen.url and len(seen.url) > len(stored.url or ""):
        messages.set_url(db, seen.id, seen.url)
    if _corrects_author(stored, seen):
        messages.set_author(db, seen)
    elif seen.author.id == stored.author.id and seen.author.name != stored.author.name:
        people.upsert(db, seen.author, seen.time)
    if seen.title and not stored.title:
        messages.set_title(db, selections.with_ids(db, [seen.id]), seen.title)
    if seen.preview not in stored.preview and seen.version >= stored.version:
        if stored.preview not in seen.preview:  # of a link that an edit took away
            derived.erase_what_saw(channel, selections.with_ids(db, [seen.id]))
        messages.set_preview(db, seen.id, seen.preview)
    if seen.reactions is not None and seen.reactions != (stored.reactions or ()):
        messages.set_reactions(db, seen.id, seen.reactions)


def count_reaction(channel: Channel, message: str, emoji: str | None, change: int | None) -> None:
    """Change an emoji's count, or with no `change` clear it. No emoji stands for all."""
    with channel.db.transaction():
        if stored := messages.get(channel.db, message):
            counts = dict(stored.reactions or ()) if emoji else {}
            if emoji := storable(emoji or ""):
                counts[emoji] = counts.get(emoji, 0) + change if change else 0
            messages.set_reactions(channel.db, message, [pair for pair in counts.items() if pair[1] > 0])


def name_thread(channel: Channel, thread: str, title: str) -> None:
    """Give a thread's messages a new title. The former one is erased, as an edit's words are."""
    title = title_of(title)
    with erasure.after_ledger(channel):
        seqs = selections.titled_otherwise(channel.db, thread, title)
        if seqs and not any(channel.marks.has(mark, thread) for mark in (Mark.MESSAGE, Mark.THREAD)):
            derived.erase_titles(channel, selections.titled_among(channel.db, seqs))
            messages.set_title(channel.db, seqs, title)


def title_of(text: str) -> str:
    return " ".join(safe(text).split())[:MAX_TITLE_CHARS]


def _corrects_author(stored: Message, seen: Message) -> bool:
    """Whether it names the speaker behind a bridge, or the person behind a post that passed for an app's."""
    account, role = account_of(seen.author.id), seen.author.role
    if account != seen.author.id:
        return account == stored.author.id
    return account == stored.author.id and stored.author.role is Role.BOT and role is not Role.BOT
