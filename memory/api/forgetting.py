"""Erasing from one channel at somebody's request: first a plan to show, and then the deed."""

from datetime import timedelta

from memory import forgetting
from memory.channel import Channel
from memory.erasure.purge import purge
from memory.errors import LoreError
from memory.forgetting import Plan
from memory.store.talk import sync
from memory.store.workspace.registry import ChannelRecord
from memory.workspace import Workspace


class Forgetting:
    def __init__(self, workspace: Workspace, record: ChannelRecord) -> None:
        self._workspace = workspace
        self._record = record

    @property
    def _current(self) -> Channel:
        return self._workspace.channel(self._record)

    def words(self, text: str) -> Plan:
        channel, record = self._current, self._record
        on_a_platform = record.listening and not record.info.id.startswith("local:")
        scanned = sync.get(channel.db, self._workspace.db, record.number).last_full_scan
        return forgetting.words(channel, text, unread=on_a_platform and not scanned)

    def messages(self, ids: list[str]) -> Plan:
        return forgetting.message(self._current, ids)

    def fact(self, number: int, *, with_sources: bool) -> Plan:
        return forgetting.fact(self._current, number, with_sources=with_sources)

    def author(self, person: str) -> Plan:
        return forgetting.author(self._current, person)

    def missing(self) -> Plan:
        return forgetting.missing(self._current)

    def everything(self) -> Plan:
        return forgetting.everything(self._current)

    def expired(self, retention: timedelta) -> Plan:
        return forgetting.expired(self._current, retention)

    def discard_damaged_file(self) -> None:
        """Give up a damaged channel, which then starts empty. Raises `LoreError` for a sound one."""
        if self._workspace.channel_skipping_erasures(self._record).db.is_sound():
            raise LoreError(f"{self._record.info.id} is not damaged; --all erases a sound channel.")
        self._workspace.discard_file(self._record)

    def carry_out(self, plan: Plan) -> None:
        """Erase what the plan names. Returns once the bytes are gone from the disk."""
        self._workspace.erase(plan.entries)
        self.purge()

    def purge(self) -> None:
        """Remove the bytes of all that was erased so far."""
        purge(self._current)
