"""Counts are tiktoken's times a factor, which follows what the server bills."""

import pytest

from memory.language.tokens import Factors, raw_count
from tests.support.channels import chatter

BUDGET = 2000
ENGLISH, CHINESE = " ".join(chatter(20)), "周五下午把新版本部署到测试环境" * 10


@pytest.fixture
def open_busy(claude, open_served):
    async def open_busy(**settings):
        served = await open_served(LORE_BUDGET=BUDGET, LORE_STRATEGY="tokens", **settings)
        for line in chatter(60):
            served.say("Ola", f"{line}, " * 3)  # short enough that the last one leaves little room
        return served

    return open_busy


async def fullness(served, claude):
    """The next question's bill, as a share of the budget."""
    await served.ask("Who did what?")
    return claude.billed(claude.requests[-1]) / BUDGET


async def test_factor_starts_high_and_falls_to_the_bills(open_busy, claude):
    claude.counts, claude.factor = False, 1.1
    served = await open_busy()
    shares = [await fullness(served, claude) for _ in range(10)]
    assert shares[0] < 0.7 and 0.85 < shares[-1] <= max(shares) <= 1


@pytest.mark.parametrize("factor", [1.1, 2.4])
async def test_first_prompt_is_sized_by_the_servers_own_counts(open_busy, claude, factor):
    claude.factor = factor
    assert 0.85 < await fullness(await open_busy(), claude) <= 1


async def test_one_dear_bill_is_enough_and_outlasts_a_restart(open_busy, open_served, claude):
    claude.counts, claude.factor = False, 2.4
    served = await open_busy()
    assert await fullness(served, claude) > 1
    assert 0.85 < await fullness(served, claude) <= 1
    assert 0.85 < await fullness(await open_served(), claude) <= 1


async def test_each_model_has_its_own_factor(open_busy, open_served, claude):
    await fullness(await open_busy(), claude)
    claude.factor = 2.4
    assert await fullness(await open_served(LORE_MODEL="claude-opus-5-6"), claude) <= 1


async def test_fixed_factor_has_no_margin_and_ignores_bills(open_busy, claude):
    claude.factor = 2
    served = await open_busy(LORE_TOKEN_FACTOR=1)
    await fullness(served, claude)
    assert 1.9 < await fullness(served, claude) <= 2


async def test_overhead_on_a_short_prompt_does_not_starve_the_next(served, claude):
    claude.billed = lambda request: raw_count(request.text) + 350 * ("tools" in request.body)
    first, second = [(await served.ask("Hello?")).prompt.tokens for _ in range(2)]
    assert second == pytest.approx(first, abs=5)


def test_bill_for_one_script_leaves_the_others_factor_alone():
    start = Factors()
    assert start.following(ENGLISH, 2 * raw_count(ENGLISH)) == Factors(start.cjk, pytest.approx(2))
    assert start.following(CHINESE, 2 * raw_count(CHINESE)) == Factors(pytest.approx(2), start.other)


def test_absurd_bills_are_not_believed():
    assert Factors().following(ENGLISH, 1, fall=1).other == 1
    assert Factors().following(ENGLISH, 10**9).other == 4


def test_special_tokens_count_as_plain_text():
    assert raw_count("<|endoftext|>") > 1
