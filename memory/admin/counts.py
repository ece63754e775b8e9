"""A channel in numbers, for `status`."""

from dataclasses import dataclass

from memory.channel import Channel
from memory.store import episodes, facts, files, messages, selections, vectors


@dataclass(frozen=True)
class ChannelCounts:
    messages: int  # without Lore's own replies
    facts: int
    hidden: int
    to_embed: int
    episodes_waiting: int
    episodes_failed: int
    images_waiting: int


def count(channel: Channel) -> ChannelCounts:
    db, backlog = channel.db, episodes.backlog(channel.db)
    return ChannelCounts(
        messages=messages.count(db),
        facts=facts.count(db),
        hidden=len(selections.hidden(db)),
        to_embed=vectors.count_missing(db, channel.embedder.name),
        episodes_waiting=backlog.episodes,
        episodes_failed=backlog.failed,
        images_waiting=files.count_undescribed(db),
    )
