"""A newer version of a stored message: what a member takes away is erased at once, and a bot's in a while."""

import re
from dataclasses import replace

from memory.channel import Channel
from memory.erasure import cascade
from memory.language.terms import CJK
from memory.records import Message, Role
from memory.store import marks
from memory.store.derived import commitments, facts
from memory.store.talk import bot_edits, messages
from memory.store.workspace.agenda import Job

# A word, or else one character: Chinese has no spaces, and a sign can turn a number round.
_PIECE = re.compile(rf"[^\W{CJK}]+|\S")


def revise(channel: Channel, old: Message, new: Message, *, asks: bool | None = None) -> bool:
    """Store the new version, and say whether it differs in more than its time. Only for the gate."""
    db, new = channel.db, _with_what_was_read(old, new)
    if (new.text, set(new.files), new.forwards) == (old.text, set(old.files), old.forwards):
        messages.set_version(db, new.id, new.version)
        return False
    _carry_dismissals(channel, old, new)
    facts.move_quotes(db, new.id, old.text, new.text)
    commitments.move_quotes(db, new.id, old.text, new.text)
    seq = messages.write(db, new, asks=asks)
    if old.author.role is new.author.role is Role.BOT:
        bot_edits.add(db, seq, channel.clock())
        channel.agenda.add(channel.number, [Job.PURGE], channel.clock() + bot_edits.STILL)
    elif _takes_away(old, new):
        cascade.erase_earlier_versions(channel, [seq])
    else:  # one added "not" is enough to make a fact wrong
        cascade.retake_notes(channel, seq)
    return True


def _with_what_was_read(old: Message, new: Message) -> Message:
    """The new version with its files as they are stored, since an event only names them."""
    stored = {file.id: file for file in old.files}
    files = (
        replace(known, name=file.name)
        if (known := stored.get(file.id)) and file.text in ("", known.text)
        else file
        for file in new.files
    )
    return replace(new, files=tuple(files))


def _takes_away(old: Message, new: Message) -> bool:
    """Whether any word or file is gone. Order counts: swapping two values changes what was said."""
    pieces = iter(_PIECE.findall(new.text))
    return not (
        all(piece in pieces for piece in _PIECE.findall(old.text)) and set(old.files) <= set(new.files)
    )


def _carry_dismissals(channel: Channel, old: Message, new: Message) -> None:
    """Dismiss the same words in the new version.

    A dismissal names them by their place, which an edit can shift.
    """
    values = {old.text[span.start : span.stop] for span in channel.marks.dismissed(old.id)}
    if quotes := [quote for value in values if (quote := facts.quote_in(new.text, value))]:
        channel.ledger.record(marks.dismissal(channel.id, new.id, quote, channel.clock()) for quote in quotes)
