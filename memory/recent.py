"""Recent talk: this thread, or else the channel's last turns. A turn is one person's run of messages."""

from dataclasses import dataclass
from datetime import timedelta
from itertools import chain, groupby

from memory import importance, passages
from memory.channel import Channel
from memory.passages import Passage
from memory.question import Question
from memory.strategies import Strategy

# After this much quiet a question is unlikely to go on from the last talk, and recall needs the room more.
STALE_AFTER = timedelta(hours=3)
STALE_TURNS = 2
THREAD_TURNS = 60
PICTURE_TURNS = 3
MESSAGES_PER_TURN = 5  # how deep to read for a given number of turns
MAX_MESSAGES = 3000
# Of what the question stands on: its own files, its thread's root and the message that it replies to.
ANCHOR_PASSAGES = 4


@dataclass(frozen=True)
class Recent:
    ranked: list[Passage]  # the last to be cut comes first
    turns: list[list[Passage]]  # newest first
    anchors: list[Passage]  # the message that the question replies to, and its thread's root
    ongoing: bool

    def messages_with_pictures(self, question: Question) -> list[str]:
        last = (passage.message for passage in chain(*self.turns[:PICTURE_TURNS]))
        return list(dict.fromkeys(filter(None, [question.message, question.reply_to, *last])))


def gather(channel: Channel, question: Question, strategy: Strategy) -> Recent:
    db = channel.db
    limit = THREAD_TURNS if question.thread and strategy.full else strategy.turns
    latest = passages.latest(db, question.thread, limit * MESSAGES_PER_TURN if limit else MAX_MESSAGES)
    root = passages.of_message(db, question.thread)[:ANCHOR_PASSAGES] if question.thread else []
    talk = [passage for passage in (*latest, *root) if passage.message != question.message]
    ongoing = bool(talk) and (question.thread is not None or channel.clock() - talk[0].time < STALE_AFTER)
    if strategy.full and not ongoing:
        limit = STALE_TURNS
    turns = [list(turn) for _, turn in groupby(talk, key=lambda passage: passage.author.id)][:limit]
    ranked = list(chain(*turns))
    if strategy.weighs:
        earlier = [] if limit else importance.decisions(db)
        ranked = [*ranked[:1], *importance.by_importance(list(dict.fromkeys([*ranked, *earlier])))]
    files = [p for p in passages.of_message(db, question.message or "") if p.file_name][:ANCHOR_PASSAGES]
    answered = passages.of_message(db, question.reply_to or "")[:ANCHOR_PASSAGES]
    ranked = [passage for passage in ranked if passage.message != question.message]
    return Recent(
        list(dict.fromkeys([*files, *answered, *root, *ranked])), turns, [*answered[:1], *root[:1]], ongoing
    )
