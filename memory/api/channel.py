"""One channel's memory as `bot/` sees it."""

from collections.abc import Container, Iterable, Iterator, Sequence
from datetime import datetime

from memory.admin import counts
from memory.admin.counts import ChannelCounts
from memory.api.commitments import Commitments
from memory.api.feedback import Feedback
from memory.api.forgetting import Forgetting
from memory.api.live_prompt import LivePrompt
from memory.api.scope import Scope
from memory.api.teaching import Teaching
from memory.api.upkeep import ChannelUpkeep
from memory.channel import Channel
from memory.ingest import absence, details, gate
from memory.ingest.gate import Outcome
from memory.prompting.prompt import Budget
from memory.records import Author, Document, Mark, Message, Pin, SkipReason
from memory.search import hybrid as search
from memory.search.question import Question
from memory.store.derived import facts, summary
from memory.store.derived.episodes import NotesOutlook, outlook
from memory.store.derived.facts import Fact
from memory.store.talk import conversations, files, messages, passages, people, sync
from memory.store.talk.passages import Passage
from memory.store.talk.sync import SyncState
from memory.store.workspace.registry import ChannelRecord
from memory.workspace import Workspace


class ChannelMemory:
    def __init__(self, workspace: Workspace, record: ChannelRecord) -> None:
        self.record = record
        self.id = record.info.id
        self.clock = workspace.clock
        self.commitments = Commitments(workspace, record)
        self.feedback = Feedback(workspace, record)
        self.forgetting = Forgetting(workspace, record)
        self.teaching = Teaching(workspace, record)
        self.upkeep = ChannelUpkeep(workspace, record)
        self.scope = Scope(workspace, record)  # of this channel alone
        self._workspace = workspace
        # For the gate, which applies the ledger in its own transaction, and for what holds no text.
        self._unchecked = workspace.channel_skipping_erasures(record)

    @property
    def _current(self) -> Channel:
        return self._workspace.channel(self.record)

    # Writing

    def admit(
        self, items: Iterable[Message | Pin], *, asking: Container[str] = (), current: Container[str] = ()
    ) -> list[Outcome]:
        return gate.admit(self._unchecked, items, asking=asking, current=current)

    def admit_file(
        self, message: str, file: str, content: Document | SkipReason, *, again: bool = False
    ) -> None:
        gate.admit_file(self._unchecked, message, file, content, again=again)

    def sharing(self, file: str) -> list[str]:
        return files.sharing(self._unchecked.db, file)

    def admit_reply(self, reply: Message, live: LivePrompt) -> None:
        """Keep an answer, unless its question was not kept, or it saw another channel or erased text."""
        if live.seen.keys() != {self.record.number}:
            return
        if not live.question.message or self.message(live.question.message):
            gate.admit_reply(self._unchecked, reply, live.seen[self.record.number])

    def count_reaction(self, message: str, emoji: str | None, change: int | None) -> None:
        details.count_reaction(self._unchecked, message, emoji, change)

    def name_thread(self, thread: str, title: str) -> None:
        details.name_thread(self._unchecked, thread, title)

    def rename(self, author: Author) -> None:
        people.rename(self._unchecked.db, author, self.clock())

    # Reading

    def prompt(self, question: Question, budget: Budget) -> LivePrompt:
        return self.scope.prompt(question, budget)

    def search(self, text: str, limit: int) -> list[Passage]:
        """The best passage of each of the best messages."""
        return search.messages_for(self._current, text, limit)

    def message(self, message: str) -> Message | None:
        return messages.get(self._current.db, message)

    def conversation(self, message: str, earlier: int, later: int) -> list[Passage]:
        """A message's opening and the passages on either side of it, in order."""
        db = self._current.db
        if not (own := passages.of_message(db, message)):
            return []
        return [
            *conversations.before(db, own[0], earlier)[::-1],
            own[0],
            *conversations.after(db, own[0], later),
        ]

    def messages(self) -> Iterator[Message]:
        """All but Lore's replies."""
        return messages.every(self._current.db)

    def ids_beginning(self, prefix: str) -> list[str]:
        return messages.ids_beginning(self._current.db, prefix)

    def was_deleted(self, message: str) -> bool:
        return self._current.marks.has(Mark.MESSAGE, message)

    def stopped(self) -> bool:
        """Whether the ledger holds a stop, which an import can bring."""
        return self._current.marks.stopped_at(self.clock())

    def latest_by(self, author: str, limit: int) -> list[tuple[datetime, str]]:
        """The time and the opening of the author's newest messages to anyone but Lore."""
        return messages.latest_by(self._current.db, author, limit)

    def people_called(self, name: str) -> list[str]:
        return people.called(self._current.db, name)

    def fact(self, number: int) -> Fact | None:
        return facts.get(self._current.db, number)

    def facts(self, limit: int, offset: int = 0) -> list[Fact]:
        """The current ones, pinned first."""
        return facts.current(self._current.db, limit, offset)

    def pins(self) -> list[Pin]:
        return facts.pins(self._current.db)

    def summary(self) -> str | None:
        return summary.get(self._current.db).text

    def notes_outlook(self) -> NotesOutlook:
        return outlook(self._current.db)

    def counts(self) -> ChannelCounts:
        return counts.count(self._current)

    # Keeping in step with the platform

    def unread_files(self, message: str) -> list[str]:
        return files.unread(self._unchecked.db, message)

    def with_replies(self, ids: list[str]) -> list[str]:
        return messages.with_replies(self._unchecked.db, ids)

    def reconcile(self, listed: Sequence[Message], thread: str | None, until: datetime) -> int:
        """Erase or hide what a complete listing lacks. Returns how many were hidden."""
        return absence.reconcile(self._unchecked, listed, thread, until)

    def threads(self, since: datetime | None, *, forum: bool) -> list[str]:
        """The stored threads that a listing back to `since`, or else of everything, has to name."""
        return absence.threads(self._unchecked, since, forum=forum)

    def drop_threads(self, emptied: list[str], rootless: list[str], until: datetime) -> int:
        """Erase or hide what deleted threads held. Returns how many messages were hidden."""
        return absence.drop_threads(self._unchecked, emptied, rootless, until)

    def last_reply(self, thread: str, before: datetime) -> str | None:
        return sync.last_reply(self._unchecked.db, thread, before)

    def sync_state(self) -> SyncState:
        return sync.get(self._unchecked.db, self._workspace.db, self.record.number)

    def save_sync_state(self, state: SyncState) -> None:
        sync.save(self._unchecked.db, self._workspace.db, self.record.number, state)
