"""One question's prompt, composed again when text is erased or the server finds it too long."""

from dataclasses import replace

from memory.channel import Channel
from memory.erasure import apply as erasure
from memory.prompting import composer
from memory.prompting.prompt import Budget
from memory.prompting.tools import ToolRunner
from memory.search.question import Question

SHRINK = 0.6  # few attempts, against cutting more than was needed


class LivePrompt:
    def __init__(self, channel: Channel, question: Question, budget: Budget) -> None:
        self._channel = channel
        self.question = question
        self.budget = budget
        self.first_erasures = self._erasures = channel.erasures
        self.prompt = composer.compose(channel, question, budget)

    def refresh(self) -> bool:
        """Compose again if the prompt may hold text that is now erased, and say whether it did."""
        erasure.apply_ledger(self._channel)
        if stale := self._channel.erasures != self._erasures:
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
        return ToolRunner(self._channel, self.question, self.prompt.renderer, self.budget.factors)

    def _compose(self) -> None:
        self._erasures = self._channel.erasures
        self.prompt = composer.compose(self._channel, self.question, self.budget)
