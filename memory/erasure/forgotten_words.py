"""Words that are to stay forgotten, though not every copy could be erased by its id.

That is so for the summary, which is written again, and for history that is still being read. The ledger
then keeps a fingerprint of the words.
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


def stand_in(message: Message, marks: Marks) -> bool:
    """Whether a message holds words that were forgotten after it was written."""
    parts = [message.text, message.preview, message.title or ""]
    parts += [text for file in message.files for text in (file.name, file.text)]
    return holds_any(" ".join(parts), marks.fingerprints(message.version))


def taken_out_of(text: str, marks: Marks) -> str:
    """A new summary without the sentences that hold any."""
    fingerprints = marks.fingerprints()
    rest = "".join(one for one in _SENTENCE_END.split(text) if not holds_any(one, fingerprints)).strip()
    return "" if holds_any(rest, fingerprints) else rest


def apply(channel: Channel) -> None:
    db, kept = channel.db, summary.get(channel.db)
    if holds_any(kept.text or "", channel.marks.fingerprints()):
        provenance.erase_made_from(db, derivations=kept.seen.derivations)
        cascade.need_purge(channel, AT_ONCE)
    recent = messages.fetch(db, selections.stored_last(db, RECENTLY_STORED))
    cascade.erase_messages(channel, [seq for seq, one in recent.items() if stand_in(one, channel.marks)])
