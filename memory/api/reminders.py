"""Reminders: their times, and their words as the messages that asked for them now stand."""

from datetime import datetime

from memory.language.schedules import Schedule
from memory.records import Source
from memory.store.derived import facts
from memory.store.talk import messages
from memory.store.workspace.registry import ChannelRecord, Presence
from memory.store.workspace.reminders import Reminder, ReminderTimes
from memory.workspace import Workspace

__all__ = ["Reminder", "Reminders"]


class Reminders:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.times = ReminderTimes(workspace.db)

    def draft(self, record: ChannelRecord, message_id: str, words: str) -> Reminder | None:
        """A reminder for a message's author, with no time yet. None if the message is not kept."""
        if not (message := messages.get(self._workspace.channel(record).db, message_id)):
            return None
        quote = facts.quote_in(message.text, words) or range(len(message.text))
        asked = record.number, message.id, message.author.id, message.version, (quote.start, quote.stop)
        return Reminder(*asked, self._workspace.clock(), None, Schedule(frozenset()))

    def words_of(self, reminder: Reminder, now: datetime) -> tuple[str, Source] | None:
        """None if its message is erased. After an edit, all of that message."""
        [record] = self._workspace.channels.with_numbers([reminder.channel])
        message = messages.get(self._workspace.channel(record).db, reminder.message)
        if not message or record.presence is Presence.DELETED:
            return None
        words = message.text[slice(*reminder.quote)] if message.version == reminder.version else message.text
        return words, Source(
            message.author.name, message.time.astimezone(now.tzinfo), message.id, message.url
        )
