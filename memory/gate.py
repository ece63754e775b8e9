"""The one way into a channel, for live events, syncs, imports, thread reads and Lore's replies."""

import re
from collections.abc import Container, Iterable
from dataclasses import replace
from enum import StrEnum

from memory import edits, erasure, facts, messages, people
from memory.channel import Channel
from memory.ledger import Marks
from memory.masking import mask
from memory.records import Erasure, File, Mark, Message, Pin, Role

_COMMAND = re.compile(r"\s*(?:@\S+[\s:,，：]+|(?i:@lore))?/([\w-]+)(?:\s+(.*))?", re.DOTALL)
_ASKS = re.compile(r"@lore\b", re.IGNORECASE | re.ASCII)
# JSON can carry both. SQLite refuses half a surrogate pair, and its text functions stop at a NUL.
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
MAX_FACT_NUMBER = 999_999_999  # as many digits as /forget takes


class Outcome(StrEnum):
    """Each reads well after a count."""

    ADDED = "added"
    UPDATED = "updated"
    KNOWN = "already known"
    CONFLICTING = "with the id of a stored message, other text and no later edit time"
    ERASED = "erased before, or from an excluded time"
    OPTED_OUT = "by people who opted out or were erased"
    COMMAND = "commands"
    OWN = "posts by Lore"
    EMPTY = "empty"


def command_in(text: str, names: Iterable[str]) -> tuple[str, str] | None:
    """The name and the rest of "/forget words" or "@Lore /forget words"."""
    found = _COMMAND.fullmatch(text)
    return (found[1].casefold(), (found[2] or "").strip()) if found and found[1].casefold() in names else None


def admit(channel: Channel, items: Iterable[Message | Pin], *, asking: Container[str] = ()) -> list[Outcome]:
    """Commit what may be kept. `asking` has the ids of the messages that are addressed to Lore."""
    with erasure.settled(channel):
        outcomes = [
            _admit_pin(channel, item) if isinstance(item, Pin) else _admit(channel, item, item.id in asking)
            for item in items
        ]
    if Outcome.UPDATED in outcomes:
        erasure.settle(channel)  # tells the ledger of the edits
    return outcomes


def admit_reply(channel: Channel, reply: Message, question: str, erasures: int) -> None:
    """Keep an answer, unless its question was not kept or text was erased while it was written."""
    with erasure.settled(channel):
        if channel.erasures == erasures and messages.exists(channel.db, question):
            reply = _cleaned(reply, channel.marks)
            if not _excluded(reply, channel.marks):
                messages.write(channel.db, reply, asks=False)


def _admit(channel: Channel, message: Message, asks: bool) -> Outcome:
    if message.author.role is Role.LORE:
        return Outcome.OWN
    message = _cleaned(message, channel.marks)
    stored = messages.get(channel.db, message.id)
    refusal = _excluded(message, channel.marks)
    if stored and message.version <= stored.version:
        return refusal or _seen_again(channel, stored, message)
    worthless = _worthless(message, channel.commands)
    if refusal := refusal or worthless:
        if stored or (worthless and message.edited):  # an edit can overtake its message
            erasure.carry_out(channel, [Erasure(Mark.VERSION, channel.id, message.id, message.version)])
        return refusal
    asks = asks or bool(_ASKS.search(message.text))
    if stored:
        return Outcome.UPDATED if edits.revise(channel, stored, message, asks=asks) else Outcome.KNOWN
    messages.write(channel.db, message, asks=asks)
    return Outcome.ADDED


def _admit_pin(channel: Channel, pin: Pin) -> Outcome:
    if channel.marks.has(Mark.PIN, pin.id) or pin.time <= channel.marks.time(Mark.ALL):
        return Outcome.ERASED
    if facts.pinned(channel.db, pin.id):
        return Outcome.KNOWN
    number = pin.number if pin.number and pin.number <= MAX_FACT_NUMBER else None
    facts.write_pin(channel.db, replace(pin, text=safe(pin.text), number=number))
    return Outcome.ADDED


def _excluded(message: Message, marks: Marks) -> Outcome | None:
    if any(message.time <= marks.erased_until(author) for author in (message.author.id, *message.forwards)):
        return Outcome.OPTED_OUT
    erased = (
        marks.has(Mark.MESSAGE, message.id)
        or marks.has(Mark.THREAD, message.thread)
        or message.version < marks.time(Mark.VERSION, message.id)
        or message.time <= marks.time(Mark.ALL)
        or message.time < marks.time(Mark.EXPIRY)
        or marks.stopped_at(message.time)
    )
    return Outcome.ERASED if erased else None


def _worthless(message: Message, commands: frozenset[str]) -> Outcome | None:
    if command_in(message.text, commands):
        return Outcome.COMMAND
    return None if message.text.strip() or message.files else Outcome.EMPTY


def _cleaned(message: Message, marks: Marks) -> Message:
    files = (file for file in message.files if not marks.has(Mark.FILE, file.id))
    safe_files = tuple(File(file.id, safe(file.name), safe(file.text)) for file in files)
    author = replace(message.author, name=_storable(message.author.name))
    return replace(message, author=author, text=safe(message.text), files=safe_files)


def safe(text: str) -> str:
    """Fit to be stored or sent."""
    return mask(_storable(text))


def _storable(text: str) -> str:
    return _UNSTORABLE.sub("\ufffd", text)


def _seen_again(channel: Channel, stored: Message, message: Message) -> Outcome:
    """An export's links and names may be vaguer or older than those that a sync brings."""
    if message.url and len(message.url) > len(stored.url or ""):
        channel.db.run("UPDATE messages SET url = ? WHERE id = ?", message.url, message.id)
    if message.author.id == stored.author.id and message.author.name != stored.author.name:
        people.meet(channel.db, message.author, message.time)
    clashes = message.version == stored.version and message.text != stored.text
    return Outcome.CONFLICTING if clashes else Outcome.KNOWN
