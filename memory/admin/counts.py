"""A channel in numbers, for `status`."""

from dataclasses import dataclass

from memory.channel import Channel
from memory.store.derived import episodes, facts, summary
from memory.store.talk import messages, pictures, selections, vectors


@dataclass(frozen=True)
class ChannelCounts:
    messages: int  # without Lore's own replies
    facts: int
    hidden: int
    to_embed: int
    episodes_waiting: int
    episodes_failed: int
    images_waiting: int
    images_failed: int
    summaries_failed: int


def count(channel: Channel) -> ChannelCounts:
    db, backlog = channel.db, episodes.backlog(channel.db)
    images_waiting = pictures.count_undescribed(db)
    return ChannelCounts(
        messages=messages.count(db),
        facts=facts.count(db),
        hidden=len(selections.hidden(db)),
        to_embed=vectors.count_missing(db, channel.embedder.name),
        episodes_waiting=backlog.episodes,
        episodes_failed=backlog.failed,
        images_waiting=images_waiting,
        images_failed=pictures.count_undescribed(db, failed_too=True) - images_waiting,
        summaries_failed=int(summary.get(db).failed),
    )
