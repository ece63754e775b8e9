"""What to make of stored messages that a platform no longer lists. Absence is weak evidence."""

from collections.abc import Sequence
from datetime import UTC, datetime

from memory.channel import Channel
from memory.erasure import applying, cascade
from memory.records import LedgerEntry, Mark, Message
from memory.store.database import moment
from memory.store.talk import messages, selections, sync

# More messages or threads than this gone at once look like a fault or a retention rule, not like deletes.
MAX_INFERRED = 10
# Slack's exports have comments on files that its history may leave out. Format 1 stored them as plain
# messages, so anything from before Slack dropped them may be one.
FILE_COMMENTS_ENDED = datetime(2018, 8, 1, tzinfo=UTC)


def reconcile(channel: Channel, listed: Sequence[Message], thread: str | None, until: datetime) -> int:
    """Compare with a complete listing from its oldest message up to `until`. Returns how many were hidden."""
    if not listed:
        return 0
    db, ids, oldest = channel.db, [message.id for message in listed], min(one.time for one in listed)
    with applying.after_ledger(channel):
        messages.unhide(db, ids)
        absent = selections.unlisted(db, ids, _platform(channel), thread, oldest, until)
        if _platform(channel) == "slack" and thread is None:
            absent = sync.without_file_comments(db, absent, FILE_COMMENTS_ENDED)
        return _remove(channel, absent, deletes=len(absent))


def threads(channel: Channel, since: datetime | None, *, forum: bool) -> list[str]:
    """The stored threads that a listing back to `since` should contain. In a forum, each root is one."""
    with applying.after_ledger(channel):
        found = sync.threads(channel.db, _platform(channel), since or moment(0))
        roots = sync.outside_threads(channel.db, _platform(channel)) if forum else []
    # A root that was never stored may be older than the listing.
    due = [
        one for one, rooted in found.items() if rooted or not since or channel.marks.has(Mark.MESSAGE, one)
    ]
    return list(dict.fromkeys([*due, *roots]))


def drop_threads(channel: Channel, emptied: list[str], rootless: list[str], until: datetime) -> int:
    """Remove the replies of deleted threads, and the roots that went too. Returns how many were hidden."""
    with applying.after_ledger(channel):
        absent = sync.in_threads(channel.db, _platform(channel), emptied, rootless, until)
        return _remove(channel, absent, deletes=len(emptied))


def _remove(channel: Channel, absent: list[int], *, deletes: int) -> int:
    """Erase the messages, or only hide them if that would have taken many deletes."""
    db, fresh = channel.db, selections.visible_among(channel.db, absent)
    if deletes <= MAX_INFERRED:
        now, gone = channel.clock(), messages.times(db, fresh)
        applying.carry_out(channel, [LedgerEntry(Mark.MESSAGE, channel.id, one, now) for one in gone])
        return 0
    if fresh:
        cascade.erase_what_saw(channel, fresh)
        messages.hide(db, fresh)
    return len(fresh)


def _platform(channel: Channel) -> str:
    """Only its messages count: what was typed in the terminal was never there."""
    return channel.id.partition(":")[0]
