"""What an export reads and an import writes, besides what `ChannelMemory` offers."""

from collections.abc import Container, Iterable, Iterator, Sequence

from memory.admin.settings import (
    AFTER_MESSAGES,
    BEFORE_MESSAGES,
    KINDS,
    PERSONAL,
    ChannelSetting,
    MessageSetting,
    NamedSetting,
    PersonalSetting,
)
from memory.api.memory import Memory
from memory.erasure import cascade
from memory.erasure.applying import after_ledger
from memory.ingest import gate
from memory.ingest.gate import Outcome
from memory.records import Message, Pin
from memory.store.talk import messages, selections
from memory.store.workspace.registry import ChannelRecord

__all__ = ["KINDS", "ChannelSetting", "NamedSetting", "PersonalSetting", "Transfer"]


class Transfer:
    def __init__(self, memory: Memory) -> None:
        self._workspace = memory._workspace

    def channel_settings(self, record: ChannelRecord) -> Iterator[ChannelSetting]:
        return (one for kind in BEFORE_MESSAGES for one in kind.stored(self._workspace, record))

    def message_settings(self, record: ChannelRecord) -> Iterator[MessageSetting]:
        return (one for kind in AFTER_MESSAGES for one in kind.stored(self._workspace, record))

    def personal_settings(self) -> list[tuple[str, PersonalSetting]]:
        return [pair for kind in PERSONAL for pair in kind.of_people(self._workspace).items()]

    def hidden(self, record: ChannelRecord) -> set[str]:
        """The ids of the messages that the platform no longer lists."""
        db = self._workspace.channel(record).db
        return set(messages.times(db, selections.hidden(db)))

    def adopt(self, record: ChannelRecord, setting: ChannelSetting) -> bool:
        return setting.adopt(self._workspace, record)

    def adopt_personal(self, person: str, setting: PersonalSetting) -> bool:
        return setting.adopt_for(self._workspace, person)

    def admit(
        self, record: ChannelRecord, items: Sequence[Message | Pin], hidden: Container[str]
    ) -> Iterable[Outcome]:
        """Pass items through the gate. Those with the `hidden` ids are never visible, even for a moment."""
        channel = self._workspace.channel_skipping_erasures(record)
        if not hidden:
            return gate.admit(channel, items)
        with after_ledger(channel):
            outcomes = gate.admit(channel, items)
            written = [
                item.id
                for item, outcome in zip(items, outcomes, strict=True)
                if item.id in hidden and outcome in (Outcome.ADDED, Outcome.UPDATED)
            ]
            if seqs := selections.with_ids(channel.db, written):
                cascade.erase_what_saw(channel, seqs)
                messages.hide(channel.db, seqs)
        return outcomes
