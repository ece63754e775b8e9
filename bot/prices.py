"""What each model costs, and the little else that Lore must know about it."""

import logging
import re
import tomllib
from collections.abc import Mapping
from importlib.resources import files

from pydantic import BaseModel, ConfigDict, NonNegativeFloat

from memory.api import Usage

log = logging.getLogger(__name__)

CACHE_READ, CACHE_WRITE = 0.1, 1.25  # times the input price
LONG_PROMPT, US_ONLY = 5, 1.1  # times every price


class Price(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    input: NonNegativeFloat
    output: NonNegativeFloat
    cache_read: NonNegativeFloat | None = None
    dearer_above: int | None = None  # prompt tokens
    window: int | None = None
    effort: bool = False  # whether it takes that parameter; one that does not refuses the request

    def of(self, usage: Usage) -> float:
        cache_read = self.input * CACHE_READ if self.cache_read is None else self.cache_read
        prompt = (usage.input + usage.cache_write * CACHE_WRITE) * self.input + usage.cache_read * cache_read
        dearer = LONG_PROMPT if self.dearer_above and usage.prompt > self.dearer_above else 1
        return (prompt + usage.output * self.output) * dearer / 1e6

    def times(self, factor: float) -> "Price":
        prices = self.model_dump(include={"input", "output", "cache_read"}, exclude_none=True)
        return self.model_copy(update={name: usd * factor for name, usd in prices.items()})


# Above any listed model, so that a guess reaches the cap early and not late.
UNKNOWN = Price(input=15, output=75)


def price_of(model: str, overrides: Mapping[str, Price]) -> Price:
    """A model's price from the table and the overrides. A dated id costs what its name does."""
    table = tomllib.loads((files("bot") / "prices.toml").read_text("utf-8"))
    listed = table.get(re.sub(r"-\d{8}$", "", model), {})
    given = overrides[model].model_dump(exclude_unset=True) if model in overrides else {}
    if not listed and not given:
        log.warning("The price of %s is unknown, so it is counted high. Give it in LORE_PRICES.", model)
        return UNKNOWN
    if "input" in given:
        listed.pop("cache_read", None)  # it went with the table's input price
    return Price(**listed | given)
