"""The tool `read`: an unbroken stretch of the conversation around a line."""

from datetime import timedelta

from memory.channel import Channel
from memory.index.timeline import SILENCE
from memory.language.tokens import Factors
from memory.prompting.renderer import PromptRenderer
from memory.store.derived.facts import Fact
from memory.store.talk import conversations, passages
from memory.store.talk.passages import Passage

REACH = 40  # passages in one direction; the room usually ends it sooner
SHOWN_CHARS = 60  # of a line that the model has already: enough to follow the talk
ENDS = 60  # tokens for the two lines that say how to go on
_ANY_NUMBER = 999
_THREAD_LEFT_OUT = "(Its replies are not shown.)\n"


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
    roots = conversations.with_replies(channel.db, [one.message for one in (*earlier, centre, *later)])
    roots -= {one.thread for one in (centre, *later)}
    stretch = _Stretch(centre, roots, renderer, factors, room - ENDS)
    # What follows a line tells more than what came before it, so it gets two turns of three.
    turns = {"earlier": [earlier], "later": [later]}.get(direction, [later, earlier, later])
    if len(turns) == 1:  # whoever asks for a direction wants to get past a silence
        stretch.grow(turns[0], at_end=turns[0] is later, past_silence=True)
    while any([stretch.grow(side, at_end=side is later) for side in turns]):  # noqa: C419
        pass
    text, first, last = stretch.written(), stretch.lines[0], stretch.lines[-1]
    opening = _way_on(first, renderer.number(first), earlier, "earlier") or "(It begins here.)"
    closing = _way_on(last, renderer.number(last), later, "later") or "(It ends here.)"
    return f"{opening}\n{text}{closing}\n"


def _way_on(end: Passage, number: int, beyond: list[Passage], direction: str) -> str:
    if not beyond:
        return ""
    if _is_silence(end, beyond[0]):
        return f'(Hours of silence. Read line {number} "{direction}" for the talk beyond it.)'
    return f'(Read line {number} "{direction}" for more.)'


def _is_silence(one: Passage, other: Passage) -> bool:
    """Whether the talk stopped between two neighbours. A thread is one conversation, however slow."""
    return not (one.thread or other.thread) and abs(one.time - other.time) > timedelta(seconds=SILENCE)


class _Stretch:
    def __init__(
        self, centre: Passage, roots: set[str], renderer: PromptRenderer, factors: Factors, room: float
    ) -> None:
        """`roots` are the messages whose threads lead away from it."""
        self._roots = roots
        self._renderer = renderer
        self._factors = factors
        self._dates: set[str] = set()
        self._left = room - factors.count(renderer.channel_line(centre.channel))
        if (excess := self._cost(centre) - self._left) > 0:
            centre = centre._replace(text=factors.clip(centre.text, factors.count(centre.text) - excess))
        self.lines = [centre]
        self._spend(centre)

    def grow(self, side: list[Passage], *, at_end: bool, past_silence: bool = False) -> bool:
        """Move a side's nearest passage into the stretch, if it fits and belongs to the same talk."""
        if not side or len(self.lines) > REACH or self._cost(side[0]) > self._left:
            return False
        if not past_silence and _is_silence(self.lines[-1 if at_end else 0], side[0]):
            return False
        self._spend(side[0])
        self.lines.insert(len(self.lines) if at_end else 0, side.pop(0))
        return True

    def written(self) -> str:
        renderer, dated, last = self._renderer, None, self.lines[0]
        lines = [renderer.channel_line(last.channel)]
        for passage in self.lines:
            lines.append("\n" * _is_silence(last, passage))
            if (date := renderer.date_line(passage.time)) != dated:
                lines.append(dated := date)
            lines.append(self._line(self._as_shown(passage), renderer.number(passage)))
            last = passage
        return "".join(lines)

    def _line(self, passage: Passage, number: int) -> str:
        left_out = passage.message in self._roots and not (passage.cut_after or passage.file_name)
        return self._renderer.line(passage, number, None) + _THREAD_LEFT_OUT * left_out

    def _as_shown(self, passage: Passage) -> Passage:
        if not self._renderer.has(passage):
            return passage
        start = passage.text[:SHOWN_CHARS] + "…" * (len(passage.text) > SHOWN_CHARS)
        return passage._replace(text=f"{start} (shown above)", cut_after=False)

    def _cost(self, passage: Passage) -> float:
        date = self._renderer.date_line(passage.time)
        line = self._line(self._as_shown(passage), _ANY_NUMBER)
        return self._factors.count(line if date in self._dates else date + line)

    def _spend(self, passage: Passage) -> None:
        self._left -= self._cost(passage)
        self._dates.add(self._renderer.date_line(passage.time))
