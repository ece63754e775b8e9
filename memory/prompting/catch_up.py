"""What someone who was away should be told, best first."""

from datetime import datetime

from memory.channel_set import ChannelSet
from memory.prompting import importance
from memory.records import Author
from memory.store.database import Database
from memory.store.derived import commitments, facts
from memory.store.derived.facts import Fact
from memory.store.talk import passages
from memory.store.talk.passages import Kind, Passage

NOTES = 600  # the newest; it bounds the work, however much was said
COMMITMENTS = 12
EXPLAINED = 40  # of the best, which come with what they respond to
NEW_FACTS = 15  # the rest show in the notes and the talk
CONCERNS = 40  # so that someone who is named all day still hears of the decisions


def gather(channels: ChannelSet, asker: Author, since: datetime) -> list[Passage]:
    """The best of each channel in turn. Among several, what concerns the asker comes before all else."""
    ranked = passages.in_turn(*channels.read(lambda one: _ranked(one.db, asker, since)).values())
    if channels.alone:
        return ranked
    concerns = channels.read(lambda one: passages.newest_concerning(one.db, asker, since))
    return list(dict.fromkeys([*passages.in_turn(*concerns.values())[:CONCERNS], *ranked]))


def new_facts(channels: ChannelSet, since: datetime) -> list[Fact]:
    """Pins first, since no talk shows them, and then the newest."""
    found = channels.read(lambda one: facts.newest(one.db, since, NEW_FACTS)).values()
    ranked = sorted((fact for each in found for fact in each), key=lambda f: (bool(f.pin), f.time))
    return ranked[::-1][:NEW_FACTS]


def _ranked(db: Database, asker: Author, since: datetime) -> list[Passage]:
    """What names or answers the asker, in turn with the notes and with the weightiest other talk."""
    concerns = passages.newest_concerning(db, asker, since)
    notes = passages.newest_notes(db, NOTES, since.timestamp())
    notes = [note for note in notes if note.kind is not Kind.CLOSED_COMMITMENT]
    notes.sort(key=lambda note: note.kind not in (Kind.DECISION, Kind.QUESTION))
    said = passages.newest_talk(db, since)
    talk = importance.by_importance(
        list(dict.fromkeys([*said, *importance.decisions(db, since.timestamp())]))
    )
    ranked = passages.in_turn(concerns, _commitments(db, asker), notes, passages.distinct(talk))
    # "Agreed" tells nobody what was agreed.
    explained = [
        one for best in ranked[:EXPLAINED] for one in (best, *_lead_up(db, best)) if one.time >= since
    ]
    return list(dict.fromkeys([*explained, *ranked]))


def _commitments(db: Database, asker: Author) -> list[Passage]:
    """The newest open ones, however old, with the asker's own first."""
    return sorted(commitments.open_passages(db, COMMITMENTS), key=lambda note: note.author.id != asker.id)


def _lead_up(db: Database, passage: Passage) -> list[Passage]:
    if passage.is_note or not (passage.parent or importance.decides(passage)):
        return []
    return [near for near in passages.around(db, passage, 1) if near.order < passage.order]
