"""How much of each question's evidence reaches the prompt, and the top 10 of a search."""

from statistics import fmean

from benchmarks.sets import Labelled, answerable
from bot.context import AppContext
from memory.language.tokens import Factors, raw_count
from memory.prompting.prompt import Budget
from memory.prompting.strategies import STRATEGIES
from memory.records import Author, StrategyName
from memory.search.question import Question
from memory.store.talk.passages import Passage

ASKER = Author("bench:asker", "asker")


def budget_of(tokens: int, strategy: StrategyName = "full") -> Budget:
    """In tiktoken's own tokens."""
    return Budget(tokens, STRATEGIES[strategy], Factors(1, 1))


def question_of(labelled: Labelled) -> Question:
    return Question(labelled.question, ASKER, searches=labelled.searches)


def in_prompt(app: AppContext, questions: list[Labelled], budget: Budget) -> float:
    """A request over the budget scores nothing."""

    def score(labelled: Labelled) -> float:
        prompt = labelled.scope(app).prompt(question_of(labelled), budget).prompt
        sent = {
            line.message for line in prompt.renderer.cited if isinstance(line, Passage) and not line.is_note
        }
        return _share(labelled, sent) if raw_count(prompt.text) <= budget.tokens else 0.0

    return fmean(map(score, answerable(questions)))


def in_top_ten(app: AppContext, questions: list[Labelled]) -> float:
    return fmean(
        _share(one, {hit.passage.message for hit in one.scope(app).search(one.question, 10)})
        for one in answerable(questions)
    )


def _share(labelled: Labelled, found: set[str]) -> float:
    return fmean(message in found for message in labelled.evidence)
