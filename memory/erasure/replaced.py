"""The parts of a message that the platform replaces without an edit: title, preview, files and their text.

The ledger names each replaced part by a short digest, so that no restore or import brings it back.
"""

import hashlib
from collections.abc import Iterable
from dataclasses import replace
from typing import Literal

from memory.channel import Channel
from memory.erasure import cascade
from memory.records import File, LedgerEntry, Mark, Message
from memory.store.marks import Marks
from memory.store.talk import messages, selections

# A heading is a forum post's title, where it stands as the first line of the text.
Detail = Literal["title", "heading", "preview line", "file", "file text"]


def entries(channel: Channel, message: str, kind: Detail, texts: Iterable[str]) -> list[LedgerEntry]:
    """The entries that erase these parts of a message. A title belongs to its thread's root."""
    return [
        LedgerEntry(Mark.DETAIL, channel.id, _target(message, kind, text), channel.clock()) for text in texts
    ]


def without(message: Message, marks: Marks) -> Message:
    """The message without its replaced parts."""
    if Mark.DETAIL not in marks.kinds:
        return message

    def gone(kind: Detail, text: str, of: str = message.id) -> bool:
        return marks.has(Mark.DETAIL, _target(of, kind, text))

    heading, _, rest = message.text.partition("\n")
    kept = (file for file in message.files if not gone("file", file.id))
    return replace(
        message,
        text=rest if gone("heading", heading) else message.text,
        title=None if gone("title", message.title or "", message.thread or message.id) else message.title,
        preview="\n".join(line for line in message.preview.split("\n") if not gone("preview line", line)),
        files=tuple(File(one.id, one.name) if gone("file text", one.text) else one for one in kept),
    )


def apply(channel: Channel, entry: LedgerEntry) -> None:
    """Erase the one part that an entry names. Any other may have come back on the platform since."""
    db, message, only = channel.db, entry.target.rpartition(":")[0], Marks(channel.clock)
    only.add(0, entry)
    seqs = list({*selections.with_ids(db, [message]), *selections.in_thread(db, message)})
    changed = {
        seq: left for seq, old in messages.fetch(db, seqs).items() if (left := without(old, only)) != old
    }
    if changed:
        cascade.erase_what_saw(channel, list(changed))
        for seq in selections.among(db, list(changed)):  # some were Lore's replies, which just went
            messages.set_contents(db, seq, changed[seq])


def _target(message: str, kind: Detail, text: str) -> str:
    digest = hashlib.sha256(f"{message}\n{kind}\n{text}".encode(errors="replace")).hexdigest()
    return f"{message}:{digest[:8]}"
