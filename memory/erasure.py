"""Carrying out the ledger: text goes, with all that was derived from it, and then its bytes go."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from memory import facts, messages, people
from memory.channel import Channel
from memory.database import LISTED, Database, moment
from memory.records import Erasure, Mark, Message

_EDITED = "edited:"  # begins the state key of an edit that the ledger has yet to hear of


@contextmanager
def settled(channel: Channel) -> Iterator[None]:
    """A transaction in which every entry of the ledger has been carried out.

    An eraser writes the ledger before it takes the channel's write lock, so whatever
    a writer stores in here is either refused by the marks or seen by that eraser.
    """
    with channel.db.transaction():
        _catch_up(channel)
        yield


def settle(channel: Channel) -> None:
    """Finish what a crash, a restore or another process left. Writes only if there is any."""
    with channel.db.lock:
        _report_edits(channel)
        _read_marks(channel)
        if channel.get("ledger") != channel.marks.seen:
            _catch_up(channel)


def carry_out(channel: Channel, erasures: Iterable[Erasure]) -> None:
    """For erasures that come to light within a transaction."""
    channel.ledger.record(erasures)
    _catch_up(channel)


def supersede(channel: Channel, new: Message) -> None:
    """Erase what the stored version gave rise to, in the transaction that overwrites it.

    The ledger hears of it only after the commit. The other way round, a crash in between
    would erase the old version and never store the new one.
    """
    seq = channel.db.value("SELECT seq FROM messages WHERE id = ?", new.id)
    drop_derived(channel, [seq])
    channel.set(**{f"{_EDITED}{new.id}": new.version})


def purge(channel: Channel) -> None:
    """Deleted rows linger in free pages, in the keyword index's old segments and in the log."""
    settle(channel)
    erasures = channel.erasures
    if channel.get("purged") < erasures:
        channel.db.run("INSERT INTO keywords (keywords) VALUES ('optimize')")
        channel.db.compact()
        channel.set(purged=erasures)


def drop_derived(channel: Channel, seqs: list[int]) -> None:
    """Remove the notes and replies that may have seen these messages."""
    drop_notes(channel, seqs)
    seq, time = channel.db.rows(f"SELECT min(seq), min(time) FROM messages WHERE seq {LISTED}", seqs)[0]
    channel.db.run(f"DELETE FROM messages WHERE {people.BY_LORE} AND (seq > ? OR time > ?)", seq, time)
    _note_erasure(channel)


def drop_notes(channel: Channel, seqs: list[int]) -> None:
    """Remove the episodes that saw these messages, with their facts and the summary, to be written again."""
    db = channel.db
    if episodes := db.column(f"SELECT DISTINCT episode FROM inputs WHERE message {LISTED}", seqs):
        own = f"SELECT message FROM inputs WHERE own AND episode {LISTED}"
        db.run(f"UPDATE messages SET noted = 0 WHERE seq IN ({own})", episodes)
        _delete_facts(db, f"episode {LISTED}", episodes)
        db.run(f"DELETE FROM episodes WHERE number {LISTED}", episodes)
        channel.set(summary=None, summary_tries=0)
        _note_erasure(channel)  # a summary that is being written from them could no longer be traced


def _report_edits(channel: Channel) -> None:
    for key, version in channel.db.rows(f"SELECT key, value FROM state WHERE key GLOB '{_EDITED}*'"):
        channel.ledger.record([Erasure(Mark.VERSION, channel.id, key.removeprefix(_EDITED), moment(version))])
        channel.db.run("DELETE FROM state WHERE key = ? AND value = ?", key, version)


def _catch_up(channel: Channel) -> None:
    with channel.db.transaction():
        _read_marks(channel)
        applied, seen, before = channel.get("ledger"), channel.marks.seen, channel.erasures
        if applied == seen:
            return
        # A file that is ahead of the ledger was copied in by hand, and its count means nothing here.
        for number, erasure in channel.ledger.entries(
            channel.number, applied if applied < seen else 0
        ).items():
            if number <= seen:
                _apply(channel, erasure)
        if channel.erasures > before:
            people.forget_the_silent(channel.db)
        channel.set(ledger=seen)


def _read_marks(channel: Channel) -> None:
    for number, erasure in channel.ledger.entries(channel.number, channel.marks.seen).items():
        channel.marks.add(number, erasure)


def _apply(channel: Channel, erasure: Erasure) -> None:
    """Safe to repeat: an entry that finds nothing left changes nothing."""
    target, time = erasure.target, erasure.time
    match erasure.mark:
        case Mark.MESSAGE:
            _erase(channel, "id = ?", target)
        case Mark.VERSION:
            _erase(channel, "id = ? AND coalesce(edited, time) < ?", target, time)
        case Mark.THREAD:
            _erase(channel, "thread = ?", target)
        case Mark.AUTHOR | Mark.OPT_OUT | Mark.OPT_IN:
            forwards = "forwards != '[]' AND ?1 IN (SELECT value FROM json_each(forwards))"
            _erase(
                channel,
                f"(author = ?1 OR {forwards}) AND time <= ?2",
                target,
                channel.marks.erased_until(target),
            )
        case Mark.ALL:
            _erase(channel, "time <= ?", time)
            _erase_facts(channel, "time <= ?", time)
        case Mark.EXPIRY:
            _expire(channel, time.timestamp())
        case Mark.FILE:
            _erase_file(channel, target)
        case Mark.PIN:
            _erase_facts(channel, "pin = ?", target)
        case Mark.DISMISSAL:
            _dismiss(channel, target.rsplit(":", 2)[0])


def _erase(channel: Channel, clause: str, *parameters: object) -> None:
    if seqs := channel.db.column(f"SELECT seq FROM messages WHERE {clause}", *parameters):
        drop_derived(channel, seqs)
        channel.db.run(f"DELETE FROM messages WHERE seq {LISTED}", seqs)


def _expire(channel: Channel, before: float) -> None:
    """Unlike an erasure, this leaves Lore's later replies to expire by their own age."""
    if seqs := channel.db.column("SELECT seq FROM messages WHERE time < ?", before):
        drop_notes(channel, seqs)
        channel.db.run(f"DELETE FROM messages WHERE seq {LISTED}", seqs)
        _note_erasure(channel)


def _erase_file(channel: Channel, file: str) -> None:
    if seqs := channel.db.column("DELETE FROM files WHERE id = ? RETURNING message", file):
        drop_derived(channel, seqs)
        bare = "trim(text) = '' AND NOT EXISTS (SELECT 1 FROM files WHERE message = seq)"
        _erase(channel, f"seq {LISTED} AND {bare}", seqs)
        for seq in channel.db.column(f"SELECT seq FROM messages WHERE NOT hidden AND seq {LISTED}", seqs):
            messages.index(channel.db, seq)


def _dismiss(channel: Channel, message: str) -> None:
    text = channel.db.value("SELECT text FROM messages WHERE id = ?", message)
    for fact in facts.select(channel.db, "m.id = ?", message):
        if (quote := facts.quote_in(text, fact.value)) and channel.marks.dismisses(message, quote):
            _erase_facts(channel, "number = ?", fact.number)
            # The notes on that message would go on saying the same.
            seq = channel.db.value("SELECT seq FROM messages WHERE id = ?", message)
            channel.db.run("DELETE FROM passages WHERE episode IS NOT NULL AND message = ?", seq)
            channel.set(summary=None, summary_tries=0)


def _erase_facts(channel: Channel, clause: str, *parameters: object) -> None:
    """Passages are numbered as they are stored, which holds even where two clocks disagree."""
    db = channel.db
    earliest = "SELECT min(time), min((SELECT min(id) FROM passages WHERE fact = number)) FROM facts"
    time, passage = db.rows(f"{earliest} WHERE {clause}", *parameters)[0]
    if time is not None:
        since = "time > ? OR EXISTS (SELECT 1 FROM passages WHERE message = seq AND passages.id > ?)"
        db.run(f"DELETE FROM messages WHERE {people.BY_LORE} AND ({since})", time, passage)
        _delete_facts(db, clause, *parameters)
        _note_erasure(channel)


def _delete_facts(db: Database, clause: str, *parameters: object) -> None:
    facts.settle(db, db.column(f"DELETE FROM facts WHERE {clause} RETURNING topic", *parameters))


def _note_erasure(channel: Channel) -> None:
    channel.set(erasures=channel.erasures + 1)
