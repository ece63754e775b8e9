"""Moving history in and out: exports through the gate, and channels out as JSON Lines."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain, groupby, islice

from adapters.exports.fields import Fault, located
from adapters.exports.rows import Broken, Entry, Row, Setting, Skipped
from memory.api import ChannelMemory, ChannelRecord, Memory, is_misdated
from memory.api.transfer import KINDS, ChannelSetting, NamedSetting, PersonalSetting, Transfer
from memory.errors import Damaged, LoreError, StorageError
from memory.records import ChannelInfo, LedgerEntry, Message, Pin

BATCH = 500
# Between batches, so that a running Lore's writes get their turn.
PAUSE = 0.02
# Texts of equal length are embedded together, so more at once is faster, and harder to interrupt.
EMBED_BATCH = 4096
PRIVATE = "in DMs and private channels (--include-private takes them)"
MISDATED = "erasures that are dated in the future, which were not recorded"
SETTINGS = "settings"
OLD_SETTINGS = "settings that are known, were changed since, or are dated in the future"
PROBLEMS_PER_FILE = 20  # a file in the wrong format has one on every line


@dataclass
class Report:
    outcomes: Counter[str] = field(default_factory=Counter)
    channels: dict[int, ChannelRecord] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # the first ones of each file
    broken: Counter[str] = field(default_factory=Counter)  # how many problems each file has

    def remark(self, sentence: str) -> None:
        if sentence not in self.remarks:
            self.remarks.append(sentence)

    def add_problem(self, file: str, problem: str) -> None:
        self.broken[file] += 1
        if self.broken[file] <= PROBLEMS_PER_FILE:
            self.problems.append(problem)


class Importer:
    def __init__(self, memory: Memory, *, include_private: bool) -> None:
        self.report = Report()
        self._memory = memory
        self._transfer = Transfer(memory)
        self._include_private = include_private
        self._items: dict[tuple[ChannelInfo, bool], list[Entry | ChannelSetting]] = defaultdict(list)
        self._erasures: list[LedgerEntry] = []
        self._ahead: Future[int] | None = None

    def take(self, rows: Iterable[Row]) -> None:
        """Store rows in batches. Whatever came before an interruption is kept."""
        committed = 0
        with ThreadPoolExecutor(1) as spare_core:
            try:
                for count, row in enumerate(rows, 1):
                    self._sort(row)
                    # Never among erasures: an opt-out without its opt-in would erase too much.
                    if count - committed >= BATCH and not isinstance(row, LedgerEntry | Broken):
                        committed = count
                        self._commit()
                        self._embed_ahead(spare_core)
                        time.sleep(PAUSE)
            finally:
                self._commit()
                self._purge()

    def _embed_ahead(self, spare_core: ThreadPoolExecutor) -> None:
        """Embed on the core that reading leaves free.

        What fails here fails again in `embed_all`, which reports it.
        """
        if self.report.channels and (self._ahead is None or self._ahead.done()):
            channel = self._memory.channel(next(reversed(self.report.channels.values())))
            self._ahead = spare_core.submit(channel.upkeep.embed, BATCH)

    def _purge(self) -> None:
        for record in self._memory.channels.all():
            if record.number in self.report.channels:
                self._memory.channel(record).forgetting.purge()
            elif self.report.outcomes["erasures"]:
                with suppress(Damaged):  # a restore replays the ledger
                    self._memory.channel(record).forgetting.purge()

    def _sort(self, row: Row) -> None:
        if isinstance(row, Skipped):
            self.report.outcomes[row.reason] += 1
        elif isinstance(row, Broken):
            self.report.add_problem(row.file, row.problem)
        elif isinstance(row, LedgerEntry) and is_misdated(row, self._memory.clock()):
            self.report.outcomes[MISDATED] += 1
        elif isinstance(row, LedgerEntry):
            self._erasures.append(row)
        elif isinstance(row, Entry):
            self._queue(row.channel, row.by_name, row)
        else:
            self._sort_setting(row)

    def _sort_setting(self, row: Setting) -> None:
        try:
            setting = _checked(row)
        except LoreError as error:
            self.report.add_problem(row.file, str(error))
            return
        if isinstance(row.owner, ChannelInfo) and isinstance(setting, ChannelSetting):
            self._queue(row.owner, row.by_name, setting)
        elif isinstance(row.owner, str) and isinstance(setting, PersonalSetting):
            self._count_setting(self._transfer.adopt_personal(row.owner, setting))

    def _queue(self, channel: ChannelInfo, by_name: bool, item: Entry | ChannelSetting) -> None:
        if channel.kind == "public" or self._include_private:
            self._items[channel, by_name].append(item)
        else:
            self.report.outcomes[PRIVATE] += 1

    def _count_setting(self, adopted: bool) -> None:
        self.report.outcomes[SETTINGS if adopted else OLD_SETTINGS] += 1

    def _commit(self) -> None:
        items, self._items = self._items, defaultdict(list)
        erasures, self._erasures = self._erasures, []
        if erasures:
            self._memory.erase(erasures)
            self.report.outcomes["erasures"] += len(erasures)
        for (info, by_name), batch in items.items():
            record = self._record(info, by_name)
            try:
                self._store(record, batch)
                self.report.channels[record.number] = record
            except Damaged as error:
                if record.info.id not in self.report.broken:
                    self.report.add_problem(record.info.id, str(error))

    def _store(self, record: ChannelRecord, batch: list[Entry | ChannelSetting]) -> None:
        """In the file's order: a channel is closed before it has messages, and a Done mark needs its own."""
        for _, run in groupby(batch, type):
            entries = []
            for one in run:
                if isinstance(one, Entry):
                    entries.append(one)
                else:
                    self._count_setting(self._transfer.adopt(record, one))
            if entries:
                hidden = {entry.item.id for entry in entries if entry.hidden}
                self.report.outcomes.update(self._transfer.admit(record, [e.item for e in entries], hidden))

    def _record(self, info: ChannelInfo, by_name: bool) -> ChannelRecord:
        """The channel with this id, or else with another spelling of this name, or else a new one."""
        channels = self._memory.channels
        alike = channels.spelled_like(info) if by_name else []
        record = channels.get(info.id) or (self._join(alike[0], info) if alike else channels.register(info))
        if record in alike and record.info.id != info.id:
            self.report.remark(f'Joined the spelling "{info.name}" to the channel "{record.info.name}".')
        return record

    def _join(self, record: ChannelRecord, spelling: ChannelInfo) -> ChannelRecord:
        """Give a channel the spelling's id too, and the erasures that were recorded under it."""
        earlier = (entry for entry in self._memory.ledger().values() if entry.channel == spelling.id)
        self._memory.erase([replace(entry, channel=record.info.id) for entry in earlier])
        self._memory.channels.add_id(record, spelling.id)
        return record


def _checked(row: Setting) -> NamedSetting:
    expected = PersonalSetting if isinstance(row.owner, str) else ChannelSetting
    owner = row.owner if isinstance(row.owner, str) else row.owner.name
    with located(f"{row.file}, setting {row.name[:40]!r} of {owner[:80]}"):
        if not (kind := KINDS.get(row.name)) or not issubclass(kind, expected):
            raise Fault("is unknown to this version of Lore; upgrade Lore, or remove the line")
        return kind.model_validate(row.value)


def embed_all(channels: Iterable[ChannelMemory], advance: Callable[[int], object]) -> None:
    for channel in channels:
        while done := channel.upkeep.embed(EMBED_BATCH):
            advance(done)


def export(
    memory: Memory, records: list[ChannelRecord], author: str | None, *, personal: bool = False
) -> Iterator[Entry | Setting | LedgerEntry]:
    """The channels' rows, and if `personal`, the settings that belong to people and to no channel.

    Erasures come first, so that an import knows them before it meets any message.
    """
    yield from (entry for entry in _erasures(memory, records) if author in (None, entry.target))
    settings = Transfer(memory).personal_settings() if personal else []
    yield from (_row(person, one) for person, one in settings if author in (None, person))
    problems = []
    for record in records:
        try:
            yield from _channel_rows(memory, record, author)
        except StorageError as error:
            problems.append(str(error))
    if problems:
        raise StorageError(
            f"The export lacks all or part of {len(problems)} channel(s). {' '.join(problems)}"
        )


def _channel_rows(memory: Memory, record: ChannelRecord, author: str | None) -> Iterator[Entry | Setting]:
    """With an `author`, only what is theirs, and what keeps that from being read more widely."""
    channel, transfer = memory.channel(record), Transfer(memory)
    by_name = len(memory.channels.spelled_like(record.info)) < 2  # or an import would join them
    items: Iterator[Message | Pin] = (
        item
        for items in (channel.messages(), channel.pins())
        for item in items
        if not author or _is_by(item, author)
    )
    first = list(islice(items, 1))
    for setting in transfer.channel_settings(record):
        if not author or (first and setting.restricts):
            yield _row(record.info, setting, by_name)
    hidden = transfer.hidden(record)
    yield from (Entry(record.info, item, by_name, item.id in hidden) for item in chain(first, items))
    for about in transfer.message_settings(record):
        if not author or ((message := channel.message(about.message)) and _is_by(message, author)):
            yield _row(record.info, about, by_name)


def _is_by(item: Message | Pin, author: str) -> bool:
    """A pin of someone else's message holds that person's words."""
    sources = item.sources if isinstance(item, Pin) else ()
    return item.author.id == author and all(source.author == author for source in sources)


def _row(owner: ChannelInfo | str, setting: NamedSetting, by_name: bool = True) -> Setting:
    return Setting(owner, setting.name, setting.model_dump(mode="json"), by_name)


def _erasures(memory: Memory, records: list[ChannelRecord]) -> Iterable[LedgerEntry]:
    """The channels' ledger entries.

    Those under a former id come under the present one too, which alone the messages carry.
    """
    # A whole export takes the whole ledger: a delete can come before its channel is known.
    entries = memory.ledger() if records == memory.channels.all() else {}
    moved = []
    for record in records:
        entries |= (own := memory.ledger(record))
        former = (entry for entry in own.values() if entry.channel not in (None, record.info.id))
        moved += [replace(entry, channel=record.info.id) for entry in former]
    return dict.fromkeys([*(entries[number] for number in sorted(entries)), *moved])
