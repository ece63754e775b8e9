"""Lore's ids carry their platform. Discord's own are bare numbers."""

import re

from memory.records import account_of

PLATFORM = "discord"


def qualified(number: int) -> str:
    return f"{PLATFORM}:{number}"


def bare(qualified_id: str) -> int:
    return int(account_of(qualified_id).removeprefix(f"{PLATFORM}:"))


def is_discords(qualified_id: str) -> bool:
    """Whether Discord could know the id. An import may have made up others."""
    return bool(re.fullmatch(rf"{PLATFORM}:[0-9]{{1,20}}", qualified_id))
