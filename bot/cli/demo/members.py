"""Who is in which of the demo's channels. On Slack and Discord, the platform says."""

from collections.abc import Mapping, Sequence

from adapters.platform import Access
from adapters.terminal import Terminal

OWNERS = ("local:Mara", "local:Tomás")


class DemoPlatform(Terminal):
    async def access(
        self, author: str, channels: Sequence[str], *, background: bool = False
    ) -> Mapping[str, Access]:
        return {one: Access.JOINED for one in channels if one != "local:owners" or author in OWNERS}
