"""What matters in talk when no question says so: for trimming recent talk, and for catching up."""

import math
import re

from memory.records import Role
from memory.store.database import Database
from memory.store.talk import passages
from memory.store.talk.passages import Passage

ENGLISH_DECISIONS = "must|decide|decided|decision|agreed|deadline|never|always|important"
CHINESE_DECISIONS = "必须|结论|决定|确定|截止|不能|重要"
# After this many newer passages, being recent is worth half as much.
HALF_LIFE = 12
# Against recency, which is 1 for the newest passage.
DECISION, SUBSTANCE, BOT = 0.6, 0.2, -0.3
SUBSTANTIAL_BYTES = 200

_DECIDES = re.compile(rf"\b(?:{ENGLISH_DECISIONS})\b|{CHINESE_DECISIONS}", re.I)


def by_importance(newest_first: list[Passage]) -> list[Passage]:
    scores = {
        passage: 0.5 ** (age / HALF_LIFE) + _weight(passage) for age, passage in enumerate(newest_first)
    }
    return sorted(scores, key=scores.__getitem__, reverse=True)


def decisions(db: Database, since: float = -math.inf, limit: int = passages.DEPTH) -> list[Passage]:
    """The newest messages with a decision word."""
    words = f"{ENGLISH_DECISIONS}|{CHINESE_DECISIONS}".split("|")
    return passages.newest_talk_holding(db, words, since, limit)


def decides(passage: Passage) -> bool:
    return bool(_DECIDES.search(passage.text))


def _weight(passage: Passage) -> float:
    substance = SUBSTANCE * min(1.0, len(passage.text.encode()) / SUBSTANTIAL_BYTES)
    return DECISION * decides(passage) + substance + BOT * (passage.author.role is Role.BOT)
