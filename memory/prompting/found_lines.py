"""The lines that a thorough pass found, shortened around their decisive words until they fit."""

from collections.abc import Sequence
from itertools import chain

from memory.channel_set import ChannelSet
from memory.prompting import texts
from memory.prompting.packing import Packer
from memory.prompting.renderer import PromptRenderer
from memory.prompting.subject import Coverage, Subject
from memory.search.findings import Finding, Findings
from memory.search.hybrid import Results
from memory.search.question import Question
from memory.store.talk import passages
from memory.store.talk.passages import Passage

# Characters kept on either side of the decisive words, in the order tried. The first keeps any passage whole.
MARGINS = (1200, 300, 150, 75, 40, 15)


class FoundLines(Subject):
    layer = "findings"

    def __init__(self, channels: ChannelSet, findings: Findings, read_for: Subject) -> None:
        self._findings, self._read_for = findings, read_for
        fetched = channels.read(
            lambda one: passages.fetch(
                one.db, [f.passage for f in findings.ranked if f.channel == one.number]
            ),
            channels.numbered({finding.channel for finding in findings.ranked}),
        )
        self._stored = {(one.channel, one.id): one for one in chain(*fetched.values())}
        self.offered = len(self._stored)

    def task(self, renderer: PromptRenderer) -> str:
        return self._read_for.task(renderer)

    def search(self, channels: ChannelSet, question: Question, room: float) -> Results:
        return self._read_for.search(channels, question, room)

    def choose(self, found: Results, packer: Packer, room: float) -> list[Passage]:
        for margin in MARGINS:
            lines = (
                _shortened(passage, finding, margin)
                for finding in self._findings.ranked
                if (passage := self._stored.get((finding.channel, finding.passage)))
            )
            if len(chosen := packer.talk(lines, room)) == self.offered:
                break
        return chosen

    def admits(self, passage: Passage) -> bool:
        return (passage.channel, passage.id) not in self._stored

    def coverage(self, shown: Sequence[Passage]) -> Coverage | None:
        count, failed = len(self._stored.keys() & {(p.channel, p.id) for p in shown}), self._findings.failed
        return Coverage("findings", count, self.offered, failed) if count < self.offered or failed else None

    def remark(self, shown: Sequence[Passage]) -> str:
        return texts.load("findings_partial.txt" if self.coverage(shown) else "findings.txt")


def _shortened(passage: Passage, finding: Finding, margin: int) -> Passage:
    start, end, text = max(0, finding.start - margin), finding.end + margin, passage.text
    return passage._replace(text=f"{'…' * (start > 0)}{text[start:end]}{'…' * (end < len(text))}")
