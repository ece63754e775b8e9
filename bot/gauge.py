"""Keeps the token factors in step with what the model really bills."""

from asyncio import to_thread
from contextlib import suppress

from bot.claude import Claude
from memory import prompts, spending
from memory.database import Database
from memory.errors import StorageError
from memory.prompt import Prompt
from memory.tokens import Factors, picture_tokens

# The next prompt's text is not the last one's.
MARGIN = 1.06
# Repeated until the request's own few tokens of framing no longer matter.
_CJK_SAMPLE = "我们下周五之前要把新版本部署到测试环境然后请张伟确认订单和预算是否还有问题" * 8


class Gauge:
    def __init__(self, claude: Claude, db: Database, fixed: float | None) -> None:
        self._claude = claude
        self._db = db
        self._fixed = Factors(fixed, fixed) if fixed else None
        self._learned: Factors | None = None

    @property
    def factors(self) -> Factors:
        return self._fixed or (self._learned or Factors()).times(MARGIN)

    async def prepare(self) -> None:
        """Start from earlier bills, or else from the server's own counts."""
        if not self._fixed and not self._learned and self._claude.has_key:
            self._learned = (
                await to_thread(spending.factors, self._db, self._claude.model) or await self._seeded()
            )

    async def follow(self, prompt: Prompt, billed: int) -> None:
        if self._learned and billed:
            pixels = sum(picture_tokens(picture) for _, picture in prompt.pictures)
            self._learned = await to_thread(self._learned.following, prompt.text, billed - pixels)
            with suppress(StorageError):
                await to_thread(spending.keep_factors, self._db, self._claude.model, self._learned)

    async def _seeded(self) -> Factors:
        factors = Factors()
        for sample in (prompts.load("episode.txt"), _CJK_SAMPLE):
            counted = await self._claude.count({"messages": [{"role": "user", "content": sample}]})
            if not counted:
                break
            factors = await to_thread(factors.following, sample, counted, rate=1.0)
        return factors
