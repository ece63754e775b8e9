"""The one way into a channel, for live events, syncs, imports, thread reads and Lore's replies."""

import re
import uuid
from collections.abc import Container, Iterable, Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from enum import StrEnum

from memory.channel import Channel
from memory.erasure import applying, cascade, forgotten_words, replaced, taught
from memory.ingest import details, edits
from memory.language.cleaning import safe, storable
from memory.records import (
    IMPORTED_DOCUMENT,
    Author,
    Document,
    File,
    LedgerEntry,
    Mark,
    Message,
    Pin,
    PinSource,
    Role,
    Section,
    SkipReason,
)
from memory.store import provenance
from memory.store.derived import facts
from memory.store.derived.facts import Fact
from memory.store.marks import Marks
from memory.store.provenance import Seen
from memory.store.talk import files, messages, people, pictures, selections

_COMMAND = re.compile(r"\s*(?:@\S+[\s:,，：]+|(?i:@lore))?/([\w-]+)(?:\s+(.*))?", re.DOTALL)
_ASKS = re.compile(r"@lore\b", re.IGNORECASE | re.ASCII)
MAX_PREVIEW_CHARS = 1000
MAX_PLACE_CHARS = 100  # each passage of a file repeats its place, which an export may make endless
MAX_FACT_NUMBER = 999_999_999  # as many digits as /forget takes


class Outcome(StrEnum):
    """What the gate did with an item. Each value reads well after a count."""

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


def admit(
    channel: Channel,
    items: Iterable[Message | Pin],
    *,
    asking: Container[str] = (),
    current: Container[str] = (),
) -> list[Outcome]:
    """Commit what may be kept.

    `asking` has the ids of the messages that are addressed to Lore, and `current` of those that the
    platform has just given whole.
    """
    with applying.after_ledger(channel):
        outcomes = [
            _admit_pin(channel, item)
            if isinstance(item, Pin)
            else _admit(channel, item, asks=item.id in asking, current=item.id in current)
            for item in items
        ]
    if Outcome.UPDATED in outcomes:
        applying.apply_ledger(channel)  # tells the ledger of the edits
    return outcomes


def admit_reply(channel: Channel, reply: Message, seen: Seen) -> None:
    """Keep something that Lore posted, unless anything that it was written from has been erased."""
    with applying.after_ledger(channel):
        reply = _cleaned(channel, reply)
        if provenance.is_intact(channel.db, seen) and not _excluded(reply, channel.marks):
            messages.write(channel.db, reply, asks=False, derivation=provenance.record(channel.db, seen))


def admit_file(
    channel: Channel, message: str, file: str, content: Document | SkipReason, *, again: bool = False
) -> None:
    """Keep what was read from a file, or why nothing was, unless it was erased or read meanwhile.

    A file that is read `again` may have changed, and then its earlier text is erased for good.
    Otherwise earlier text came from the same bytes, by an older reader, and only a success replaces it.
    """
    db = channel.db
    with applying.after_ledger(channel):
        unread = file in files.unread(db, message)
        if not (unread or (again and content != "unfetched" and message in files.sharing(db, file))):
            return
        [(seq, shared)] = messages.fetch(db, selections.with_ids(db, [message])).items()
        old, pictured = files.get(db, seq, file), files.pictured_parts(db, seq, file)
        new, sections = File(file, old.name), list(content.sections if isinstance(content, Document) else ())
        if isinstance(content, Document):
            sections = sections if again else list(_with_descriptions(sections, old, pictured))
            new = replace(new, unread=content.unread).holding(map(_safe_section, sections))
        elif unread and (old.text or pictured):
            new = old
        else:
            new = replace(new, skipped=content)
        if unread and content != "unfetched":
            files.mark_read(db, seq, file)
        if new != old:
            if forgotten_words.occur_in(replace(shared, files=(new,)), channel.marks):
                applying.carry_out(channel, [LedgerEntry(Mark.MESSAGE, channel.id, message, channel.clock())])
                return
            _replace_file(channel, seq, message, old, new, for_good=again)
        for part, section in enumerate(sections):
            if section.picture and not (new == old and part in pictured):
                pictures.add(db, seq, file, part, section.picture)


def _replace_file(channel: Channel, seq: int, message: str, old: File, new: File, *, for_good: bool) -> None:
    """Unless it is `for_good`, the ledger is not told, so that an older backup or export keeps its text."""
    db = channel.db
    if old.text and old.text != new.text:
        if for_good:
            applying.carry_out(channel, replaced.entries(channel, message, "file text", [old.text]))
        else:
            cascade.erase_what_saw(channel, [seq])
    files.delete_pictures(db, seq, old.id)
    messages.update_file(db, seq, files.get(db, seq, old.id), new)


def _with_descriptions(sections: list[Section], old: File, pictured: dict[int, bool]) -> Iterator[Section]:
    """The sections, with what a model has already read in a picture standing in for it."""
    earlier = dict(enumerate(old.sections))
    for section in sections:
        part = next((part for part, one in earlier.items() if one.place == section.place), -1)
        text = earlier.pop(part, Section()).text
        # Once the pixels are dropped, only the longer text shows that they were described.
        described = section.picture and pictured.get(part, len(text) > len(section.text))
        yield replace(section, text=text, picture=None) if described else section


def admit_description(channel: Channel, claimed: pictures.Claim, description: str) -> None:
    """Put what a model read in a picture at its place in the file, unless that was erased meanwhile."""
    with applying.after_ledger(channel):
        if found := pictures.finish(channel.db, claimed):
            seq, file, part = found
            old = files.get(channel.db, seq, file)
            sections = old.sections
            text = f"{sections[part].text}\n{safe(description)}".strip()
            sections[part] = replace(sections[part], text=text)
            messages.update_file(channel.db, seq, old, old.holding(sections))


def pin(
    channel: Channel, author: Author, text: str, sources: tuple[PinSource, ...] = ()
) -> tuple[Fact | None, Fact | None]:
    """Pin a fact now. Returns it, and the one that it replaces."""
    new = Pin(uuid.uuid4().hex, author, now(channel), text.strip(), sources=sources)
    with channel.db.lock:
        admit(channel, [new])
        fact = facts.pinned(channel.db, new.id)
        return fact, facts.get(channel.db, fact.replaces) if fact and fact.replaces else None


def now(channel: Channel) -> datetime:
    """The time for what is made now. An erasure of everything may bear the clock's, or a faster clock's."""
    return max(channel.clock(), channel.marks.time(Mark.ALL) + timedelta(milliseconds=1))


def _admit(channel: Channel, message: Message, *, asks: bool, current: bool) -> Outcome:
    if _is_lore(channel, message.author):
        return Outcome.OWN
    message = _cleaned(channel, message)
    if message.author.zone and not _excluded(message, channel.marks):
        channel.zones.set(message.author.id, message.author.zone, message.time)
    message = message if current else replaced.without(message, channel.marks)
    if known := messages.get(channel.db, message.id):
        details.erase_removed(channel, known, message, current=current)
    stored = known and messages.get(channel.db, message.id)
    refusal = _excluded(message, channel.marks)
    if not stored and forgotten_words.occur_in(message, channel.marks):
        refusal = refusal or Outcome.ERASED
    if stored and message.version <= stored.version:
        return refusal or _seen_again(channel, stored, message)
    contentless = _command_or_empty(message, channel.commands)
    if refusal := refusal or contentless:
        if stored or (contentless and message.edited):  # an edit can overtake its message
            applying.carry_out(channel, [LedgerEntry(Mark.VERSION, channel.id, message.id, message.version)])
        return refusal
    asks = asks or bool(_ASKS.search(message.text))
    if stored:
        if edits.revise(channel, stored, message, asks=asks):
            return Outcome.UPDATED
        details.refresh(channel, stored, message)
        return Outcome.KNOWN
    messages.write(channel.db, message, asks=asks)
    return Outcome.ADDED


def _is_lore(channel: Channel, author: Author) -> bool:
    """An export may show Lore under any nickname, so its id decides."""
    return author.role is Role.LORE or (
        author.role is Role.BOT
        and (channel.marks.has(Mark.OWN, author.id) or people.is_lore(channel.db, author.id))
    )


def _admit_pin(channel: Channel, pin: Pin) -> Outcome:
    if channel.marks.has(Mark.PIN, pin.id) or pin.time <= channel.marks.time(Mark.ALL):
        return Outcome.ERASED
    if any(taught.source_is_erased(channel, one, pin.time, pin.text) for one in pin.sources):
        return Outcome.ERASED
    if taught.is_private_pin_erased(channel, pin.author, pin.time):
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
        or (message.time < marks.time(Mark.EXPIRY) and not message.id.startswith(IMPORTED_DOCUMENT))
        or marks.stopped_at(message.time)
    )
    return Outcome.ERASED if erased else None


def _command_or_empty(message: Message, commands: frozenset[str]) -> Outcome | None:
    if command_in(message.text, commands):
        return Outcome.COMMAND
    return None if message.text.strip() or message.files else Outcome.EMPTY


def _cleaned(channel: Channel, message: Message) -> Message:
    kept = (file for file in message.files if not channel.marks.has(Mark.FILE, file.id))
    author = replace(message.author, name=storable(message.author.name))
    titled = message.title and (
        details.may_bear_title(channel, message.thread)
        if message.thread
        else not channel.marks.has(Mark.THREAD, message.id)
    )
    return replace(
        message,
        author=author,
        text=safe(message.text),
        files=tuple(map(_safe_file, kept)),
        title=details.title_of(message.title) if message.title and titled else None,
        preview=safe(message.preview)[:MAX_PREVIEW_CHARS],
        reactions=message.reactions and tuple((storable(emoji), count) for emoji, count in message.reactions),
    )


def _safe_file(file: File) -> File:
    return replace(file, name=safe(file.name)).holding(map(_safe_section, file.sections))


def _safe_section(section: Section) -> Section:
    return Section(safe(section.text), safe(section.place)[:MAX_PLACE_CHARS], safe(section.header))


def _seen_again(channel: Channel, stored: Message, message: Message) -> Outcome:
    if message.version == stored.version and message.text != stored.text:
        return Outcome.CONFLICTING
    details.refresh(channel, stored, message)
    return Outcome.KNOWN
