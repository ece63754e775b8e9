"""Carrying out the ledger in a channel's file."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from memory.channel import Channel
from memory.erasure import cascade, forgotten_words, replaced, taught
from memory.erasure.dismissals import Dismissals
from memory.records import LedgerEntry, Mark
from memory.store import state
from memory.store.derived import facts
from memory.store.marks import is_misdated
from memory.store.talk import files, messages, passages, people, selections
from memory.store.workspace.agenda import Job

AGE_EVERY = timedelta(days=1)


@contextmanager
def after_ledger(channel: Channel) -> Iterator[None]:
    """A transaction in which every entry of the ledger has been carried out.

    An eraser writes the ledger before it takes the channel's write lock, so whatever
    a writer stores in here is either refused by the marks or seen by that eraser.
    Any change puts the channel's background work on the agenda.
    """
    with channel.db.transaction():
        _apply_new_entries(channel)
        changes = channel.db.changes
        yield
        if channel.db.changes > changes:
            channel.agenda.add(channel.number, [Job.EMBED, Job.NOTES])
            channel.agenda.add(channel.number, [Job.AGE], channel.clock() + AGE_EVERY)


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
            if number <= seen and not is_misdated(entry, channel.clock()):
                _apply(channel, entry)
                taught.apply(channel, entry)
        if state.counters(channel.db).erasures > before.erasures:
            people.delete_unreferenced(channel.db)
            channel.agenda.add(channel.number, [Job.EMBED, Job.NOTES])
        state.set_counters(channel.db, ledger=seen)


def _read_marks(channel: Channel) -> None:
    for number, entry in channel.ledger.entries(channel.number, channel.marks.seen).items():
        channel.marks.add(number, entry)


def _apply(channel: Channel, entry: LedgerEntry) -> None:
    """Erase what one entry names. Safe to repeat: an entry that finds nothing left changes nothing."""
    db, target, time = channel.db, entry.target, entry.time
    match entry.mark:
        case Mark.MESSAGE:
            cascade.erase_messages(channel, selections.with_ids(db, [target]))
        case Mark.VERSION:
            cascade.erase_messages(channel, selections.older_version(db, target, time))
        case Mark.THREAD:
            cascade.erase_messages(channel, selections.in_thread(db, target))
            cascade.erase_titles(channel, selections.titled_among(db, selections.with_ids(db, [target])))
        case Mark.AUTHOR | Mark.OPT_OUT | Mark.OPT_IN:
            cascade.erase_messages(
                channel, selections.by_author(db, target, channel.marks.erased_until(target))
            )
        case Mark.ALL:
            cascade.erase_messages(channel, selections.up_to(db, time))
            cascade.erase_facts(channel, facts.numbers_up_to(db, time))
        case Mark.EXPIRY:
            cascade.erase_messages(channel, selections.expiring(db, time))
        case Mark.DETAIL:
            replaced.apply(channel, entry)
        case Mark.WORDS:
            forgotten_words.apply(channel)
        case Mark.OWN:
            cascade.erase_messages(channel, selections.posing_as_another(db, target))
        case Mark.FILE:
            _erase_file(channel, target)
        case Mark.PIN if pinned := facts.pinned(db, target):
            cascade.erase_facts(channel, [pinned.number])
        case Mark.DISMISSAL:
            _dismiss(channel, target.rsplit(":", 2)[0])


def _erase_file(channel: Channel, file: str) -> None:
    if seqs := files.delete(channel.db, file):
        cascade.erase_what_saw(channel, seqs)
        cascade.erase_messages(channel, selections.empty_among(channel.db, seqs))
        messages.reindex(channel.db, seqs)


def _dismiss(channel: Channel, message: str) -> None:
    """Erase a message's dismissed facts, and the notes that would go on saying the same."""
    if not (source := messages.get(channel.db, message)):
        return
    [seq] = selections.with_ids(channel.db, [message])
    dismissals = Dismissals(channel, [message])
    numbers = [
        fact.number
        for fact in facts.from_messages(channel.db, [seq])
        if (quote := facts.quote_in(source.text, fact.value)) and channel.marks.dismisses(message, quote)
    ]
    if numbers:
        notes = passages.notes_that_saw(channel.db, seq)
        cascade.erase_facts(
            channel, numbers, [one.id for one in notes if dismissals.forbid(one.text, one.message)]
        )
