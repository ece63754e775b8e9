"""Counting each answer for the report, and the 👍 and 👎 under it."""

import hmac
import re
import secrets
from asyncio import to_thread

from adapters.platform import Button
from bot.answering.answerer import Answer
from bot.answering.buttons import lasting
from bot.model.endings import Ending
from memory.api import ChannelMemory
from memory.errors import StorageError
from memory.language import terms

_THUMBS = {"👍": True, "👎": False}
_REQUEST = re.compile(
    r"\b(?:(?:tell|remind|show|give) (?:me|us)|find|look up)\b|告诉我|查一?下|找一?下", re.I
)
_SMALL_TALK = re.compile(
    r"\b(?:hi|hello|hey|thanks?|good (?:morning|afternoon|evening)|how(?:['’]s| is) it going|what['’]?s up"
    r"|how are you(?: doing| today)?|(?:are )?you (?:there|awake|alive)|who are you|what can you do|lore)\b"
    r"|[你您]好吗?|早上好|谢谢|在吗|在不在|你是谁|你[能会]做什么",
    re.IGNORECASE,
)


async def count_answer(
    channel: ChannelMemory, answer: Answer, *, private: bool, correctable: bool
) -> tuple[Button, ...]:
    """Count an answer, and give the buttons that rate it.

    A private question never becomes a channel's gap. Nor does a catch-up, which no pin answers.
    """
    question, unseen = answer.live.question, private and channel.record.info.kind != "dm"
    message, cited = None if unseen else question.message, answer.sources if correctable else None
    unanswered = _seeks_knowledge(question.text) and _found_nothing(answer)
    try:
        number = await to_thread(
            channel.feedback.count_answer,
            channel.clock(),
            message,
            cited,
            unanswered=unanswered,
            closed=bool(question.since),
        )
    except StorageError:
        return ()  # the answer matters more
    key = secrets.token_hex(12)
    return tuple(
        lasting(label, "rate", channel.record, f"{number}:{helpful:d}:{key}", rating=helpful)
        for label, helpful in _THUMBS.items()
    )


def ballot(key: str, voter: str) -> str:
    """What tells a second vote from a first. The key is in the buttons alone, so no file shows who voted."""
    return hmac.new(key.encode(), voter.encode(), "sha256").hexdigest()[:16]


def _seeks_knowledge(text: str) -> bool:
    """Unlike a greeting, a statement or a task such as "translate this"."""
    rest = _SMALL_TALK.sub(" ", text)
    return bool((terms.is_question(text) or _REQUEST.search(text)) and _names_a_subject(rest))


def _names_a_subject(text: str) -> bool:
    return any(term not in terms.STOP_WORDS for term in terms.query_terms(text))


def _found_nothing(answer: Answer) -> bool:
    """The model cited nothing, or there was nothing to quote. Half an answer shows neither."""
    return not answer.sources and (answer.ending is Ending.COMPLETE or not answer.ending.answered)
