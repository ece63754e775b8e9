"""Lore's ids carry their platform. Discord's own are bare numbers."""

PLATFORM = "discord"


def qualified(number: int) -> str:
    return f"{PLATFORM}:{number}"


def bare(qualified_id: str) -> int:
    return int(qualified_id.removeprefix(f"{PLATFORM}:"))
