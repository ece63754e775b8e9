"""One question's prompt, composed again when text is erased or the server finds it too long."""

from dataclasses import replace

from memory import composer, erasure
from memory.channel import Channel
from memory.prompt import Budget
from memory.question import Question

SHRINK = 0.6  # few attempts, against cutting more than was needed


class Brief:
    """Its methods read the channel, so they are called off the event loop."""

    def __init__(self, channel: Channel, question: Question, budget: Budget) -> None:
        self.channel = channel
        self.question = question
        self.budget = budget
        self.first_erasures = self._erasures = channel.erasures
        self.prompt = composer.compose(channel, question, budget)

    def refresh(self) -> bool:
        """Whether the prompt had to be composed again, since it may have held text that is now erased."""
        erasure.settle(self.channel)
        if stale := self.channel.erasures != self._erasures:
            self._compose()
        return stale

    def shrink(self) -> bool:
        """False if the instructions leave nothing to cut."""
        smaller = replace(self.budget, tokens=int(self.prompt.tokens * SHRINK))
        if fits := composer.fits(smaller):
            self.budget = smaller
            self._compose()
        return fits

    def _compose(self) -> None:
        self._erasures = self.channel.erasures
        self.prompt = composer.compose(self.channel, self.question, self.budget)
