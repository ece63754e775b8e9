"""What a reader of exports yields."""

from dataclasses import dataclass

from memory.records import ChannelInfo, LedgerEntry, Message, Pin


@dataclass(frozen=True)
class Entry:
    channel: ChannelInfo
    item: Message | Pin


@dataclass(frozen=True)
class Skipped:
    reason: str  # reads well after a count: "join notices and the like"


Row = Entry | LedgerEntry | Skipped
