"""Keeping forgotten words out of text that had no id to erase when they were forgotten.

The summary is written again, and a backfill may still bring older messages. For those, the ledger keeps a
fingerprint of the words.
"""

import re

from memory.channel import Channel
from memory.erasure import cascade
from memory.language.literal import holds_any
from memory.records import Message
from memory.store import provenance
from memory.store.derived import summary
from memory.store.marks import Marks
from memory.store.talk import messages, selections
from memory.store.workspace.agenda import AT_ONCE

# More than a backfill stores between the planning of an erasure and its entry in the ledger.
RECENTLY_STORED = 1000

_SENTENCE_END = re.compile(r"(?<=[.!?] )|(?<=[。！？\n])")


def occur_in(message: Message, marks: Marks) -> bool:
    """Whether a message holds words that were forgotten after it was written."""
    parts = [message.text, message.preview, message.title or ""]
    parts += [text for file in message.files for text in (file.name, file.text)]
    return holds_any(" ".join(parts), marks.fingerprints(message.version))


def removed_from(text: str, marks: Marks) -> str:
    """A text, such as a new summary, without the sentences that hold forgotten words."""
    fingerprints = marks.fingerprints()
    rest = "".join(one for one in _SENTENCE_END.split(text) if not holds_any(one, fingerprints)).strip()
    return "" if holds_any(rest, fingerprints) else rest


def apply(channel: Channel) -> None:
    db, kept = channel.db, summary.get(channel.db)
    if holds_any(kept.text or "", channel.marks.fingerprints()):
        provenance.erase_made_from(db, derivations=kept.seen.derivations)
        cascade.need_purge(channel, AT_ONCE)
    recent = messages.fetch(db, selections.stored_last(db, RECENTLY_STORED))
    cascade.erase_messages(channel, [seq for seq, one in recent.items() if occur_in(one, channel.marks)])
