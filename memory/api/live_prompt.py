"""One question's prompt, composed again when text is erased or the server finds it too long."""

from dataclasses import replace

from memory.channel_set import ChannelSet
from memory.prompting import composer, instructed
from memory.prompting.prompt import Budget, Prompt, by_channel
from memory.prompting.tools import ToolRunner
from memory.search.question import Question
from memory.store.provenance import Seen

SHRINK = 0.6  # few attempts, against cutting more than was needed


class LivePrompt:
    def __init__(self, channels: ChannelSet, question: Question, budget: Budget) -> None:
        self._channels = channels.narrowed_by(question.text)
        self.question = question
        self.budget = budget
        self._sent: list[Prompt] = []
        self.prompt = instructed.compose(self._channels, question, budget)

    @property
    def seen(self) -> dict[int, Seen]:
        """All that the answer may draw on, by channel, also from a conversation that was started again."""
        return by_channel(part for prompt in (*self._sent, self.prompt) for part in prompt.seen.items())

    def refresh(self) -> bool:
        """Compose again if the prompt holds text that is now erased, and say whether it did."""
        if stale := not self._channels.is_intact(self.prompt.seen):
            self._compose()
        return stale

    def shrink(self) -> bool:
        """Compose again in less room. False if the instructions leave nothing to cut."""
        smaller = replace(self.budget, tokens=int(self.prompt.tokens * SHRINK))
        if fits := composer.fits(smaller):
            self.budget = smaller
            self._compose()
        return fits

    def tools(self) -> ToolRunner:
        """The model's tools, for one conversation that starts from the prompt as it now stands."""
        self._sent.append(self.prompt)
        return ToolRunner(self._channels, self.question, self.prompt.renderer, self.budget.factors)

    def _compose(self) -> None:
        self.prompt = instructed.compose(self._channels, self.question, self.budget)
