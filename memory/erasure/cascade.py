"""Erasing text from a channel's file, with whatever was made from it. Each function needs a transaction."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from memory.channel import Channel
from memory.store import provenance, state
from memory.store.database import moment
from memory.store.derived import episodes, facts, postings, summary, topics
from memory.store.talk import messages, passages, selections
from memory.store.workspace.agenda import AT_ONCE, Job

# A purge rewrites the whole file, and typos are fixed all day.
PURGE_FOR_EDITS_EVERY = timedelta(hours=1)


def erase_messages(channel: Channel, seqs: list[int]) -> None:
    """Delete messages. A thread's title goes with its root, whose words it often is."""
    if seqs:
        erase_titles(channel, selections.titled_after(channel.db, seqs))
        erase_what_saw(channel, seqs)
        messages.delete(channel.db, seqs)
        topics.mend(channel.db)


def erase_titles(channel: Channel, seqs: list[int]) -> None:
    if seqs:
        erase_what_saw(channel, seqs)
        messages.set_title(channel.db, seqs, None)


def erase_what_saw(channel: Channel, seqs: list[int]) -> None:
    """Delete all that was made from any version of the messages, and leave the messages."""
    messages.mark_erased(channel.db, seqs, present_too=True)
    _erase_made_from(channel, seqs, purge_by=AT_ONCE)


def erase_earlier_versions(channel: Channel, seqs: list[int]) -> None:
    """Delete all that was made from the earlier versions of edited messages.

    The ledger hears of it only after the commit. The other way round, a crash in between
    would erase the old version and never store the new one.
    """
    messages.mark_erased(channel.db, seqs, present_too=False)
    for message, version in messages.edit_times(channel.db, seqs).items():
        state.add_unreported_edit(channel.db, message, version)
    last_purge = moment(state.counters(channel.db).purged_at)
    _erase_made_from(channel, seqs, purge_by=last_purge + PURGE_FOR_EDITS_EVERY)


def erase_facts(channel: Channel, numbers: list[int], notes: Sequence[int] = ()) -> None:
    """Delete facts, and the notes with these passage ids."""
    if numbers or notes:
        _erase_made_from(channel, [], numbers, notes, purge_by=AT_ONCE)
        passages.delete(channel.db, list(notes))
        facts.delete(channel.db, numbers)
        topics.mend(channel.db)


def retake_notes(channel: Channel, seq: int) -> None:
    """Drop the notes that saw a message, and the summary, as outdated. Nothing counts as erased."""
    if numbers := episodes.that_saw(channel.db, [seq]):
        episodes.delete(channel.db, numbers)
        summary.delete(channel.db)
        topics.mend(channel.db)


def _erase_made_from(
    channel: Channel,
    seqs: list[int],
    numbers: Sequence[int] = (),
    notes: Sequence[int] = (),
    *,
    purge_by: datetime,
) -> None:
    db = channel.db
    provenance.erase_made_from(db, messages=seqs, facts=numbers, notes=notes)
    topics.mend(db)
    need_purge(channel, purge_by)


def need_taking_back(channel: Channel) -> None:
    if postings.outdated(channel.db):
        channel.agenda.add(channel.number, [Job.TAKE_BACK])


def need_purge(channel: Channel, by: datetime) -> None:
    """Have the bytes of deleted text off the disk by this time, and the answers that cite it taken back."""
    need_taking_back(channel)
    counters, due = state.counters(channel.db), int(by.timestamp())
    if counters.purged < counters.erasures:
        due = min(due, counters.purge_by)
    state.set_counters(channel.db, erasures=counters.erasures + 1, purge_by=due)
    channel.agenda.add(channel.number, [Job.PURGE])
