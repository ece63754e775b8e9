"""The model's tools. They are bound to one channel, which is never an argument."""

from collections.abc import Mapping

from memory import passages, people, search
from memory.channel import Channel
from memory.matching import Query
from memory.packing import Packer
from memory.passages import Passage
from memory.periods import periods_in
from memory.script import Script
from memory.tokens import Factors

ROUNDS = 3
ALLOWANCE = 6000  # tokens, for all the rounds' calls and results together
HITS = 60
REACH = 12  # passages on either side of a line
NOTHING = "Nothing more was found."


class SecondLook:
    def __init__(self, channel: Channel, script: Script, factors: Factors) -> None:
        self._channel = channel
        self._packer = Packer(script, factors)

    def run(self, tool: str, arguments: Mapping[str, object], room: float) -> str:
        """New lines that fit in `room`, numbered on from the prompt's, or what was wrong with the call."""
        try:
            found = self._read(arguments) if tool == "read" else self._search(tool, arguments)
        except ValueError as mistake:
            return str(mistake)
        script = self._packer.script
        facts = self._packer.facts([fact for fact in found.facts if not script.has(fact)], room / 4)
        lines = script.facts(facts)
        fresh = [passage for passage in found.passages if not script.has(passage)]
        lines += script.talk(self._packer.talk(fresh, room - self._packer.factors.count(lines)))
        return lines or NOTHING

    def _search(self, tool: str, arguments: Mapping[str, object]) -> search.Found:
        query, person, when = (str(arguments.get(name) or "") for name in ("query", "person", "when"))
        if tool != "search" or not (query or person or when):
            raise ValueError("Call search with a query, a person or a time, or read with a line.")
        authors = people.called(self._channel.db, person) or list(people.named_in(self._channel.db, person))
        if person and not authors:
            raise ValueError("Nobody of that name has written here.")
        periods = periods_in(when, self._channel.clock())
        if when and not periods:
            raise ValueError(
                'Give the time like "2026-03-14", "March 2026" or "from 2026-03-01 to 2026-03-14".'
            )
        return search.search(
            self._channel, Query(query, only_by=tuple(authors), only_in=tuple(periods)), HITS
        )

    def _read(self, arguments: Mapping[str, object]) -> search.Found:
        line, cited = arguments.get("line"), self._packer.script.cited
        if not isinstance(line, int) or not 1 <= line <= len(cited):
            raise ValueError("There is no line with that number.")
        item, db = cited[line - 1], self._channel.db
        centres = [item] if isinstance(item, Passage) else passages.of_message(db, item.message or "")[:1]
        return search.Found([near for centre in centres for near in passages.around(db, centre, REACH)], [])
