"""Between the channels' files and their corpus in RAM. A file is opened only if it changed or has a hit."""

from collections.abc import Iterable
from datetime import datetime
from itertools import chain

from memory.channel import Channel
from memory.channel_set import ChannelSet
from memory.index.channel_index import Index, Snapshot
from memory.index.corpus import Corpus
from memory.index.embedding_queue import made_by
from memory.index.timeline import Places
from memory.search.matching import Embeddings
from memory.store.talk import passages
from memory.store.talk.passages import Passage


def loaded(channels: ChannelSet, texts: Iterable[str]) -> tuple[Corpus, Embeddings]:
    """The channels as they now stand, and the texts' vectors, which are worked out meanwhile."""
    now, cache = channels.clock(), channels.search_cache
    found = {one.number: index.snapshot for one in channels.searched if (index := _current(one))}
    behind = [one for one in channels.searched if one.number not in found]
    embedded = any(one and one.vectors for one in found.values()) or any(
        _is_embedded(channels, one) for one in behind
    )
    wanted = [text for text in texts if embedded and text.strip()]
    vectors = cache.embedding(channels.embedder, wanted)
    found |= channels.read(_refreshed, behind)
    for channel in channels.searched:
        if index := channel.index:
            index.used = now
    snapshots = {one.number: snapshot for one in channels.searched if (snapshot := found.get(one.number))}
    return cache.corpus(snapshots), lambda text: vectors[text].result() if text in wanted else None


def fetched(channels: ChannelSet, corpus: Corpus, places: Places) -> dict[int, Passage]:
    """The passages by place, in the order given, less those that have been erased."""
    ids = {number: corpus.timeline.id[own].tolist() for number, own in corpus.by_channel(places)}
    read = channels.read(lambda one: passages.fetch(one.db, ids[one.number]), channels.numbered(ids))
    found = {passage.key: passage for passage in chain(*read.values())}
    keys = zip(corpus.channels_of(places), corpus.timeline.id[places].tolist(), strict=True)
    return {place: found[key] for place, key in zip(places.tolist(), keys, strict=True) if key in found}


def covered(channels: ChannelSet) -> list[datetime]:
    """The times of each channel's first message and of its last."""
    known = {one.number: index.covered for one in channels.searched if (index := _current(one))}
    rest = [one for one in channels.searched if one.number not in known]
    return list(chain(*(known | channels.read(lambda one: passages.covered(one.db), rest)).values()))


def _current(channel: Channel) -> Index | None:
    index = channel.index
    return index if index and index.is_current(channel.db) else None


def _is_embedded(channels: ChannelSet, channel: Channel) -> bool:
    return any(channels.read(lambda one: made_by(one.db, one.embedder), [channel]).values())


def _refreshed(channel: Channel) -> Snapshot:
    with channel.db.lock:
        index = channel.index = channel.index or Index(channel.clock())
    with index.lock:
        return index.refresh(channel.db, channel.embedder)
