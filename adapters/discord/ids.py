"""Lore's ids carry their platform. Discord's own are bare numbers."""

from memory.records import account_of

PLATFORM = "discord"


def qualified(number: int) -> str:
    return f"{PLATFORM}:{number}"


def bare(qualified_id: str) -> int:
    return int(account_of(qualified_id).removeprefix(f"{PLATFORM}:"))
