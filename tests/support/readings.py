"""Things that people type to Lore, each with its right reading. The labels are model-made."""

import json
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from memory.api import Question
from memory.question_reading import request_for
from memory.records import Author

NOW = datetime(2026, 3, 4, 10, 30, tzinfo=UTC)


@dataclass
class Example:
    text: str
    wanted: str
    turns: list = field(default_factory=list)
    finds: str = ""  # some search holds this
    avoids: str = ""  # and none holds this
    period: str | None = None  # its first day, or "" if there must be none
    people: list | None = None
    words: str = ""

    @property
    def question(self):
        return Question(self.text, Author("local:mei", "Mei"))

    @property
    def request(self):
        return request_for(self.question, self.turns, NOW)

    def faults_of(self, reading):
        """The names of what a reading has wrong."""
        searched, period = (
            " ".join(reading.searches).casefold(),
            reading.applied_to(self.question, NOW).period,
        )
        right = {
            "wanted": reading.wanted == self.wanted,
            "finds": self.finds.casefold() in searched,
            "avoids": not self.avoids or self.avoids.casefold() not in searched,
            "period": self.period in (None, f"{period.start:%F}" if period else ""),
            "people": self.people in (None, list(reading.people)),
            "words": not self.words or (self.words in reading.words and reading.words in self.text),
        }
        return [name for name, is_right in right.items() if not is_right]


_LINES = (Path(__file__).parents[1] / "fixtures" / "readings.jsonl").read_text("utf-8").splitlines()
EXAMPLES = [Example(**json.loads(line)) for line in _LINES]
