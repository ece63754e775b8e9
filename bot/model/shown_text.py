"""The part of a streamed reply that its reader is shown, which cannot be taken back."""

import re

from bot.model.replies import Write

# More than a remark such as "Let me search.", and about a second of writing.
OPENING_BYTES = 240
_WHOLE_WORDS = re.compile(r".*[\s，。；！？]", re.DOTALL)


class ShownText:
    """Passes text on in whole words, once there is too much of it to be a remark before a tool call."""

    def __init__(self, write: Write | None) -> None:
        self.text = ""
        self._write = write
        self._held = ""
        self._resuming = False

    async def feed(self, text: str) -> None:
        self._held += text
        if self._resuming:
            if self.text.startswith(self._held):
                return  # the model may be starting over, though it was asked to go on
            self._held, self._resuming = self._held.removeprefix(self.text).lstrip(" "), False
        if (self.text or len(self._held.encode()) > OPENING_BYTES) and (
            words := _WHOLE_WORDS.match(self._held)
        ):
            await self._show(words.end())

    def drop_held(self) -> None:
        """Forget what was not yet shown. Further text comes from another reply."""
        self._held, self._resuming = "", bool(self.text)

    async def end(self) -> None:
        if self._held and not self._resuming:
            await self._show(len(self._held))

    async def _show(self, length: int) -> None:
        if self._write:
            ready, self._held = self._held[:length], self._held[length:]
            self.text += ready
            await self._write(ready)
