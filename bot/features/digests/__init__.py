"""Digests: catch-ups that are sent on a schedule."""

from bot.feature import Command, Feature
from bot.features.digests import command, sending
from memory.api import Job

FEATURE = Feature(
    commands=[Command("digest", command.digest, takes_words=True)], jobs={Job.DIGEST: sending.send_if_due}
)
