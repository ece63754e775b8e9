"""Where a catch-up starts: when its asker's last real absence began."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import pairwise

from memory.api import ChannelMemory
from memory.errors import StorageError

ABSENCE = timedelta(hours=4)  # longer than a meeting or a lunch
DEFAULT_ABSENCE = timedelta(days=7)  # for someone who has not written before
MESSAGES = 200  # of the asker's newest in each channel
GREETING_CHARS = 80

_GREETING = re.compile(
    r"\b(?:hi|hello|hey|morning|afternoon|evening|gm|(?:i.?m|i am|just got) back|back (?:from|now|today)"
    r"|thanks|thank you)\b|^\W*(?:back|ok|:[\w+-]+:)?\W*$|回来|大家好|你好|^早|早上好|早安|谢谢",
    re.IGNORECASE,
)


def last_absence_began(channels: Iterable[ChannelMemory], asker: str, now: datetime) -> datetime:
    """The last time that the asker wrote before a long silence. A greeting ends no silence."""
    times = [now]
    for channel in channels:
        with suppress(StorageError):
            said = channel.latest_by(asker, MESSAGES)
            times += [time for time, text in said if time < now and not _is_greeting(text)]
    silences = (
        earlier for later, earlier in pairwise(sorted(times, reverse=True)) if later - earlier >= ABSENCE
    )
    return next(silences, now - DEFAULT_ABSENCE)


def _is_greeting(text: str) -> bool:
    return len(text) <= GREETING_CHARS and bool(_GREETING.search(text))
