"""Cutting the talk that has no notes yet into stretches, each of which becomes an episode."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import timedelta
from typing import NamedTuple

from memory.store.database import Database

QUIET = timedelta(minutes=30)
MAX_MESSAGES = 60
# So few replies are not worth a call of their own, and are read with what they follow.
FEW_REPLIES = 5
MAX_JOINED_MESSAGES, MAX_JOINED_SPAN = 90, timedelta(days=1)


class Unnoted(NamedTuple):
    time: float
    seq: int
    id: str
    thread: str | None


Stretch = list[Unnoted]  # in time order


def unnoted(db: Database) -> list[Stretch]:
    threads: dict[str | None, Stretch] = defaultdict(list)
    query = "SELECT time, seq, id, thread FROM messages WHERE NOT noted AND NOT hidden ORDER BY time, seq"
    for message in map(Unnoted._make, db.rows(query)):
        threads[message.thread].append(message)
    stretches = list(_between_pauses(threads.pop(None, [])))
    holding = {message.id: stretch for stretch in stretches for message in stretch}
    for root, replies in threads.items():
        before = holding.get(root or "")
        for stretch in _between_pauses(replies):
            if before and _belong_together(before, stretch):
                before[:] = sorted([*before, *stretch])
            else:
                stretches.append(before := stretch)
    return stretches


def _between_pauses(talk: Stretch) -> Iterator[Stretch]:
    stretch: Stretch = []
    for message in talk:
        if stretch and (
            len(stretch) == MAX_MESSAGES or message.time - stretch[-1].time >= QUIET.total_seconds()
        ):
            yield stretch
            stretch = []
        stretch.append(message)
    if stretch:
        yield stretch


def _belong_together(before: Stretch, replies: Stretch) -> bool:
    return (
        min(len(before), len(replies)) <= FEW_REPLIES
        and len(before) + len(replies) <= MAX_JOINED_MESSAGES
        and replies[-1].time - before[0].time <= MAX_JOINED_SPAN.total_seconds()
    )
