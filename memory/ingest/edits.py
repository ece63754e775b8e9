"""A newer version of a stored message: its notes are taken again, and what it takes away is erased."""

import re
from dataclasses import replace

from memory.channel import Channel
from memory.erasure import apply as erasure
from memory.language.terms import CJK
from memory.records import Message
from memory.store import facts, marks, messages, selections

# A word, or else one character: Chinese has no spaces, and a sign can turn a number round.
_PIECE = re.compile(rf"[^\W{CJK}]+|\S")


def revise(channel: Channel, old: Message, new: Message, *, asks: bool) -> bool:
    """Store the new version, and say whether it differs in more than its time. Only for the gate."""
    new = _with_what_was_read(old, new)
    if (new.text, set(new.files), new.forwards) == (old.text, set(old.files), old.forwards):
        messages.set_version(channel.db, new.id, new.version)
        return False
    _carry_dismissals(channel, old, new)
    if _takes_away(old, new):
        erasure.supersede(channel, new)
    else:  # one added "not" is enough to make a fact wrong
        erasure.drop_notes(channel, selections.with_ids(channel.db, [new.id]))
    messages.write(channel.db, new, asks=asks)
    return True


def _with_what_was_read(old: Message, new: Message) -> Message:
    """The new version with its files' stored text, since an event only names the files."""
    read = {file.id: file.text for file in old.files}
    files = tuple(replace(file, text=file.text or read.get(file.id, "")) for file in new.files)
    return replace(new, files=files)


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
