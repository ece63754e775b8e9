"""Removing the bytes of erased text, which linger in free pages, the keyword index and the log."""

from datetime import datetime

from memory.channel import Channel
from memory.erasure import cascade
from memory.erasure.applying import after_ledger, apply_ledger
from memory.store import state
from memory.store.database import moment
from memory.store.talk import bot_edits, keywords


def purge(channel: Channel) -> None:
    """Rewrite the file now, if any text was erased from it."""
    apply_ledger(channel)
    counters = state.counters(channel.db)
    if counters.purged < counters.erasures:
        with channel.db.compacting():
            keywords.merge_segments(channel.db)
        state.set_counters(channel.db, purged=counters.erasures, purged_at=int(channel.clock().timestamp()))


def purge_if_due(channel: Channel) -> datetime | None:
    """Erase bots' earlier versions and purge, if either is due. Returns when to look again."""
    now = channel.clock()
    with after_ledger(channel):
        if seqs := bot_edits.take_due(channel.db, now):
            cascade.erase_earlier_versions(channel, seqs)
    apply_ledger(channel)
    counters, times = state.counters(channel.db), [bot_edits.next_due(channel.db)]
    # A time further off than edits may wait comes from a wrong clock.
    if not now < moment(counters.purge_by) <= now + cascade.PURGE_FOR_EDITS_EVERY:
        purge(channel)
    elif counters.purged < counters.erasures:
        times.append(moment(counters.purge_by))
    return min(filter(None, times), default=None)
