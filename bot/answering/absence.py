"""Where a catch-up starts: when its asker's last real absence began."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import pairwise

from memory.api import ChannelMemory, Memory, Question
from memory.api.scope import Scope
from memory.errors import StorageError
from memory.language import terms

ABSENCE = timedelta(hours=4)  # longer than a meeting or a lunch
DEFAULT_ABSENCE = timedelta(days=7)  # for someone who has not written before
MESSAGES = 200  # of the asker's newest in each channel
FEW_WORDS = 3  # as in a greeting, which does not show that its writer has caught up


def as_catch_up(question: Question, scope: Scope, memory: Memory) -> Question:
    """From the time that the question names, or else from when its asker's last absence began."""
    now = memory.zones.local(question.asker)
    channels = [memory.channel(record) for record in scope.records if record.info.kind != "dm"]
    named = question.period_meant(now)
    return replace(
        question, since=named.start if named else last_absence_began(channels, question.asker.id, now)
    )


def last_absence_began(channels: Iterable[ChannelMemory], asker: str, now: datetime) -> datetime:
    """The last time that the asker wrote before a long silence. A few words amid one do not end it."""
    times = [now]
    for channel in channels:
        with suppress(StorageError):
            said = channel.latest_by(asker, MESSAGES)
            times += [time for time, text in said if time < now and not _says_little(text)]
    silences = (
        earlier for later, earlier in pairwise(sorted(times, reverse=True)) if later - earlier >= ABSENCE
    )
    return next(silences, now - DEFAULT_ABSENCE)


def _says_little(text: str) -> bool:
    words = [term for term in terms.query_terms(text) if term not in terms.STOP_WORDS]
    return len(words) <= FEW_WORDS * (2 if terms.CJK_RUN.search(text) else 1)
