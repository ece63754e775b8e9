"""Counting each answer for the report, and the 👍 and 👎 under it."""

import hmac
import secrets
from asyncio import to_thread

from adapters.platform import Button
from bot.answering.answerer import Answer
from bot.answering.buttons import lasting
from bot.model.endings import Ending
from memory.api import ChannelMemory, Question
from memory.errors import StorageError
from memory.language import terms

_THUMBS = {"👍": True, "👎": False}
_GREETINGS = frozenset({"hi", "hello", "hey", "thanks", "你好", "您好", "谢谢"})


async def count_answer(
    channel: ChannelMemory, answer: Answer, *, private: bool, correctable: bool
) -> tuple[Button, ...]:
    """Count an answer, and give the buttons that rate it.

    A private question never becomes a channel's gap. Nor does a catch-up, which no pin answers.
    """
    question, unseen = answer.live.question, private and channel.record.info.kind != "dm"
    message, cited = None if unseen else question.message, answer.sources if correctable else None
    unanswered = _seeks_knowledge(question) and _found_nothing(answer)
    try:
        number = await to_thread(
            channel.feedback.count_answer,
            channel.clock(),
            message,
            cited,
            unanswered=unanswered,
            closed=bool(question.since),
            searches=question.searches,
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


def _seeks_knowledge(question: Question) -> bool:
    """Unlike a statement, or a task such as "translate this", for which a reading has no searches."""
    return bool(question.searches) or (terms.is_question(question.text) and _names_a_subject(question.text))


def _names_a_subject(text: str) -> bool:
    return bool(set(terms.query_terms(text)) - terms.STOP_WORDS - _GREETINGS)


def _found_nothing(answer: Answer) -> bool:
    """The model cited nothing, or there was nothing to quote. Half an answer shows neither."""
    return not answer.sources and (answer.ending is Ending.COMPLETE or not answer.ending.answered)
