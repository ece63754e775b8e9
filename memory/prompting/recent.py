"""Recent talk: this thread, or else the channel's last turns. A turn is one person's run of messages."""

from dataclasses import dataclass
from datetime import timedelta
from itertools import chain, groupby

from memory.channel import Channel
from memory.prompting import importance
from memory.prompting.strategies import Strategy
from memory.search.question import Question
from memory.store.database import Database
from memory.store.talk import messages, passages
from memory.store.talk.passages import Passage

# After this much quiet a question is unlikely to go on from the last talk, and recall needs the room more.
STALE_AFTER = timedelta(hours=3)
STALE_TURNS = 2
THREAD_TURNS = 60  # a thread is all about one thing, so more of it is offered than of the channel
PICTURE_TURNS = 3
MESSAGES_PER_TURN = 3  # a first guess at how deep to read
MAX_MESSAGES = 3000  # more than any usual budget holds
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


def gather(channel: Channel | None, question: Question, strategy: Strategy) -> Recent:
    if not channel:
        return Recent([], [], [], ongoing=False)
    db = channel.db
    files = _attached(db, question.message or "")
    answered, root = _opening(db, question.reply_to), _opening(db, question.thread)
    wanted = THREAD_TURNS if question.thread and strategy.full else strategy.turns
    turns = _turns(db, question, wanted) + [root] * bool(root)
    ongoing = bool(turns) and (bool(question.thread) or channel.clock() - turns[0][0].time < STALE_AFTER)
    if strategy.full and not ongoing:
        turns = turns[:STALE_TURNS]
    talk = list(chain(*turns))
    if strategy.weighs:
        earlier = [] if wanted else [p for p in importance.decisions(db) if p.message != question.message]
        talk = [*talk[:1], *importance.by_importance(list(dict.fromkeys([*talk, *earlier])))]
    ranked = list(dict.fromkeys([*files, *answered, *root, *talk]))
    return Recent(ranked, turns, [*answered[:1], *root[:1]], ongoing)


def _attached(db: Database, question: str) -> list[Passage]:
    """The opening of the question's files, after the end of its own line if that names one as not read."""
    own, message = passages.of_message(db, question), messages.get(db, question)
    lacking = message and any(file.skipped or file.unread for file in message.files)
    line = [p for p in own if not p.file_name][-1:] if lacking else []
    return line + [p for p in own if p.file_name][:ANCHOR_PASSAGES]


def _opening(db: Database, message: str | None) -> list[Passage]:
    return passages.of_message(db, message)[:ANCHOR_PASSAGES] if message else []


def _turns(db: Database, question: Question, wanted: int | None) -> list[list[Passage]]:
    """The latest turns, newest first, without the question itself."""
    depth = (wanted + 1) * MESSAGES_PER_TURN if wanted else MAX_MESSAGES
    while True:
        latest = passages.latest(db, question.thread, depth)
        talk = (passage for passage in latest if passage.message != question.message)
        turns = [list(turn) for _, turn in groupby(talk, key=lambda passage: passage.author.id)]
        if not wanted or len(turns) > wanted or len(latest) < depth or depth >= MAX_MESSAGES:
            return turns[:wanted]
        depth = min(depth * 4, MAX_MESSAGES)
