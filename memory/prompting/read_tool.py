"""The tool `read`: an unbroken stretch of the conversation around a line."""

from memory.channel import Channel
from memory.language.tokens import Factors
from memory.prompting.renderer import PromptRenderer
from memory.store.derived.facts import Fact
from memory.store.talk import conversations, passages
from memory.store.talk.passages import Passage

REACH = 40  # passages in one direction; the room usually ends it sooner
SHOWN_CHARS = 60  # of a line that the model has already: enough to follow the talk
ENDS = 45  # tokens for the two lines that say how to go on
_ANY_NUMBER = 999


def stretch_around(
    channel: Channel,
    item: Passage | Fact,
    direction: str,
    renderer: PromptRenderer,
    factors: Factors,
    room: float,
) -> str:
    """Lines in order, which fit in `room`. `direction` is "earlier", "later", or anything else for both."""
    source = (
        [item]
        if isinstance(item, Passage) and not item.is_note
        else passages.of_message(channel.db, item.message or "")
    )
    if not source:
        return "It is pinned, and has no conversation around it.\n"
    centre = source[0]
    earlier = conversations.before(channel.db, centre, REACH + 1)
    later = conversations.after(channel.db, centre, REACH + 1)
    if direction not in ("earlier", "later"):
        centre = next(iter(passages.fetch(channel.db, [centre.id])), centre)  # whole, if it was cut
    stretch = _Stretch(centre, renderer, factors, room - ENDS)
    # What follows a line tells more than what came before it, so it gets two turns of three.
    turns = {"earlier": [earlier], "later": [later]}.get(direction, [later, earlier, later])
    while any([stretch.grow(side, at_end=side is later) for side in turns]):  # noqa: C419
        pass
    text = stretch.written()
    first, last = (renderer.number(stretch.lines[end]) for end in (0, -1))
    opening = f'(Read line {first} "earlier" for more.)' if earlier else "(It begins here.)"
    closing = f'(Read line {last} "later" for more.)' if later else "(It ends here.)"
    return f"{opening}\n{text}{closing}\n"


class _Stretch:
    def __init__(self, centre: Passage, renderer: PromptRenderer, factors: Factors, room: float) -> None:
        self._renderer = renderer
        self._factors = factors
        self._dates: set[str] = set()
        self._left = room - factors.count(renderer.channel_line(centre.channel))
        if (excess := self._cost(centre) - self._left) > 0:
            centre = centre._replace(text=factors.clip(centre.text, factors.count(centre.text) - excess))
        self.lines = [centre]
        self._spend(centre)

    def grow(self, side: list[Passage], *, at_end: bool) -> bool:
        """Move a side's nearest passage into the stretch, if it fits."""
        if not side or len(self.lines) > REACH or self._cost(side[0]) > self._left:
            return False
        self._spend(side[0])
        self.lines.insert(len(self.lines) if at_end else 0, side.pop(0))
        return True

    def written(self) -> str:
        renderer, dated = self._renderer, None
        lines = [renderer.channel_line(self.lines[0].channel)]
        for passage in self.lines:
            if (date := renderer.date_line(passage.time)) != dated:
                lines.append(dated := date)
            lines.append(renderer.line(self._as_shown(passage), renderer.number(passage), None))
        return "".join(lines)

    def _as_shown(self, passage: Passage) -> Passage:
        if not self._renderer.has(passage):
            return passage
        start = passage.text[:SHOWN_CHARS] + "…" * (len(passage.text) > SHOWN_CHARS)
        return passage._replace(text=f"{start} (shown above)")

    def _cost(self, passage: Passage) -> float:
        date = self._renderer.date_line(passage.time)
        line = self._renderer.line(self._as_shown(passage), _ANY_NUMBER, None)
        return self._factors.count(line if date in self._dates else date + line)

    def _spend(self, passage: Passage) -> None:
        self._left -= self._cost(passage)
        self._dates.add(self._renderer.date_line(passage.time))
