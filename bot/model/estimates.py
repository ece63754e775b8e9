"""What work for the note-taking model will likely cost."""

import math

from bot.prices import Price
from memory.api import Usage
from memory.api.upkeep import MissingNotes
from memory.thorough import PassPlan

# The tokens of each kind of call, apart from the chat that it reads.
EPISODE = Usage(input=3500, output=900)
IMAGE = Usage(input=1400, output=300)
SUMMARY = Usage(input=6000, output=600)
THOROUGH_PART = Usage(input=600, output=400)
THOROUGH_LINE = 12  # tokens for its number, its author and its share of the dates
TEXT_BYTES = 2.8  # for each token of the text alone
BYTES_PER_TOKEN = 2.2  # with each line's number and author


def notes_usd(missing: MissingNotes, price: Price) -> float:
    """The cost of the missing notes, rounded up to a cent."""
    text = missing.text_bytes / BYTES_PER_TOKEN * price.of(Usage(input=1))
    calls = (missing.episodes, EPISODE), (missing.images, IMAGE), (missing.summaries, SUMMARY)
    return math.ceil(100 * (text + sum(count * price.of(usage) for count, usage in calls))) / 100


def thorough_usd(plan: PassPlan, price: Price) -> float:
    """The cost of a thorough pass's readers."""
    tokens = sum(part.text_bytes / TEXT_BYTES + len(part.passages) * THOROUGH_LINE for part in plan.parts)
    return tokens * price.of(Usage(input=1)) + len(plan.parts) * price.of(THOROUGH_PART)
