"""Searching several channels as one."""

from dataclasses import replace

from memory.channel import Channel
from memory.channel_set import ChannelSet
from memory.search import hybrid
from memory.search.hybrid import MAX_FACTS, PASSAGES_PER_MESSAGE, Found
from memory.search.matching import MAX_QUERY_CHARS, Embedding, Query
from memory.search.question import Question
from memory.store import passages, people
from memory.store.passages import Passage


def begin_embedding(channels: ChannelSet, text: str) -> Embedding:
    begun = channels.read(lambda one: hybrid.begin_embedding(one, text), channels.searched[-1:])
    return next(iter(begun.values()), lambda: None)


def search(
    channels: ChannelSet, query: Query, limit: int, *, per_token: bool = False, begun: Embedding | None = None
) -> Found:
    """The best passages and facts of all the channels."""
    own = begun or begin_embedding(channels, query.wording)

    def within(channel: Channel) -> Found:
        asked = query if channel is channels.here else replace(query, without=())
        return hybrid.search(channel, asked, limit, per_token=per_token, begun=own)

    each = channels.read(within)
    if len(each) == 1:
        return next(iter(each.values()))
    hits = [(found.worth[hit.id], hit) for found in each.values() for hit in found.passages]
    hits.sort(key=lambda pair: pair[0], reverse=True)
    facts = [fact for found in each.values() for fact in found.facts]
    return Found([hit for _, hit in hits[:limit]], facts[:MAX_FACTS])


def nearest(channels: ChannelSet, question: Question, limit: int, begun: Embedding) -> Found:
    """Search by vectors alone."""
    each = channels.read(lambda one: hybrid.nearest(one, question, limit, begun).passages)
    return Found(passages.in_turn(*each.values())[:limit])


def messages_for(channels: ChannelSet, text: str, limit: int) -> list[Passage]:
    """The best passage of each of the best messages."""
    query = Query(channels.without_names(text[:MAX_QUERY_CHARS]))
    best: dict[tuple[int, str], Passage] = {}
    for passage in search(channels.narrowed_by(text), query, limit * PASSAGES_PER_MESSAGE).passages:
        if not passage.is_note:
            best.setdefault((passage.channel, passage.message), passage)
    return list(best.values())[:limit]


def people_called(channels: ChannelSet, name: str) -> list[str]:
    """The ids of those who bear a name, or else of those whom a part of it names."""
    whole = channels.read(lambda one: people.called(one.db, name))
    found = whole if any(whole.values()) else channels.read(lambda one: list(people.named_in(one.db, name)))
    return list(dict.fromkeys(author for authors in found.values() for author in authors))
