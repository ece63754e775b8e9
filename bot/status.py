"""What `lore status` reports. Its JSON is public: keys may be added, and never changed."""

from dataclasses import asdict, fields
from typing import Any

from memory import spending
from memory.census import Census, census
from memory.errors import StorageError
from memory.workspace import Listing, Presence, Standing, Workspace

CHARTED_QUESTIONS = 1000
QUEUES = ("to_embed", "episodes_waiting", "episodes_failed", "images_waiting")


def status_of(workspace: Workspace, cap: float) -> dict[str, Any]:
    now = workspace.clock()
    channels = [_channel(workspace, listing) for listing in workspace.listings()]
    totals = [
        {"channel": total.channel, "purpose": total.purpose, "calls": total.calls, "usd": total.usd}
        | {f"{kind}_tokens": count for kind, count in asdict(total.usage).items()}
        for total in spending.totals(workspace.db, now)
    ]
    return {
        "channels": channels,
        "queues": {queue: sum(channel[queue] or 0 for channel in channels) for queue in QUEUES},
        "spending": {
            "month": f"{now:%Y-%m}",
            "usd": spending.spent(workspace.db, now),
            "cap_usd": cap,
            "totals": totals,
            "tokens_per_question": spending.question_sizes(workspace.db, CHARTED_QUESTIONS),
        },
    }


def _channel(workspace: Workspace, listing: Listing) -> dict[str, Any]:
    named = {"id": listing.info.id, "name": listing.info.name, "state": _state(listing)}
    try:
        return named | asdict(census(workspace.channel(listing))) | {"problem": None}
    except StorageError as error:
        return named | dict.fromkeys(field.name for field in fields(Census)) | {"problem": str(error)}


def _state(listing: Listing) -> str:
    if listing.listening:
        return "listening"
    if listing.presence is not Presence.PRESENT:
        return listing.presence
    return "waiting" if listing.standing is Standing.INVITED else listing.standing
