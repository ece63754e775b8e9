"""What `lore status` reports. Its JSON is public: keys may be added, and never changed."""

from dataclasses import asdict, fields
from typing import Any

from bot.sync.library import LibraryReport
from memory.api import ChannelCounts, ChannelRecord, EnrolmentState, Memory, Presence
from memory.errors import StorageError
from memory.records import LIBRARY

CHARTED_QUESTIONS = 1000
QUEUES = (
    "to_embed",
    "episodes_waiting",
    "episodes_failed",
    "images_waiting",
    "images_failed",
    "summaries_failed",
)


def status_of(memory: Memory, cap: float, library: LibraryReport | None = None) -> dict[str, Any]:
    now = memory.clock()
    channels = [_channel(memory, record, library) for record in memory.channels.all()]
    totals = [
        {"channel": total.channel, "purpose": total.purpose, "calls": total.calls, "usd": total.usd}
        | {f"{kind}_tokens": count for kind, count in asdict(total.usage).items()}
        for total in memory.spending.totals(now)
    ]
    return {
        "channels": channels,
        "library": library and asdict(library),
        "queues": {queue: sum(channel[queue] or 0 for channel in channels) for queue in QUEUES},
        "spending": {
            "month": f"{now:%Y-%m}",
            "usd": memory.spending.spent(now),
            "cap_usd": cap,
            "totals": totals,
            "tokens_per_question": memory.spending.question_sizes(CHARTED_QUESTIONS),
        },
    }


def _channel(memory: Memory, record: ChannelRecord, library: LibraryReport | None) -> dict[str, Any]:
    named = {"id": record.info.id, "name": record.info.name, "state": _state(record, library)}
    try:
        return named | asdict(memory.channel(record).counts()) | {"problem": None}
    except StorageError as error:
        return named | dict.fromkeys(field.name for field in fields(ChannelCounts)) | {"problem": str(error)}


def _state(record: ChannelRecord, library: LibraryReport | None) -> str:
    if record.info.id == LIBRARY.id:
        return "library" if library else "unused"
    if record.listening:
        return "listening"
    if record.presence is not Presence.PRESENT:
        return record.presence
    return "waiting" if record.enrolment is EnrolmentState.INVITED else record.enrolment
