"""What someone who was away should be told, best first."""

from bisect import bisect
from collections.abc import Collection
from dataclasses import replace
from datetime import datetime

from memory.channel_set import ChannelSet
from memory.language import terms
from memory.prompting import importance, texts
from memory.prompting.query import query_for
from memory.prompting.renderer import PromptRenderer
from memory.prompting.sample import Sample
from memory.records import Author
from memory.search import hybrid
from memory.search.hybrid import Results
from memory.search.question import Question
from memory.store.database import Database
from memory.store.derived import commitments, facts
from memory.store.derived.facts import Fact
from memory.store.talk import conversations, passages
from memory.store.talk.passages import Kind, Passage

LEAST_DEPTH = 20  # lines of each sort that are read in a channel, however many channels were busy
COMMITMENTS = 12
EXPLAINED = 40  # of the best, which come with what they respond to
NEW_FACTS = 15  # the rest show in the notes and the talk
CONCERNS = 40  # so that someone who is named all day still hears of the decisions


class CatchUp(Sample):
    def __init__(self, channels: ChannelSet, question: Question, since: datetime) -> None:
        super().__init__(channels, question)
        self._since = since

    def task(self, renderer: PromptRenderer) -> str:
        wording = texts.load("catchup.txt" if self._channels.alone else "catchup_across.txt")
        return wording.format(since=renderer.minute(self._since)) + "\n"

    def search(self, channels: ChannelSet, question: Question, room: float) -> Results:
        """Any subject that the reading found is searched too, in case no catch-up was meant."""
        missed = self._missed(channels, question.asker, room)
        if not question.searches:
            return Results(missed)
        found = hybrid.recalled(channels, query_for(channels, question), room)
        strong = [hit for hit in found.passages if hit not in found.weak]
        return replace(found, passages=passages.in_turn(strong, missed), weak=frozenset())

    def _missed(self, channels: ChannelSet, asker: Author, room: float) -> list[Passage]:
        """The best of each channel in turn. Among several, what concerns the asker comes before all else."""
        since, depth = self._since, _depth(self._talk.counts.values(), room)
        concerns = channels.read(
            lambda one: passages.newest_concerning(one.db, asker, since, max(depth, CONCERNS))
        )
        each = channels.read(
            lambda one: _ranked(one.db, asker, since, concerns[one.number][:depth], depth),
            channels.numbered(concerns),
        )
        ranked = passages.in_turn(*each.values())
        if channels.alone:
            return ranked
        theirs = channels.read(lambda one: commitments.concerning(one.db, asker))
        first = [
            *passages.in_turn(*theirs.values())[:COMMITMENTS],
            *passages.in_turn(*concerns.values())[:CONCERNS],
        ]
        return list(dict.fromkeys([*first, *ranked]))


class ScheduledCatchUp(CatchUp):
    wants_recent_talk = False

    def task(self, renderer: PromptRenderer) -> str:
        return texts.load("digest.txt").format(since=renderer.minute(self._since)) + "\n"

    def search(self, channels: ChannelSet, question: Question, room: float) -> Results:
        return Results(self._missed(channels, question.asker, room), _new_facts(channels, self._since))


def _depth(counts: Collection[int], room: float) -> int:
    """How many of its newest lines are read in each of the channels that have so many.

    They come to about one for each token of room, which is many times what fits.
    """
    depths, enough = range(LEAST_DEPTH, passages.DEPTH), max(room, passages.DEPTH)
    return LEAST_DEPTH + bisect(depths, enough, key=lambda depth: sum(min(one, depth) for one in counts))


def _new_facts(channels: ChannelSet, since: datetime) -> list[Fact]:
    """Pins first, since no talk shows them, and then the newest."""
    found = channels.read(lambda one: facts.newest(one.db, since, NEW_FACTS)).values()
    ranked = sorted((fact for each in found for fact in each), key=lambda f: (bool(f.pin), f.time))
    return ranked[::-1][:NEW_FACTS]


def _ranked(
    db: Database, asker: Author, since: datetime, concerns: list[Passage], depth: int
) -> list[Passage]:
    """What names or answers the asker, in turn with the notes and with the weightiest other talk."""
    notes = passages.newest_notes(db, depth, since.timestamp())
    notes = [note for note in notes if note.kind is not Kind.CLOSED_COMMITMENT]
    notes.sort(key=lambda note: note.kind not in (Kind.DECISION, Kind.QUESTION))
    said = passages.newest_talk(db, since, depth)
    talk = importance.by_importance(
        list(dict.fromkeys([*said, *importance.decisions(db, since.timestamp(), depth)]))
    )
    ranked = passages.in_turn(concerns, _commitments(db, asker), notes, passages.distinct(talk))
    # "Agreed" tells nobody what was agreed, and least of all if that was asked before they left.
    parents = _parents(db, ranked)
    explained = []
    for place, line in enumerate(ranked):
        explained += [line, *parents.get(line.parent, ())]
        if place < min(EXPLAINED, depth // 4) and not line.is_note:
            explained += _lead_up(db, line, since)
    return list(dict.fromkeys(explained))


def _parents(db: Database, lines: list[Passage]) -> dict[str | None, list[Passage]]:
    """The opening of each message that these lines reply to, by its id."""
    parents = {line.parent for line in lines if line.parent and not line.is_note}
    return {parent: passages.of_message(db, parent)[:1] for parent in parents}


def _commitments(db: Database, asker: Author) -> list[Passage]:
    """The open ones, however old: those that the asker owes or waits for, and then the newest."""
    notes = [*commitments.concerning(db, asker), *commitments.open_passages(db, COMMITMENTS)]
    return list(dict.fromkeys(notes))[:COMMITMENTS]


def _lead_up(db: Database, line: Passage, since: datetime) -> list[Passage]:
    """The line before, if this one responds to it. Outside threads, an older line must be a question."""

    def responds_to(before: Passage) -> bool:
        if before.time < since:
            return bool(line.thread) or (terms.is_question(before.text) and not before.asks_lore)
        return bool(line.parent) or importance.decides(line)

    return list(filter(responds_to, conversations.before(db, line, 1)))
