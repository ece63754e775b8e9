"""A channel in numbers, for `status`."""

from dataclasses import dataclass

from memory import episodes, facts, files, people, vectors
from memory.channel import Channel


@dataclass(frozen=True)
class Census:
    messages: int  # without Lore's own replies
    facts: int
    hidden: int
    to_embed: int
    episodes_waiting: int
    episodes_failed: int
    images_waiting: int


def census(channel: Channel) -> Census:
    db = channel.db
    replies = db.value(f"SELECT count(*) FROM messages WHERE {people.BY_LORE}")
    backlog = episodes.backlog(db)
    return Census(
        messages=db.value("SELECT count(*) FROM messages") - replies,
        facts=facts.count(db),
        hidden=db.value("SELECT count(*) FROM messages WHERE hidden"),
        to_embed=vectors.pending(db, channel.embedder),
        episodes_waiting=backlog.episodes,
        episodes_failed=backlog.failed,
        images_waiting=files.count_undescribed(db),
    )
