"""Digests: their schedules, and whether there is anything to tell."""

from collections.abc import Sequence
from datetime import datetime

from memory.channel_set import ChannelSet
from memory.records import Author
from memory.store.database import Database
from memory.store.derived import commitments, facts
from memory.store.talk import passages
from memory.store.workspace.digests import DigestSchedules, Recipient, ScheduledDigest
from memory.store.workspace.registry import ChannelRecord
from memory.workspace import Workspace

__all__ = ["Digests", "Recipient", "ScheduledDigest"]


class Digests:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.schedules = DigestSchedules(workspace.db)

    def with_news(self, records: Sequence[ChannelRecord], since: datetime) -> list[ChannelRecord]:
        """The channels that have new talk or facts. Questions to Lore and its answers are no news."""
        news = self._channels(records).read(lambda one: _has_news(one.db, since))
        return [record for record in records if news.get(record.number)]

    def with_commitments_of(self, person: Author, records: Sequence[ChannelRecord]) -> list[ChannelRecord]:
        """The channels in which the person owes or waits for something."""
        found = self._channels(records).read(lambda one: commitments.concerning(one.db, person))
        return [record for record in records if found.get(record.number)]

    def _channels(self, records: Sequence[ChannelRecord]) -> ChannelSet:
        workspace = self._workspace
        channels = tuple(map(workspace.channel_skipping_erasures, records))
        return ChannelSet(workspace.clock, workspace.embedder, None, channels)


def _has_news(db: Database, since: datetime) -> bool:
    return bool(passages.newest_talk(db, since) or facts.newest(db, since, 1))
