"""Taking the asker's next question in a thread for one to Lore, and leaving people's own talk alone."""

from collections.abc import Callable
from datetime import datetime, timedelta

from adapters.platform import Mention, Posted
from memory.api import Clock
from memory.records import Role

WINDOW = timedelta(minutes=15)


class FollowUps:
    def __init__(self, clock: Clock, is_for_lore: Callable[[str], bool], *, enabled: bool) -> None:
        self._is_for_lore = is_for_lore
        self._clock = clock
        self._enabled = enabled
        self._open: dict[tuple[str, str], tuple[str, datetime]] = {}  # by channel and thread: who, until when

    def answered(self, question: Posted) -> None:
        now, message = self._clock(), question.message
        self._open = {thread: (who, until) for thread, (who, until) in self._open.items() if until > now}
        if self._enabled:
            self._open[question.channel.id, message.thread or message.id] = message.author.id, now + WINDOW

    def mention_in(self, post: Posted) -> Mention | None:
        """How to answer a post, if it is a follow-up. Once people talk, the thread is theirs."""
        message, thread = post.message, (post.channel.id, post.message.thread or "")
        if (
            not post.follow_up
            or thread not in self._open
            or message.edited
            or message.author.role is Role.BOT
        ):
            return None
        asker, until = self._open[thread]
        if message.author.id != asker or post.follow_up.words.people or until < self._clock():
            del self._open[thread]
            return None
        return post.follow_up if self._is_for_lore(post.follow_up.words.text) else None
