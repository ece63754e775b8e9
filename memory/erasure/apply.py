"""Carrying out the ledger: text goes, with all that was derived from it, and then its bytes go."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime

from memory.channel import Channel
from memory.records import LedgerEntry, Mark, Message
from memory.store import (
    episodes,
    facts,
    files,
    keywords,
    messages,
    passages,
    people,
    selections,
    state,
    summary,
)


@contextmanager
def after_ledger(channel: Channel) -> Iterator[None]:
    """A transaction in which every entry of the ledger has been carried out.

    An eraser writes the ledger before it takes the channel's write lock, so whatever
    a writer stores in here is either refused by the marks or seen by that eraser.
    """
    with channel.db.transaction():
        _apply_new_entries(channel)
        yield


def apply_ledger(channel: Channel) -> None:
    """Finish what a crash, a restore or another process left. Writes only if there is any."""
    with channel.db.lock:
        _report_edits(channel)
        _read_marks(channel)
        if state.counters(channel.db).ledger != channel.marks.seen:
            _apply_new_entries(channel)


def carry_out(channel: Channel, entries: Iterable[LedgerEntry]) -> None:
    """Record and apply erasures that come to light within a transaction."""
    channel.ledger.record(entries)
    _apply_new_entries(channel)


def supersede(channel: Channel, new: Message) -> None:
    """Erase what the stored version gave rise to, in the transaction that overwrites it.

    The ledger hears of it only after the commit. The other way round, a crash in between
    would erase the old version and never store the new one.
    """
    drop_derived(channel, selections.with_ids(channel.db, [new.id]))
    state.add_unreported_edit(channel.db, new.id, new.version)


def purge(channel: Channel) -> None:
    """Rewrite the file if text was erased, which lingers in free pages, the keyword index and the log."""
    apply_ledger(channel)
    counters = state.counters(channel.db)
    if counters.purged < counters.erasures:
        keywords.merge_segments(channel.db)
        channel.db.compact()
        state.set_counters(channel.db, purged=counters.erasures)


def drop_derived(channel: Channel, seqs: list[int]) -> None:
    """Remove the notes and replies that may have seen these messages."""
    drop_notes(channel, seqs)
    messages.delete_replies_after_messages(channel.db, seqs)
    state.count_erasure(channel.db)


def drop_notes(channel: Channel, seqs: list[int]) -> None:
    """Remove the episodes that saw these messages, with their facts and the summary, to be written again."""
    db = channel.db
    if numbers := episodes.that_saw(db, seqs):
        facts.delete(db, facts.numbers_from_episodes(db, numbers))
        episodes.delete(db, numbers)
        summary.delete(db)
        state.count_erasure(db)  # a summary that is being written from them could no longer be traced


def _report_edits(channel: Channel) -> None:
    for message, version in state.unreported_edits(channel.db).items():
        channel.ledger.record([LedgerEntry(Mark.VERSION, channel.id, message, version)])
        state.delete_unreported_edit(channel.db, message, version)


def _apply_new_entries(channel: Channel) -> None:
    with channel.db.transaction():
        _read_marks(channel)
        before, seen = state.counters(channel.db), channel.marks.seen
        if before.ledger == seen:
            return
        # A file that is ahead of the ledger was copied in by hand, and its count means nothing here.
        applied = before.ledger if before.ledger < seen else 0
        for number, entry in channel.ledger.entries(channel.number, applied).items():
            if number <= seen:
                _apply(channel, entry)
        if channel.erasures > before.erasures:
            people.delete_unreferenced(channel.db)
        state.set_counters(channel.db, ledger=seen)


def _read_marks(channel: Channel) -> None:
    for number, entry in channel.ledger.entries(channel.number, channel.marks.seen).items():
        channel.marks.add(number, entry)


def _apply(channel: Channel, entry: LedgerEntry) -> None:
    """Erase what one entry names. Safe to repeat: an entry that finds nothing left changes nothing."""
    db, target, time = channel.db, entry.target, entry.time
    match entry.mark:
        case Mark.MESSAGE:
            _erase(channel, selections.with_ids(db, [target]))
        case Mark.VERSION:
            _erase(channel, selections.older_version(db, target, time))
        case Mark.THREAD:
            _erase(channel, selections.in_thread(db, target))
        case Mark.AUTHOR | Mark.OPT_OUT | Mark.OPT_IN:
            _erase(channel, selections.by_author(db, target, channel.marks.erased_until(target)))
        case Mark.ALL:
            _erase(channel, selections.up_to(db, time))
            _erase_facts(channel, facts.numbers_up_to(db, time))
        case Mark.EXPIRY:
            _expire(channel, time)
        case Mark.FILE:
            _erase_file(channel, target)
        case Mark.PIN if pinned := facts.pinned(db, target):
            _erase_facts(channel, [pinned.number])
        case Mark.DISMISSAL:
            _dismiss(channel, target.rsplit(":", 2)[0])


def _erase(channel: Channel, seqs: list[int]) -> None:
    if seqs:
        drop_derived(channel, seqs)
        messages.delete(channel.db, seqs)


def _expire(channel: Channel, before: datetime) -> None:
    """Delete old messages and their notes, and leave Lore's later replies to expire by their own age."""
    if seqs := selections.before(channel.db, before):
        drop_notes(channel, seqs)
        messages.delete(channel.db, seqs)
        state.count_erasure(channel.db)


def _erase_file(channel: Channel, file: str) -> None:
    if seqs := files.delete(channel.db, file):
        drop_derived(channel, seqs)
        _erase(channel, selections.empty_among(channel.db, seqs))
        for seq in selections.visible_among(channel.db, seqs):
            messages.index(channel.db, seq)


def _dismiss(channel: Channel, message: str) -> None:
    db = channel.db
    if not (source := messages.get(db, message)):
        return
    [seq] = selections.with_ids(db, [message])
    for fact in facts.from_messages(db, [seq]):
        if (quote := facts.quote_in(source.text, fact.value)) and channel.marks.dismisses(message, quote):
            _erase_facts(channel, [fact.number])
            passages.delete_notes_citing(db, seq)  # they would go on saying the same
            summary.delete(db)


def _erase_facts(channel: Channel, numbers: list[int]) -> None:
    """Delete these facts, and Lore's replies stored after them."""
    if numbers:
        messages.delete_replies_after_facts(channel.db, numbers)
        facts.delete(channel.db, numbers)
        state.count_erasure(channel.db)
