"""Composing with the instructions of the channel where a question is asked, after the operator's."""

from dataclasses import replace

from memory.channel_set import ChannelSet
from memory.erasure.applying import apply_ledger
from memory.prompting import composer
from memory.prompting.prompt import Budget, Prompt, by_channel
from memory.search.question import Question
from memory.store.derived import instructions
from memory.store.provenance import Seen

# Of the budget. Instructions that would leave less for memory, as after the budget is lowered, are left out.
MIN_SHARE_LEFT = 0.25


def compose(channels: ChannelSet, question: Question, budget: Budget) -> Prompt:
    if here := channels.here:
        apply_ledger(here)
    if not (here and (given := instructions.get(here.db))):
        return composer.compose(channels, question, budget)
    both = replace(budget, operator_instructions=f"{budget.operator_instructions}\n{given.text}".strip())
    if not composer.fits(replace(both, tokens=int(budget.tokens * (1 - MIN_SHARE_LEFT)))):
        return composer.compose(channels, question, budget)
    prompt, seen = composer.compose(channels, question, both), Seen(derivations=frozenset([given.derivation]))
    return replace(prompt, unnumbered=by_channel([*prompt.unnumbered.items(), (here.number, seen)]))
