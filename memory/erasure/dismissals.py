"""Keeping a dismissed fact out of the notes, however often they are taken again."""

from collections.abc import Iterable

from memory.channel import Channel
from memory.language.terms import as_typed
from memory.store.talk import messages
from memory.store.talk.passages import Passage

BLANK = "(…)"


class Dismissals:
    """The words that admins have dismissed in some messages."""

    def __init__(self, channel: Channel, ids: Iterable[str]) -> None:
        self._values = {
            message.id: [value for span in spans if (value := message.text[span.start : span.stop])]
            for one in ids
            if (spans := channel.marks.dismissed(one)) and (message := messages.get(channel.db, one))
        }

    def blanked(self, passage: Passage) -> Passage:
        """The passage as a note-taker may see it."""
        for value in self._values.get(passage.message, ()):
            passage = passage._replace(text=passage.text.replace(value, BLANK))
        return passage

    def forbid(self, note: str, cited: str) -> bool:
        """Whether a note cites one of those messages, or has a dismissed value from elsewhere."""
        values = (value for values in self._values.values() for value in values)
        return cited in self._values or any(as_typed(value) in as_typed(note) for value in values)
