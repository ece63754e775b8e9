"""Keeps the token factors in step with what the model really bills."""

from asyncio import to_thread
from contextlib import suppress

from bot.model.claude import Claude
from memory.api import Prompt, Spending, tool_definitions
from memory.errors import StorageError
from memory.language.tokens import Factors, picture_tokens

# Added to the learned factors, since the next prompt's text may cost more than the last one's.
MARGIN = 1.06
# The most that the server is taken to add to a request by itself, mainly to explain tools to the model.
UNSEEN_TOKENS = 500
# Repeated until the request's own few tokens of framing no longer matter.
_CJK_SAMPLE = "我们下周五之前要把新版本部署到测试环境然后请张伟确认订单和预算是否还有问题" * 8


class TokenCalibrator:
    def __init__(self, claude: Claude, spending: Spending, fixed: float | None) -> None:
        self._claude = claude
        self._spending = spending
        self._fixed = Factors(fixed, fixed) if fixed else None
        self._learned: Factors | None = None

    @property
    def factors(self) -> Factors:
        return self._fixed or (self._learned or Factors()).times(MARGIN)

    async def prepared(self) -> Factors:
        """The factors, started from earlier bills or else from the server's own counts."""
        if not self._fixed and not self._learned and self._claude.has_key:
            kept = await to_thread(self._spending.factors, self._claude.model)
            self._learned = kept or await self._seeded()
        return self.factors

    async def follow(self, prompt: Prompt, billed: int, budget: int) -> None:
        for_text = billed - sum(picture_tokens(picture) for _, picture in prompt.pictures)
        # A short prompt's bill is mostly overhead, which must not raise the factors.
        doubt = UNSEEN_TOKENS * max(0, 1 - billed / budget)
        if self._learned and for_text > 0:
            self._learned = await to_thread(self._learned.following, prompt.text, for_text, doubt=doubt)
            with suppress(StorageError):
                await to_thread(self._spending.keep_factors, self._claude.model, self._learned)

    async def _seeded(self) -> Factors:
        """Factors from the server's counts of samples.

        One is JSON, which costs more than chat or prose, so that a first prompt of code fits too.
        """
        factors = Factors()
        for sample in (" ".join(tool_definitions().split() * 3), _CJK_SAMPLE):
            if not (counted := await self._claude.count(sample)):
                break
            factors = await to_thread(factors.following, sample, counted, fall=1.0)
        return factors
