"""One channel's memory as `bot/` sees it."""

from memory.admin import counts
from memory.api.commitments import Commitments
from memory.api.help_channels import HelpChannel
from memory.api.live_prompt import LivePrompt
from memory.api.postings import CitingAnswers
from memory.api.scope import Scope
from memory.api.upkeep import ChannelUpkeep
from memory.channel_set import ChannelSet
from memory.channel_view import ChannelView, on_channel, on_file
from memory.forgetting import Forgetting
from memory.ingest import absence, details, gate
from memory.prompting.prompt import Budget
from memory.records import Author, Mark, Message
from memory.search import hybrid
from memory.search.question import Question
from memory.store.derived import answers, episodes, facts, summary
from memory.store.talk import conversations, documents, files, messages, passages, people, ranges, sync
from memory.store.talk.passages import Passage
from memory.store.talk.sync import SyncState
from memory.store.workspace.registry import ChannelRecord
from memory.teaching import Teaching
from memory.workspace import Workspace


class Feedback(ChannelView):
    """Whether the channel's answers help."""

    count_answer = on_file(answers.add)
    rate = on_file(answers.rate)
    tally = on_file(answers.tally)
    gaps = on_file(answers.gaps)
    close = on_file(answers.close)


class ChannelMemory(ChannelView):
    def __init__(self, workspace: Workspace, record: ChannelRecord) -> None:
        super().__init__(workspace, record)
        self.id = record.info.id
        self.auto = HelpChannel(workspace, record)
        self.commitments = Commitments(workspace, record)
        self.feedback = Feedback(workspace, record)
        self.forgetting = Forgetting(workspace, record)
        self.citing_answers = CitingAnswers(workspace, record)
        self.teaching = Teaching(workspace, record)
        self.upkeep = ChannelUpkeep(workspace, record)
        self.scope = Scope(workspace, record)  # of this channel alone

    # Writing
    admit = on_channel(gate.admit)
    admit_file = on_channel(gate.admit_file)
    count_reaction = on_channel(details.count_reaction)
    name_thread = on_channel(details.name_thread)
    set_document_path = on_file(documents.set_path)

    # Reading
    message = on_file(messages.get)
    messages_with_replies = on_file(messages.with_replies)
    ids_beginning = on_file(messages.ids_beginning)
    latest_by = on_file(messages.latest_by)
    people_called = on_file(people.called)
    document_paths = on_file(documents.paths_of_messages_beginning)
    document_stamps = on_file(documents.stamps)
    documents_without_text = on_file(documents.paths_without_text)
    fact = on_file(facts.get)
    pins = on_file(facts.pins)
    notes_outlook = on_file(episodes.outlook)
    messages = on_file(messages.every)
    facts = on_file(facts.current)
    counts = on_channel(counts.count)

    # Keeping in step with the platform
    unread_files = on_file(files.unread)
    sharing = on_file(files.sharing)
    last_reply = on_file(sync.last_reply)
    reconcile = on_channel(absence.reconcile)
    threads = on_channel(absence.threads)
    drop_threads = on_channel(absence.drop_threads)

    def admit_reply(self, reply: Message, live: LivePrompt) -> None:
        """Keep an answer, unless its question was not kept, or it saw another channel or erased text."""
        if live.seen.keys() != {self.record.number}:
            return
        if not live.question.message or self.message(live.question.message):
            gate.admit_reply(self._channel, reply, live.seen[self.record.number])

    def prompt(self, question: Question, budget: Budget) -> LivePrompt:
        return self.scope.prompt(question, budget)

    def search(self, text: str, limit: int) -> list[Passage]:
        """The best passage of each of the best messages."""
        return hybrid.messages_for(ChannelSet.of(self._channel), text, limit).passages

    def rename(self, author: Author) -> None:
        people.rename(self._channel.db, author, self.clock())

    def conversation(self, message: str, earlier: int, later: int) -> list[Passage]:
        """A message's opening and the passages on either side of it, in order. Takes its id or its link."""
        db = self._channel.db
        linked = ranges.at_address(db, message) if "://" in message else None
        if not (own := passages.of_message(db, linked or message)):
            return []
        return [
            *conversations.before(db, own[0], earlier)[::-1],
            own[0],
            *conversations.after(db, own[0], later),
        ]

    def summary(self) -> str | None:
        return summary.get(self._channel.db).text

    def was_deleted(self, message: str) -> bool:
        return self._channel.marks.has(Mark.MESSAGE, message)

    def stopped(self) -> bool:
        """Whether the ledger holds a stop, which an import can bring."""
        return self._channel.marks.stopped_at(self.clock())

    def sync_state(self) -> SyncState:
        return sync.get(self._channel.db, self._workspace.db, self.record.number)

    def save_sync_state(self, state: SyncState) -> None:
        sync.save(self._channel.db, self._workspace.db, self.record.number, state)
