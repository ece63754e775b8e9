"""What to make of stored messages that a platform no longer lists. Absence is weak evidence."""

from collections.abc import Sequence
from datetime import datetime

from memory import erasure, messages
from memory.channel import Channel
from memory.database import LISTED
from memory.records import Erasure, Mark, Message

# More than this gone from one stretch looks like a fault or a retention rule, not like people's deletes.
MAX_INFERRED = 10


def with_replies(channel: Channel, ids: list[str]) -> list[str]:
    """Those of the messages under which replies are stored."""
    return channel.db.column(f"SELECT DISTINCT thread FROM messages WHERE thread {LISTED}", ids)


def reconcile(channel: Channel, listed: Sequence[Message], thread: str | None, until: datetime) -> int:
    """Compare with a complete listing from its oldest message up to `until`. Returns how many were hidden."""
    if not listed:
        return 0
    db, ids = channel.db, [message.id for message in listed]
    platform = channel.id.partition(":")[0]  # what was typed in the terminal was never there
    with erasure.settled(channel):
        back = f"UPDATE messages SET hidden = 0 WHERE hidden AND id {LISTED} RETURNING seq"
        for seq in db.column(back, ids):
            messages.index(db, seq)
        absent = db.rows(
            "SELECT seq, id, hidden FROM messages WHERE thread IS ? AND time > ? AND time < ? "
            f"AND author LIKE ? AND id NOT {LISTED}",
            *(thread, min(message.time for message in listed), until, f"{platform}:%", ids),
        )
        fresh = [row for row in absent if not row["hidden"]]
        if len(absent) <= MAX_INFERRED:
            now = channel.clock()
            erasure.carry_out(channel, [Erasure(Mark.MESSAGE, channel.id, row["id"], now) for row in fresh])
            return 0
        if seqs := [row["seq"] for row in fresh]:
            erasure.drop_derived(channel, seqs)
            db.run(f"UPDATE messages SET hidden = 1 WHERE seq {LISTED}", seqs)
            db.run(f"DELETE FROM passages WHERE message {LISTED}", seqs)
        return len(seqs)
