"""The lines that a thorough pass found, shortened around their decisive words until they fit."""

from collections.abc import Sequence
from itertools import chain

from memory.channel_set import ChannelSet
from memory.prompting import texts
from memory.prompting.packing import Packer
from memory.prompting.renderer import PromptRenderer
from memory.prompting.subject import Coverage, Subject
from memory.prompting.table_tool import table_rows_among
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
        self._rows = set(table_rows_among(channels, self._stored.values()))  # no few words stand for those
        self.offered = len(self._stored)

    def task(self, renderer: PromptRenderer) -> str:
        return self._read_for.task(renderer)

    def search(self, channels: ChannelSet, question: Question, room: float) -> Results:
        return self._read_for.search(channels, question, room)

    def choose(self, found: Results, packer: Packer, room: float) -> list[Passage]:
        for margin in MARGINS:
            lines = (
                passage if passage in self._rows else _shortened(passage, finding, margin)
                for finding in self._findings.ranked
                if (passage := self._stored.get((finding.channel, finding.passage)))
            )
            if len(chosen := packer.talk(lines, room)) == self.offered:
                break
        return chosen

    def admits(self, passage: Passage) -> bool:
        return (passage.channel, passage.id) not in self._stored

    def coverage(self, shown: Sequence[Passage]) -> Coverage | None:
        own = [passage for passage in shown if passage.key in self._stored]
        count = len({passage.key for passage in own})
        whole = len({passage.key for passage in own if passage.text == self._stored[passage.key].text})
        if whole == self.offered and not self._findings.failed:
            return None
        return Coverage("findings", count, self.offered, self._findings.failed, count - whole)

    def remark(self, shown: Sequence[Passage]) -> str:
        if not (coverage := self.coverage(shown)):
            return texts.load("findings.txt")
        missing = coverage.unread or coverage.shown < coverage.total
        return texts.load("findings_partial.txt" if missing else "findings_shortened.txt")


def _shortened(passage: Passage, finding: Finding, margin: int) -> Passage:
    start, end, text = max(0, finding.start - margin), finding.end + margin, passage.text
    return passage._replace(text=f"{'…' * (start > 0)}{text[start:end]}{'…' * (end < len(text))}")
