"""One question's prompt, composed again when text is erased or the server finds it too long."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from memory.channel_set import ChannelSet
from memory.prompting import channel_instructions, composer
from memory.prompting.prompt import Budget, by_channel
from memory.prompting.tools import ToolRunner
from memory.search.question import Question
from memory.store import provenance
from memory.store.provenance import Seen
from memory.store.talk import messages

SHRINK = 0.6  # few attempts, against cutting more than was needed


class LivePrompt:
    def __init__(self, channels: ChannelSet, question: Question, budget: Budget) -> None:
        self._whole, self._channels = channels, channels.narrowed_by(question.text)
        self.question = question
        self.budget = budget
        self.earlier_seen: Sequence[Mapping[int, Seen]] = ()  # what each earlier turn drew on
        here = channels.here
        self._asked = {here.number: provenance.of_messages(here.db, [question.message or ""])} if here else {}
        self.prompt = channel_instructions.compose(self._channels, question, budget)

    @property
    def seen(self) -> dict[int, Seen]:
        """All that the answer may draw on, by channel."""
        return by_channel(part for seen in (*self.earlier_seen, self.prompt.seen) for part in seen.items())

    def is_intact(self) -> bool:
        return self._whole.is_intact(self.seen)

    def refresh(self) -> bool:
        """Compose again if the prompt holds text that is now erased, and say whether it did."""
        if self.is_intact():
            return False
        self.question = replace(self.question, searches=())  # the reading may have taken them from that text
        if not all(map(self._whole.is_intact, self.earlier_seen)):
            self.question, self.earlier_seen = replace(self.question, earlier=()), ()
        if (here := self._whole.here) and not self._whole.is_intact(self._asked):
            edited = messages.get(here.db, self.question.message or "")
            self.question = replace(self.question, text=edited.text if edited else "")
        self._compose()
        return True

    def shrink(self) -> bool:
        """Compose again in less room. False if the instructions leave nothing to cut."""
        smaller = replace(self.budget, tokens=int(self.prompt.tokens * SHRINK))
        if fits := composer.fits(smaller):
            self.budget = smaller
            self._compose()
        return fits

    def tools(self) -> ToolRunner:
        """The model's tools, for one conversation that starts from the prompt as it now stands."""
        return ToolRunner(self._channels, self.question, self.prompt.renderer, self.budget.factors)

    def _compose(self) -> None:
        self.prompt = channel_instructions.compose(self._channels, self.question, self.budget)
