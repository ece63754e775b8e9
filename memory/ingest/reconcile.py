"""What to make of stored messages that a platform no longer lists. Absence is weak evidence."""

from collections.abc import Sequence
from datetime import datetime

from memory.channel import Channel
from memory.erasure import apply as erasure
from memory.erasure import derived
from memory.records import LedgerEntry, Mark, Message
from memory.store import messages, selections

# More than this gone from one stretch looks like a fault or a retention rule, not like people's deletes.
MAX_INFERRED = 10


def reconcile(channel: Channel, listed: Sequence[Message], thread: str | None, until: datetime) -> int:
    """Compare with a complete listing from its oldest message up to `until`. Returns how many were hidden."""
    if not listed:
        return 0
    db, ids, oldest = channel.db, [message.id for message in listed], min(one.time for one in listed)
    platform = channel.id.partition(":")[0]  # what was typed in the terminal was never there
    with erasure.after_ledger(channel):
        messages.unhide(db, ids)
        absent = selections.unlisted(db, ids, platform, thread, oldest, until)
        fresh = selections.visible_among(db, absent)
        if len(absent) <= MAX_INFERRED:
            now, gone = channel.clock(), messages.times(db, fresh)
            erasure.carry_out(channel, [LedgerEntry(Mark.MESSAGE, channel.id, one, now) for one in gone])
            return 0
        if fresh:
            derived.erase_what_saw(channel, fresh)
            messages.hide(db, fresh)
        return len(fresh)
