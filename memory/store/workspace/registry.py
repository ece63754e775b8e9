"""The list of channels, with the present and former ids of each."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path

from memory.errors import LoreError, StorageError
from memory.language.terms import as_typed
from memory.records import ChannelInfo, ReachLevel
from memory.store.database import Database

START_AFRESH = "Move the data folder aside, and run `lore restore` with a backup."


class EnrolmentState(StrEnum):
    IMPORTED = "imported"
    INVITED = "invited"
    STARTED = "started"  # by an admin
    STOPPED = "stopped"


class Presence(StrEnum):
    PRESENT = "present"
    REMOVED = "removed"
    ARCHIVED = "archived"
    DELETED = "deleted"


@dataclass(frozen=True)
class ChannelRecord:
    """What the workspace knows about a channel."""

    number: int
    info: ChannelInfo
    enrolment: EnrolmentState
    presence: Presence
    announced: bool
    greeted_reach: ReachLevel = ReachLevel.CHANNEL  # as its latest greeting said

    @property
    def answerable(self) -> bool:
        """Whether its readers can ask about it in chat: Lore listens there, or did until it was archived."""
        archived = self.presence is Presence.ARCHIVED
        return (replace(self, presence=Presence.PRESENT) if archived else self).listening

    @property
    def listening(self) -> bool:
        """Whether Lore keeps what is said.

        An invitation is enough once the channel is told, except where outsiders would be heard too.
        """
        invited = self.enrolment is EnrolmentState.INVITED and self.announced and not self.info.shared
        return self.presence is Presence.PRESENT and (invited or self.enrolment is EnrolmentState.STARTED)


class ChannelRegistry:
    def __init__(self, db: Database) -> None:
        self._db = db

    def all(self) -> list[ChannelRecord]:
        return self._select("1 ORDER BY number")

    def get(self, channel: str) -> ChannelRecord | None:
        """The channel that has or once had this id."""
        return next(
            iter(self._select("number = (SELECT channel FROM channel_ids WHERE id = ?)", channel)), None
        )

    def with_numbers(self, numbers: list[int]) -> list[ChannelRecord]:
        found = {record.number: record for record in self._select("number IN ?", numbers)}
        return [found[number] for number in numbers if number in found]

    def find(self, name: str) -> ChannelRecord:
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

    def matching(self, name: str) -> list[ChannelRecord]:
        if exact := self.get(name):
            return [exact]
        bare = name.removeprefix("#")
        return self._select("name = ?1 OR substr(id, instr(id, ':') + 1) = ?1", bare) or self._select(
            "as_typed(ltrim(name, '#')) = ?", as_typed(bare)
        )

    def spelled_like(self, info: ChannelInfo) -> list[ChannelRecord]:
        """Of the channels that are known by name alone, those of this kind and, spelling aside, this name."""
        if info.id != f"local:{info.name}":
            return []
        clause = "id = 'local:' || name AND as_typed(name) = ? AND kind = ? AND shared = ? ORDER BY number"
        return self._select(clause, as_typed(info.name), info.kind, info.shared)

    def register(self, info: ChannelInfo) -> ChannelRecord:
        """The channel's record, made now if it has none."""
        with self._db.transaction():
            if not self.get(info.id):
                number = self._db.value(
                    "INSERT INTO channels (id, name, kind, shared) VALUES (?, ?, ?, ?) RETURNING number",
                    *(info.id, info.name, info.kind, info.shared),
                )
                if self.file(number).exists():  # the new channel would be given another one's text
                    raise StorageError(f"{self._db.path} is older than {self.file(number)}. {START_AFRESH}")
                self._db.run("INSERT INTO channel_ids VALUES (?, ?)", info.id, number)
            return self.find(info.id)

    def update(
        self,
        record: ChannelRecord,
        *,
        info: ChannelInfo | None = None,
        enrolment: EnrolmentState | None = None,
        presence: Presence | None = None,
        announced: bool | None = None,
        greeted_reach: ReachLevel | None = None,
    ) -> ChannelRecord:
        """Change what is given, and return the record as it then stands. `info` does not change the id."""
        described = (info.name, info.kind, info.shared) if info else (None, None, None)
        self._db.run(
            "UPDATE channels SET name = coalesce(?, name), kind = coalesce(?, kind), "
            "shared = coalesce(?, shared), standing = coalesce(?, standing), "
            "presence = coalesce(?, presence), announced = coalesce(?, announced), "
            "greeted_reach = coalesce(?, greeted_reach) WHERE number = ?",
            *(*described, enrolment, presence, announced, greeted_reach, record.number),
        )
        return self._select("number = ?", record.number)[0]

    def revise(
        self, record: ChannelRecord, change: Callable[[ChannelRecord], ChannelRecord]
    ) -> ChannelRecord:
        """Apply `change` to the record as it now stands, with no other writer in between."""
        with self._db.transaction():
            new = change(self._select("number = ?", record.number)[0])
            return self.update(record, info=new.info, enrolment=new.enrolment, presence=new.presence)

    def set_id(self, record: ChannelRecord, new_id: str) -> ChannelRecord:
        self._db.run("INSERT OR REPLACE INTO channel_ids VALUES (?, ?)", new_id, record.number)
        self._db.run("UPDATE channels SET id = ? WHERE number = ?", new_id, record.number)
        return self.find(new_id)

    def add_id(self, record: ChannelRecord, other_id: str) -> None:
        self._db.run("INSERT OR IGNORE INTO channel_ids VALUES (?, ?)", other_id, record.number)

    def merge(self, backup: "ChannelRegistry", saved: ChannelRecord) -> None:
        """Add a backup's channel unless it is known under any of its ids, and add those ids."""
        ids = backup._db.column("SELECT id FROM channel_ids WHERE channel = ?", saved.number)
        known = next(filter(None, map(self.get, ids)), None) or self.update(
            self.register(saved.info),
            enrolment=saved.enrolment,
            presence=saved.presence,
            announced=saved.announced,
            greeted_reach=saved.greeted_reach,
        )
        self._db.run("INSERT OR IGNORE INTO channel_ids SELECT value, ? FROM json_each(?)", known.number, ids)

    def file(self, number: int) -> Path:
        return self._db.path.parent / "channels" / f"{number}.db"

    def expects_file(self, number: int) -> bool:
        """Whether the channel's file was ever made, so that its absence is damage."""
        return bool(self._db.value("SELECT has_file FROM channels WHERE number = ?", number))

    def expect_file(self, number: int, *, expected: bool = True) -> None:
        if self.expects_file(number) != expected:
            self._db.run("UPDATE channels SET has_file = ? WHERE number = ?", expected, number)

    def _select(self, clause: str, *parameters: object) -> list[ChannelRecord]:
        return [
            ChannelRecord(
                row["number"],
                ChannelInfo(row["id"], row["name"], row["kind"], bool(row["shared"])),
                EnrolmentState(row["standing"]),
                Presence(row["presence"]),
                bool(row["announced"]),
                ReachLevel(row["greeted_reach"]),
            )
            for row in self._db.rows(f"SELECT * FROM channels WHERE {clause}", *parameters)
        ]


class ClosedChannels:
    def __init__(self, db: Database) -> None:
        self._db = db

    def numbers(self) -> set[int]:
        return set(self._db.column("SELECT channel FROM closed_channels"))

    def close(self, channel: int) -> None:
        self._db.run("INSERT OR IGNORE INTO closed_channels VALUES (?)", channel)

    def open(self, channel: int) -> None:
        self._db.run("DELETE FROM closed_channels WHERE channel = ?", channel)

    def merge(self, backup: "ClosedChannels") -> None:
        """Close what a backup has closed, so that no restore widens who can see what."""
        ids = backup._db.column("SELECT id FROM channel_ids JOIN closed_channels USING (channel)")
        self._db.run(
            "INSERT OR IGNORE INTO closed_channels SELECT channel FROM channel_ids WHERE id IN ?", ids
        )
