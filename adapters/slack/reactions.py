"""Reactions, under one name for each emoji."""

from collections import Counter

from adapters.slack.blocks import Json

THUMBS = {"+1": "👍", "thumbsup": "👍", "-1": "👎", "thumbsdown": "👎"}


def emoji(name: str) -> str:
    """Without its skin tone, as in "wave::skin-tone-2"."""
    plain = name.partition("::")[0]
    return THUMBS.get(plain, plain)


def counts(message: Json) -> tuple[tuple[str, int], ...] | None:
    if (listed := message.get("reactions")) is None:
        return None
    totals = Counter[str]()
    for reaction in listed:
        totals[emoji(reaction["name"])] += int(reaction.get("count") or len(reaction.get("users") or []))
    return tuple((+totals).items())
