"""What changes about a message without an edit: its link, speaker, thread title, previews and reactions."""

from dataclasses import replace

from memory.channel import Channel
from memory.erasure import applying, cascade, replaced
from memory.ingest import edits
from memory.language.cleaning import safe, storable
from memory.language.masking import mask
from memory.records import LedgerEntry, Mark, Message, Role, account_of
from memory.store.talk import messages, people, selections

MAX_TITLE_CHARS = 200
_ERASING_UNNAMED = {Mark.AUTHOR, Mark.OPT_OUT, Mark.EXPIRY, Mark.ALL}  # they name no message


def erase_removed(channel: Channel, stored: Message, seen: Message, *, current: bool) -> None:
    """Erase the parts of a stored message that another copy of it shows to be gone.

    A missing part counts only if the copy is `current`. An export's may be incomplete or older.
    """
    gone = [LedgerEntry(Mark.FILE, channel.id, file, channel.clock()) for file in seen.deleted_files]
    text = seen.text if stored.text != seen.text == mask(stored.text) else stored.text  # more is masked now
    if current and (seen.version >= stored.version or seen.text == stored.text):
        standing = {*seen.deleted_files, *(file.id for file in seen.files)}
        gone += replaced.entries(channel, seen.id, "file", {file.id for file in stored.files} - standing)
        lines = set(stored.preview.split("\n")) - {"", *seen.preview.split("\n")}
        gone += replaced.entries(channel, seen.id, "preview line", lines)
        old, new = (one.text.partition("\n")[0] for one in (stored, seen))
        if seen.version == stored.version and old != new and title_of(new) == seen.title:
            text = seen.text
            gone += replaced.entries(channel, seen.id, "heading", [old])
    if text != stored.text:
        edits.revise(channel, stored, replace(stored, text=text))
    if gone:
        applying.carry_out(channel, gone)
        cascade.erase_messages(
            channel, selections.empty_among(channel.db, selections.with_ids(channel.db, [seen.id]))
        )


def may_bear_title(channel: Channel, thread: str) -> bool:
    """False if the thread's root may have been erased, since a title often repeats the root's words."""
    if channel.marks.has(Mark.MESSAGE, thread) or channel.marks.has(Mark.THREAD, thread):
        return False
    return not (channel.marks.kinds & _ERASING_UNNAMED) or messages.exists(channel.db, thread)


def refresh(channel: Channel, stored: Message, seen: Message) -> None:
    """Store what another copy of a known message adds, and keep what it lacks: an export may be older."""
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
            cascade.erase_what_saw(channel, selections.with_ids(db, [seen.id]))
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
    with applying.after_ledger(channel):
        seqs = selections.titled_otherwise(channel.db, thread, title)
        if seqs and may_bear_title(channel, thread):
            former = {one.title for one in messages.fetch(channel.db, seqs).values() if one.title}
            applying.carry_out(channel, replaced.entries(channel, thread, "title", former))
            messages.set_title(channel.db, seqs, title)


def title_of(text: str) -> str:
    return " ".join(safe(text).split())[:MAX_TITLE_CHARS]


def _corrects_author(stored: Message, seen: Message) -> bool:
    """Whether it names the speaker behind a bridge, or the person behind a post that passed for an app's."""
    account, role = account_of(seen.author.id), seen.author.role
    if account != seen.author.id:
        return account == stored.author.id
    return account == stored.author.id and stored.author.role is Role.BOT and role is not Role.BOT
