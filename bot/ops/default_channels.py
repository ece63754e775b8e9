"""The channels that the command line and MCP serve when none is named."""

from memory.api import ChannelRecord, Memory, Presence
from memory.records import LIBRARY


def public_channels(memory: Memory, *, proven: bool = False, library: bool = False) -> list[ChannelRecord]:
    """The public channels that are not closed or removed, and the `library` while one is set.

    A Discord export does not say what is private, so with `proven` only Discord's own word counts.
    """
    closed = memory.closed.numbers()
    return [
        record
        for record in memory.channels.all()
        if record.info.kind == "public"
        and record.number not in closed
        and (library or record.info.id != LIBRARY.id)
        and record.presence in (Presence.PRESENT, Presence.ARCHIVED)
        and not (proven and record.info.id.startswith("discord:") and not record.announced)
    ]
