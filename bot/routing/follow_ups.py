"""Taking the asker's next question in a thread for one to Lore, and leaving people's own talk alone."""

from datetime import datetime

from adapters.platform import Posted
from bot.answering.recent_answers import FOLLOW_UP_WINDOW, RecentAnswers
from memory.api import ChannelRecord
from memory.records import Role


def may_follow_up(recent: RecentAnswers, record: ChannelRecord, post: Posted, now: datetime) -> bool:
    """Whether the asker posts soon after an answer in its thread, before people have begun to talk there."""
    message = post.message
    if not (post.follow_up and message.thread) or message.edited or message.author.role is Role.BOT:
        return False
    if not (answer := recent.in_thread(record, message.thread)):
        return False
    if (
        message.author.id != answer.asker
        or post.follow_up.words.people
        or now - answer.time > FOLLOW_UP_WINDOW
    ):
        answer.awaits_follow_up = False
    return answer.awaits_follow_up
