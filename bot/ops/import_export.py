"""Moving history in and out: exports through the gate, and channels out as JSON Lines."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace

from adapters.exports.rows import Broken, Entry, Row, Skipped
from memory.api import ChannelMemory, ChannelRecord, Memory, is_misdated
from memory.errors import Damaged, StorageError
from memory.records import ChannelInfo, LedgerEntry, Message, Pin

BATCH = 500
# Between batches, so that a running Lore's writes get their turn.
PAUSE = 0.02
# Texts of equal length are embedded together, so more at once is faster, and harder to interrupt.
EMBED_BATCH = 4096
PRIVATE = "in DMs and private channels (--include-private takes them)"
MISDATED = "erasures that are dated in the future, which were not recorded"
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
        self._include_private = include_private
        self._items: dict[tuple[ChannelInfo, bool], list[Message | Pin]] = defaultdict(list)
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
        elif row.channel.kind == "public" or self._include_private:
            self._items[row.channel, row.by_name].append(row.item)
        else:
            self.report.outcomes[PRIVATE] += 1

    def _commit(self) -> None:
        items, self._items = self._items, defaultdict(list)
        erasures, self._erasures = self._erasures, []
        if erasures:
            self._memory.erase(erasures)
            self.report.outcomes["erasures"] += len(erasures)
        for (info, by_name), batch in items.items():
            record = self._record(info, by_name)
            try:
                self.report.outcomes.update(self._memory.channel(record).admit(batch))
                self.report.channels[record.number] = record
            except Damaged as error:
                if record.info.id not in self.report.broken:
                    self.report.add_problem(record.info.id, str(error))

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


def embed_all(channels: Iterable[ChannelMemory], advance: Callable[[int], object]) -> None:
    for channel in channels:
        while done := channel.upkeep.embed(EMBED_BATCH):
            advance(done)


def export(memory: Memory, records: list[ChannelRecord], author: str | None) -> Iterator[Entry | LedgerEntry]:
    """The channels' rows. Erasures come first, so that an import knows them before it meets any message."""
    yield from (entry for entry in _erasures(memory, records) if author in (None, entry.target))
    problems = []
    for record in records:
        try:
            channel = memory.channel(record)
            by_name = len(memory.channels.spelled_like(record.info)) < 2  # or an import would join them
            for items in (channel.messages(), channel.pins()):
                yield from (
                    Entry(record.info, item, by_name) for item in items if author in (None, item.author.id)
                )
        except StorageError as error:
            problems.append(str(error))
    if problems:
        raise StorageError(
            f"The export lacks all or part of {len(problems)} channel(s). {' '.join(problems)}"
        )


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
