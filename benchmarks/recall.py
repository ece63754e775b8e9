"""How much of each question's evidence reaches the prompt, and the top 10 of a search."""

from statistics import fmean

from benchmarks.sets import Labelled
from bot.home import Home
from memory import composer, search
from memory.passages import Passage
from memory.prompt import Budget
from memory.question import Question
from memory.records import Author
from memory.strategies import STRATEGIES, StrategyName
from memory.tokens import Factors, raw_count

ASKER = Author("bench:asker", "asker")


def budget_of(tokens: int, strategy: StrategyName = "full") -> Budget:
    """In tiktoken's own tokens."""
    return Budget(tokens, STRATEGIES[strategy], Factors(1, 1))


def in_prompt(home: Home, questions: list[Labelled], budget: Budget) -> float:
    """A request over the budget scores nothing."""

    def score(labelled: Labelled) -> float:
        prompt = composer.compose(home.readable(labelled.channel), Question(labelled.question, ASKER), budget)
        sent = {
            line.message for line in prompt.script.cited if isinstance(line, Passage) and not line.is_note
        }
        return _share(labelled, sent) if raw_count(prompt.text) <= budget.tokens else 0.0

    return fmean(map(score, questions))


def in_top_ten(home: Home, questions: list[Labelled]) -> float:
    return fmean(
        _share(
            one, {hit.message for hit in search.messages_for(home.readable(one.channel), one.question, 10)}
        )
        for one in questions
    )


def _share(labelled: Labelled, found: set[str]) -> float:
    return fmean(message in found for message in labelled.evidence)
