"""Moving history in and out: exports through the gate, and channels out as JSON Lines."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace

from adapters.exports.rows import Entry, Row, Skipped
from memory import erasure, facts, gate, messages, vectors
from memory.channel import Channel
from memory.database import Damaged
from memory.errors import StorageError
from memory.records import ChannelInfo, Erasure, Message, Pin
from memory.workspace import Listing, Workspace

BATCH = 500
# Between batches, so that a running Lore's writes get their turn.
PAUSE = 0.02
# Texts of equal length are embedded together, so more at once is faster, and harder to interrupt.
EMBED_BATCH = 4096
PRIVATE = "in DMs and private channels (--include-private takes them)"


@dataclass
class Report:
    outcomes: Counter[str] = field(default_factory=Counter)
    channels: dict[int, Listing] = field(default_factory=dict)


class Importer:
    def __init__(self, workspace: Workspace, *, include_private: bool) -> None:
        self.report = Report()
        self._workspace = workspace
        self._include_private = include_private
        self._items: dict[ChannelInfo, list[Message | Pin]] = defaultdict(list)
        self._erasures: list[Erasure] = []
        self._ahead: Future[int] | None = None

    def take(self, rows: Iterable[Row]) -> None:
        """Whatever came before a broken row is kept."""
        committed = 0
        with ThreadPoolExecutor(1) as spare_core:
            try:
                for count, row in enumerate(rows, 1):
                    self._sort(row)
                    # Never among erasures: an opt-out without its opt-in would erase too much.
                    if count - committed >= BATCH and not isinstance(row, Erasure):
                        committed = count
                        self._commit()
                        self._embed_ahead(spare_core)
                        time.sleep(PAUSE)
            finally:
                self._commit()
                self._purge()

    def _embed_ahead(self, spare_core: ThreadPoolExecutor) -> None:
        """Reading uses one core. What fails here fails again in `embed_all`, which reports it."""
        if self.report.channels and (self._ahead is None or self._ahead.done()):
            channel = self._workspace.handle(next(reversed(self.report.channels.values())))
            self._ahead = spare_core.submit(vectors.embed_pending, channel.db, channel.embedder, BATCH)

    def _purge(self) -> None:
        for listing in self._workspace.listings():
            if listing.number in self.report.channels:
                erasure.purge(self._workspace.handle(listing))
            elif self.report.outcomes["erasures"]:
                with suppress(Damaged):  # a restore replays the ledger
                    erasure.purge(self._workspace.handle(listing))

    def _sort(self, row: Row) -> None:
        if isinstance(row, Skipped):
            self.report.outcomes[row.reason] += 1
        elif isinstance(row, Erasure):
            self._erasures.append(row)
        elif row.channel.kind == "public" or self._include_private:
            self._items[row.channel].append(row.item)
        else:
            self.report.outcomes[PRIVATE] += 1

    def _commit(self) -> None:
        items, self._items = self._items, defaultdict(list)
        erasures, self._erasures = self._erasures, []
        if erasures:
            self._workspace.erase(erasures)
            self.report.outcomes["erasures"] += len(erasures)
        for info, batch in items.items():
            listing = self._workspace.listing(info.id) or self._workspace.register(info)
            self.report.channels[listing.number] = listing
            self.report.outcomes.update(gate.admit(self._workspace.handle(listing), batch))


def embed_all(channels: Iterable[Channel], advance: Callable[[int], object]) -> None:
    for channel in channels:
        while done := vectors.embed_pending(channel.db, channel.embedder, EMBED_BATCH):
            advance(done)


def export(workspace: Workspace, listings: list[Listing], author: str | None) -> Iterator[Entry | Erasure]:
    """Erasures come first, so that an import knows them before it meets any message."""
    yield from (entry for entry in _erasures(workspace, listings) if author in (None, entry.target))
    problems = []
    for listing in listings:
        try:
            db = workspace.channel(listing).db
            for items in (messages.every(db), facts.pins(db)):
                yield from (Entry(listing.info, item) for item in items if author in (None, item.author.id))
        except StorageError as error:
            problems.append(str(error))
    if problems:
        raise StorageError(
            f"The export lacks all or part of {len(problems)} channel(s). {' '.join(problems)}"
        )


def _erasures(workspace: Workspace, listings: list[Listing]) -> Iterable[Erasure]:
    """Those under a channel's former id come under its present one too, which alone its messages carry."""
    # A whole export takes the whole ledger: a delete can come before its channel is known.
    entries = workspace.ledger.entries() if listings == workspace.listings() else {}
    moved = []
    for listing in listings:
        entries |= (own := workspace.ledger.entries(listing.number))
        former = (entry for entry in own.values() if entry.channel not in (None, listing.info.id))
        moved += [replace(entry, channel=listing.info.id) for entry in former]
    return dict.fromkeys([*(entries[number] for number in sorted(entries)), *moved])
