"""The data folder: `workspace.db`, which holds no message text, and a file for each channel."""

import threading
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum
from pathlib import Path

from memory import erasure, schema
from memory.channel import Channel, Clock
from memory.database import Damaged, Database
from memory.errors import LoreError, StorageError
from memory.ledger import Ledger
from memory.records import ChannelInfo, Erasure
from memory.vectors import Embedder

# A loaded index holds about 1 KB a message, and takes about 5 s a million to load again.
IDLE = timedelta(minutes=30)
MAX_LOADED_PASSAGES = 1_000_000
# Each takes three file descriptors, of which macOS gives a process 256. Opening one again takes 2 ms.
MAX_OPEN_FILES = 32

_START_AFRESH = "Move the data folder aside, and run `lore restore` with a backup."


class Standing(StrEnum):
    IMPORTED = "imported"
    INVITED = "invited"
    STARTED = "started"  # by an admin
    STOPPED = "stopped"


class Presence(StrEnum):
    PRESENT = "present"
    REMOVED = "removed"
    DELETED = "deleted"


@dataclass(frozen=True)
class Listing:
    """What the workspace knows about a channel."""

    number: int
    info: ChannelInfo
    standing: Standing
    presence: Presence
    announced: bool

    @property
    def listening(self) -> bool:
        """An invitation is enough, except where outsiders would be heard too."""
        invited = self.standing is Standing.INVITED and not self.info.shared
        return self.presence is Presence.PRESENT and (invited or self.standing is Standing.STARTED)


class Workspace:
    def __init__(self, folder: Path, embedder: Embedder, clock: Clock, commands: Iterable[str]) -> None:
        self.folder = folder
        self.embedder = embedder
        self.clock = clock
        self.commands = frozenset(commands)
        self.db = Database(folder / "workspace.db", schema.WORKSPACE)
        self.ledger = Ledger(self.db)
        self._channels: dict[int, Channel] = {}
        self._lock = threading.Lock()
        self._prepare_folder()
        self._check()

    def listings(self) -> list[Listing]:
        return self._select("1 ORDER BY number")

    def listing(self, channel: str) -> Listing | None:
        return next(
            iter(self._select("number = (SELECT channel FROM channel_ids WHERE id = ?)", channel)), None
        )

    def find(self, name: str) -> Listing:
        """The channel that an operator means by a name, or an id with or without its platform."""
        matches = self.matching(name)
        if len(matches) > 1:
            choices = ", ".join(match.info.id for match in matches)
            raise LoreError(f"Several channels are called {name!r}. Name one by its id: {choices}.")
        if not matches:
            raise LoreError(
                f"There is no channel {name!r}. `lore status` lists them, and `lore import` adds some."
            )
        return matches[0]

    def matching(self, name: str) -> list[Listing]:
        if exact := self.listing(name):
            return [exact]
        bare = name.removeprefix("#")
        return self._select("name = ?1 OR substr(id, instr(id, ':') + 1) = ?1", bare) or self._select(
            "casefold(ltrim(name, '#')) = ?", bare.casefold()
        )

    def register(self, info: ChannelInfo) -> Listing:
        """The channel's listing, made now if it has none."""
        with self.db.transaction():
            if not self.listing(info.id):
                number = self.db.value(
                    "INSERT INTO channels (id, name, kind, shared) VALUES (?, ?, ?, ?) RETURNING number",
                    *(info.id, info.name, info.kind, info.shared),
                )
                if self._file(number).exists():  # the new channel would be given another one's text
                    raise StorageError(f"{self.db.path} is older than {self._file(number)}. {_START_AFRESH}")
                self.db.run("INSERT INTO channel_ids VALUES (?, ?)", info.id, number)
            return self.find(info.id)

    def update(self, listing: Listing, **columns: str | bool) -> Listing:
        assignments = ", ".join(f"{column} = ?" for column in columns)
        self.db.run(f"UPDATE channels SET {assignments} WHERE number = ?", *columns.values(), listing.number)
        return self._select("number = ?", listing.number)[0]

    def move(self, listing: Listing, new_id: str) -> Listing:
        """Give a channel a new id. The former one still leads to it, in exports and in the ledger."""
        with self.db.transaction():
            if (early := self.listing(new_id)) and early.number == listing.number:
                return self._identify(listing, new_id)
            if early:  # Events under the new id came first. They stay within reach, under another id.
                aside = self._identify(
                    self.update(early, presence=Presence.REMOVED), f"{new_id}-{early.number}"
                )
                self.ledger.repeat(new_id, under=aside.info.id)
            self.ledger.repeat(new_id, under=new_id)
            return self._identify(listing, new_id)

    def channel(self, listing: Listing) -> Channel:
        """The handle to a channel's memory, with every erasure so far carried out."""
        channel = self.handle(listing)
        erasure.settle(channel)
        return channel

    def handle(self, listing: Listing) -> Channel:
        with self._lock:
            if listing.number not in self._channels:
                db = Database(self._file(listing.number), schema.CHANNEL, self._make_room)
                self._channels[listing.number] = Channel(
                    listing.number, listing.info.id, db, self.ledger, self.embedder, self.clock, self.commands
                )
            return self._channels[listing.number]

    def erase(self, erasures: Sequence[Erasure]) -> None:
        """Write to the ledger first: once that is done, no crash can undo the erasure."""
        self.ledger.record(erasures)
        named = {entry.channel for entry in erasures}
        listings = self.listings() if None in named else filter(None, map(self.listing, filter(None, named)))
        for listing in listings:
            with suppress(StorageError):  # nobody can read it either, until it is settled
                self.obey_ledger(listing)

    def obey_ledger(self, listing: Listing) -> None:
        """A stop can come with an import or a backup. Lore must not seem to listen while its gate is shut."""
        marks = self.channel(listing).marks
        if listing.standing in (Standing.INVITED, Standing.STARTED) and marks.stopped_at(self.clock()):
            self.update(listing, standing=Standing.STOPPED)

    def first_time(self, deed: str) -> bool:
        """True once for each deed, across restarts."""
        return bool(self.db.value("INSERT OR IGNORE INTO done VALUES (?) RETURNING 1", deed))

    def release(self, channel: Channel) -> None:
        """Close a channel that has not been searched lately, or less lately than too many others."""
        with self._lock:
            loaded = [index for other in self._channels.values() if (index := other.index)]
        if index := channel.index:
            fresher = sum(len(other.timeline) for other in loaded if other.used > index.used)
            if fresher < MAX_LOADED_PASSAGES and self.clock() - index.used < IDLE:
                return
        channel.close()

    def close(self) -> None:
        for channel in self._channels.values():
            channel.close()
        self.db.close()

    def _file(self, number: int) -> Path:
        return self.folder / "channels" / f"{number}.db"

    def _identify(self, listing: Listing, new_id: str) -> Listing:
        self.db.run("INSERT OR REPLACE INTO channel_ids VALUES (?, ?)", new_id, listing.number)
        self.handle(listing).id = new_id
        return self.update(listing, id=new_id)

    def _make_room(self) -> None:
        with self._lock:
            used = {one.db: time for one in self._channels.values() if (time := one.db.last_used)}
        for db in sorted(used, key=used.__getitem__)[:-MAX_OPEN_FILES]:
            db.close_unless_busy()

    def _select(self, clause: str, *parameters: object) -> list[Listing]:
        return [
            Listing(
                row["number"],
                ChannelInfo(row["id"], row["name"], row["kind"], bool(row["shared"])),
                Standing(row["standing"]),
                Presence(row["presence"]),
                bool(row["announced"]),
            )
            for row in self.db.rows(f"SELECT * FROM channels WHERE {clause}", *parameters)
        ]

    def _check(self) -> None:
        """Nothing works without this file, so a newer or a damaged one is refused at the start."""
        try:
            self.listings()
        except Damaged:
            raise Damaged(f"{self.db.path} is damaged. {_START_AFRESH}") from None

    def _prepare_folder(self) -> None:
        channels = self.folder / "channels"
        try:
            if any(channels.glob("*.db")) and not (self.db.path.exists() and self.db.path.stat().st_size):
                raise StorageError(f"{self.db.path} is missing or empty. {_START_AFRESH}")
            channels.mkdir(parents=True, exist_ok=True)
            if self.folder.stat().st_mode & 0o077:
                self.folder.chmod(0o700)
        except OSError as error:
            raise StorageError(
                f"Lore cannot use the data folder {self.folder}: {error.strerror}. "
                "Set LORE_DATA_DIR to a folder that Lore's user owns."
            ) from error
