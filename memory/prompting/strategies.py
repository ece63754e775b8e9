"""The six strategies: presets that say which layers the composer fills, and how."""

from dataclasses import dataclass
from typing import Literal

from memory.records import StrategyName


@dataclass(frozen=True)
class Strategy:
    turns: int | None  # of recent talk; None for as many as fit
    recent_share: float = 1.0  # of the room that the instructions leave
    weighs: bool = False  # trims recent talk by importance, not by age alone
    summary: bool = False
    recall: Literal["nearest", "hybrid"] | None = None

    @property
    def full(self) -> bool:
        """Whether it has all layers. Facts and the model's tools come only then."""
        return self.recall == "hybrid"


STRATEGIES: dict[StrategyName, Strategy] = {
    "turns": Strategy(turns=20),
    "tokens": Strategy(turns=None),
    "summary": Strategy(turns=5, summary=True),
    "importance": Strategy(turns=None, weighs=True),
    "vector": Strategy(turns=5, recent_share=0.25, recall="nearest"),
    "full": Strategy(turns=12, recent_share=0.25, weighs=True, summary=True, recall="hybrid"),
}
