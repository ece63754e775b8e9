"""Working out what a request to forget would erase, so that it can be shown before it is done."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta

from memory.channel import Channel
from memory.channel_view import ChannelView, on_channel
from memory.erasure import taught
from memory.erasure.purge import purge
from memory.errors import LoreError
from memory.language.literal import comparable, fingerprint
from memory.records import LedgerEntry, Mark, Message
from memory.store import marks
from memory.store.derived import episodes, facts, pin_sources, summary, topics
from memory.store.derived.facts import Fact
from memory.store.talk import messages, selections, sync

SAMPLES = 5
# Longer than any episode. In a busy channel, episodes that overlap could put off expiry without end.
MAX_REPRIEVE = timedelta(days=2)
# An expiry waits for an admin if it is later than this, and takes both this many and this share, or all.
USUAL_DELAY, USUAL_MESSAGES, USUAL_SHARE = timedelta(days=7), 10, 0.1


@dataclass(frozen=True)
class Plan:
    entries: list[LedgerEntry] = field(default_factory=list)
    messages: int = 0
    samples: list[Message] = field(default_factory=list)
    facts: list[Fact] = field(default_factory=list)
    revived: list[Fact] = field(default_factory=list)  # current again once their replacements are gone
    taught: list[str] = field(default_factory=list)  # the texts of offers and instructions
    summary: bool = False  # it holds the words
    unread: bool = False  # it also covers the history that is still to be read


def words(channel: Channel, text: str, *, unread: bool = False) -> Plan:
    """Whatever holds the words literally. With `unread`, also the copies that a backfill has yet to bring."""
    db, now = channel.db, channel.clock()
    if not (wanted := comparable(text)):  # which everything holds
        return Plan()
    plan, found = (
        _plan(channel, selections.holding(db, text), facts.holding(db, text)),
        taught.holding(channel, text),
    )
    entries = plan.entries + [LedgerEntry(Mark.PIN, channel.id, one, now) for one in found]
    summarised = wanted in comparable(summary.get(db).text or "")
    if summarised or unread:
        entries.append(LedgerEntry(Mark.WORDS, channel.id, fingerprint(text), now))
    return replace(plan, entries=entries, taught=list(found.values()), summary=summarised, unread=unread)


def message(channel: Channel, ids: list[str]) -> Plan:
    return _plan(channel, selections.with_ids(channel.db, ids))


def missing(channel: Channel) -> Plan:
    """What a sync hid because too much had vanished at once."""
    return _plan(channel, selections.hidden(channel.db))


def fact(channel: Channel, number: int, *, with_sources: bool) -> Plan:
    found = facts.with_repetitions(channel.db, number)
    sources = [fact.message for fact in found if fact.message and with_sources]
    return _plan(channel, selections.with_ids(channel.db, sources), found)


def author(channel: Channel, person: str) -> Plan:
    whole = LedgerEntry(Mark.AUTHOR, channel.id, person, channel.clock())
    return _plan(channel, selections.by_author(channel.db, person, marks.ALWAYS), whole=whole)


def everything(channel: Channel) -> Plan:
    whole = LedgerEntry(Mark.ALL, channel.id, "", channel.clock())
    return _plan(channel, selections.up_to(channel.db, marks.ALWAYS), facts.all_pinned(channel.db), whole)


def expired(channel: Channel, age: timedelta) -> Plan:
    """What is older than the retention allows. An episode expires whole, with its last message."""
    before = due = channel.clock() - age
    while start := episodes.start_of_straddling(channel.db, before, due - MAX_REPRIEVE):
        before = start
    seqs = selections.expiring(channel.db, before)
    return _plan(channel, seqs, whole=LedgerEntry(Mark.EXPIRY, channel.id, "", before)) if seqs else Plan()


def is_unusual_expiry(channel: Channel, plan: Plan) -> bool:
    """Whether an expiry takes far more than a day's share, as after a jump of the clock."""
    oldest, total = messages.oldest_time(channel.db), messages.count(channel.db)
    overdue = bool(oldest and plan.entries and plan.entries[0].time - oldest > USUAL_DELAY)
    return overdue and plan.messages >= min(total, max(USUAL_MESSAGES, USUAL_SHARE * total)) > 0


def _plan(
    channel: Channel, seqs: list[int], named: Sequence[Fact] = (), whole: LedgerEntry | None = None
) -> Plan:
    """Plan to erase messages and facts. `whole` is one entry that covers them all, and their like to come."""
    db, now = channel.db, channel.clock()
    sourced = {fact.number: fact for fact in facts.from_messages(db, seqs)}
    doomed = {fact.number: fact for fact in named} | sourced
    if not (whole and whole.mark is Mark.EXPIRY):
        doomed |= {fact.number: fact for fact in facts.fetch(db, pin_sources.pins_from_any(db, seqs))}
    # Another clock may have stamped a message later than now.
    singly = [message for message, time in messages.times(db, seqs).items() if not whole or time > whole.time]
    entries = [whole] if whole else []
    entries += [LedgerEntry(Mark.MESSAGE, channel.id, message, now) for message in singly]
    entries += [_entry_for(channel, fact) for fact in named if fact.number not in sourced]
    replaced = (fact for fact in doomed.values() if fact.current)
    heirs = [heir for fact in replaced for heir in topics.current_without(db, fact.number, doomed)]
    samples = messages.newest_among(db, seqs, SAMPLES)
    return Plan(
        entries, messages.count_among(db, seqs), samples, list(doomed.values()), facts.fetch(db, heirs)
    )


def _entry_for(channel: Channel, fact: Fact) -> LedgerEntry:
    if not (source := messages.get(channel.db, fact.message or "")):
        return LedgerEntry(Mark.PIN, channel.id, fact.pin or "", channel.clock())
    quote = facts.quote_in(source.text, fact.value) or range(len(source.text))
    return marks.dismissal(channel.id, source.id, quote, channel.clock())


class Forgetting(ChannelView):
    """Erasing from one channel at somebody's request: first a plan to show, and then the deed."""

    messages = on_channel(message)
    fact = on_channel(fact)
    author = on_channel(author)
    missing = on_channel(missing)
    everything = on_channel(everything)
    expired = on_channel(expired)
    purge = on_channel(purge)

    def words(self, text: str) -> Plan:
        channel, record = self._channel, self.record
        on_a_platform = record.listening and not record.info.id.startswith("local:")
        scanned = sync.get(channel.db, self._workspace.db, record.number).last_full_scan
        return words(channel, text, unread=on_a_platform and not scanned)

    def carry_out(self, plan: Plan) -> None:
        """Erase what the plan names. Returns once the bytes are gone from the disk."""
        self._workspace.erase(plan.entries)
        self.purge()

    def discard_damaged_file(self) -> None:
        """Give up a damaged channel, which then starts empty. Raises `LoreError` for a sound one."""
        if self._workspace.channel_skipping_erasures(self.record).db.is_sound():
            raise LoreError(f"{self.record.info.id} is not damaged; --all erases a sound channel.")
        self._workspace.discard_file(self.record)
