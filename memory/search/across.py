"""Searching several channels as one.

Sketches in RAM give a shortlist, and a probe of each file on it says how well that channel matches. The best
channels are then searched in full, the next give their matching lines, and the rest get no room.
"""

import math
from dataclasses import dataclass, field, replace
from functools import cache

from memory.channel import Channel
from memory.channel_set import ChannelSet
from memory.search import hybrid
from memory.search.across_probe import Probe, probe
from memory.search.across_shortlist import shortlist
from memory.search.hybrid import LINE_OVERHEAD, MAX_FACTS, PASSAGES_PER_MESSAGE, Found
from memory.search.matching import MAX_QUERY_CHARS, Embedding, Query
from memory.search.question import Question
from memory.store.derived import facts
from memory.store.derived.facts import Fact
from memory.store.talk import passages, people
from memory.store.talk.passages import Passage

# On a probe's scale. A channel that falls further below the best is unrelated.
GAP = 0.15
# A match as good as this is never pushed out by a better one, which may be the same question asked elsewhere.
SURE = 0.8
# The log-odds that a line loses for each unit by which its channel falls below the best, and at most.
LOG_ODDS, MOST_LOST = 30, 3.0
BEST_LINE = -2.0  # about the log-odds that a full search gives a channel's best line
BESIDE = 1.0  # in log-odds, that a line loses against the match that it stands beside
# The time for full searches, counted in passages. The best channel is searched in full whatever its size.
START_COST, ALLOWANCE = 60_000, 170_000


@dataclass(frozen=True)
class Results:
    passages: list[Passage]  # best first
    facts: list[Fact] = field(default_factory=list)
    weak: frozenset[Passage] = frozenset()  # padding, which may fill a prompt but is no result
    matches: int = 0  # how many passages hold the phrase or else every term, whether listed or not


def begin_embedding(channels: ChannelSet, text: str) -> Embedding:
    """Start embedding a text on another core, once for all the channels."""
    if channels.alone:
        return hybrid.begin_embedding(channels.alone, text)
    if not (text.strip() and channels.searched):
        return lambda: None
    return hybrid.embedding_aside(channels.embedder, text)


def search(
    channels: ChannelSet, query: Query, limit: int, *, per_token: bool = False, begun: Embedding | None = None
) -> Results:
    """The best passages and facts of all the channels."""
    own = begun or begin_embedding(channels, query.wording)
    vector = cache(lambda: hybrid.blended(query, own(), lambda: begin_embedding(channels, query.context)()))
    several = len(channels.searched) > 1
    probes = _probed(channels, query, vector) if several else {}
    if not channels.narrowed:
        probes = _related(probes, listing=not per_token)
    in_full = _searched_in_full(probes)

    def within(channel: Channel) -> Found:
        if several and channel.number not in in_full:
            return _matching_lines(channel, probes[channel.number], per_token=per_token)
        wanted = limit // 2 + 1 if channel.number in in_full[1:] else limit
        asked = query if channel is channels.here else replace(query, without=())
        return hybrid.search(channel, asked, wanted, per_token=per_token, begun=vector)

    chosen = channels.numbered(probes) if several else channels.searched
    return _merged(channels.read(within, chosen), probes, limit)


def nearest(channels: ChannelSet, question: Question, limit: int, begun: Embedding) -> Results:
    """Search by vectors alone."""
    chosen = list(channels.searched)
    if len(chosen) > 1:
        probes = _related(_probed(channels, Query(""), begun), listing=False)
        chosen = channels.numbered(_searched_in_full(probes))
    each = channels.read(lambda one: hybrid.nearest(one, question, limit, begun).passages, chosen)
    return Results(passages.in_turn(*each.values())[:limit])


def messages_for(channels: ChannelSet, text: str, limit: int) -> list[Passage]:
    """The best passage of each of the best messages."""
    query = Query(channels.without_names(text[:MAX_QUERY_CHARS]))
    best: dict[tuple[int, str], Passage] = {}
    for passage in search(channels.narrowed_by(text), query, limit * PASSAGES_PER_MESSAGE).passages:
        best.setdefault((passage.channel, passage.message), passage)
    return list(best.values())[:limit]


def people_called(channels: ChannelSet, name: str) -> list[str]:
    """The ids of those who bear a name, or else of those whom a part of it names."""
    whole = channels.read(lambda one: people.called(one.db, name))
    found = whole if any(whole.values()) else channels.read(lambda one: list(people.named_in(one.db, name)))
    return list(dict.fromkeys(author for authors in found.values() for author in authors))


def _probed(channels: ChannelSet, query: Query, vector: Embedding) -> dict[int, Probe]:
    """The shortlisted channels in which anything matches, best first."""
    wanted, candidates = shortlist(channels, query, vector)
    echoes = (*query.without, *query.context_passages)
    probes = channels.read(
        lambda one: probe(candidates[one.number], wanted, echoes if one is channels.here else ()),
        channels.numbered(candidates),
    )
    matching = [number for number in probes if probes[number].scores]
    return {n: probes[n] for n in sorted(matching, key=lambda n: probes[n].strength, reverse=True)}


def _related(probes: dict[int, Probe], *, listing: bool) -> dict[int, Probe]:
    """Those near enough to the best. A list of hits also has every channel that holds all the words."""
    floor = min(SURE, _best(probes) - GAP)
    return {n: one for n, one in probes.items() if one.strength >= floor or (listing and one.matches)}


def _best(probes: dict[int, Probe]) -> float:
    return max((one.strength for one in probes.values()), default=0)


def _searched_in_full(probes: dict[int, Probe]) -> list[int]:
    chosen: list[int] = []
    left = ALLOWANCE
    for number, one in probes.items():
        if not chosen or START_COST + one.size <= left:
            chosen.append(number)
            left -= START_COST + one.size
    return chosen


def _matching_lines(channel: Channel, found: Probe, *, per_token: bool) -> Found:
    """What a probe found, without the channel's index. The best line brings those on either side."""
    best = max(found.scores.values())
    worth = {
        hit: BEST_LINE + LOG_ODDS * (score - best)
        for hit, score in found.scores.items()
        if score >= best - GAP
    }
    hits = passages.distinct(passages.fetch(channel.db, list(worth)))
    for near in passages.around(channel.db, hits[0], 1) if hits and per_token else ():
        if near not in hits and not near.asks_lore:
            hits.append(near)
            worth[near.id] = worth[hits[0].id] - BESIDE
    if per_token:
        worth |= {hit.id: worth[hit.id] - math.log(len(hit.text.encode()) + LINE_OVERHEAD) for hit in hits}
    bearing = facts.current_for_passages(channel.db, [hit for hit in worth if hit in found.facts])
    return Found(hits, bearing, worth=worth, matches=found.matches)


def _merged(each: dict[int, Found], probes: dict[int, Probe], limit: int) -> Results:
    """A line's odds are its odds within its channel, times those of the channel."""
    worth: dict[Passage, float] = {}
    for number, found in each.items():
        lost = min(MOST_LOST, LOG_ODDS * (_best(probes) - probes[number].strength)) if probes else 0
        worth |= {hit: found.worth[hit.id] - lost for hit in found.passages}
    hits = sorted(worth, key=worth.__getitem__, reverse=True)[:limit]
    bearing = [(place, fact) for found in each.values() for place, fact in enumerate(found.facts)]
    return Results(
        hits,
        [fact for _, fact in sorted(bearing, key=lambda pair: pair[0])][:MAX_FACTS],
        frozenset(hit for hit in hits if hit.id in each[hit.channel].weak),
        sum(found.matches for found in each.values()),
    )
