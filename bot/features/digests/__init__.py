"""Digests: catch-ups that are sent on a schedule."""

from bot.feature import Command, Feature
from bot.features.digests import command, sending
from memory.api import Job, Wanted

FEATURE = Feature(
    commands=[Command("digest", command.digest, takes_words=True)],
    plain_words={Wanted.DIGEST: command.digest},
    jobs={Job.DIGEST: sending.send_if_due},
)
