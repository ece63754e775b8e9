"""Five hundred turns with the whole service, at the default budget."""

import asyncio
import io

from adapters.terminal import Terminal
from bot.service import Service
from memory.store.workspace.registry import EnrolmentState
from tests.support.channels import chatter, person
from tests.support.claude_scripts import fact, finding

TURNS = 500
BUDGET = 8000
ALLERGY, ORDER = "I am allergic to peanuts", "My order number is A20240517"


class Keys:
    """Types a line a minute."""

    def __init__(self, lines, clock):
        self._lines = iter(lines)
        self._clock = clock

    def isatty(self):
        return False

    def __next__(self):
        self._clock.advance(minutes=1)
        return next(self._lines, "")


async def test_turn_500_costs_what_turn_100_did_and_knows_what_turn_1_said(served, claude, clock):
    claude.factor = 2  # a dear language, so that the budget is full well before turn 100
    claude.answer = lambda request: f"Noted as item {len(claude.requests)} [1]."
    claude.notes["EpisodeNotes"] = finding(
        fact(ALLERGY, "peanuts", "Mei is allergic to peanuts", subject="allergy", standing=True),
        fact(ORDER, "A20240517", "Mei's order number is A20240517", subject="order"),
    )
    lines = [ALLERGY, ORDER, *(", and ".join(chatter(2, turn)) for turn in range(TURNS - 2))]
    record = served.workspace.channels.update(served.record, enrolment=EnrolmentState.STARTED)
    terminal = Terminal(record.info, person("Mei"), [], clock, Keys(lines, clock), io.StringIO())
    async with Service(served.service.app, [terminal]) as service:
        await service.run(asyncio.Event())

    sizes = served.workspace.spending.question_sizes(TURNS + 1)
    costs = served.workspace.db.column("SELECT usd FROM calls WHERE purpose = 'answer' ORDER BY number")
    assert len(sizes) == TURNS
    assert max(map(claude.billed, claude.requests)) <= BUDGET
    assert costs[499] <= 1.1 * costs[99]
    last = claude.questions[-1].content
    assert "Mei is allergic to peanuts" in last and "order number is A20240517" in last
