"""Models that repeat all that they are shown, so that whatever they saw can be traced."""

import json
import re

from memory.api import STRATEGIES, Budget, Question
from memory.language.tokens import Factors
from memory.notes import taking
from memory.records import Author, Role
from memory.store.derived import episodes

LORE = Author("local:lore", "Lore", Role.LORE)

_LINE = re.compile(r"^\[(\d+)\] [^:\n]+: (.*)", re.MULTILINE)
_STATES = re.compile(r"(\w+) is (\S+)")


class EchoNoteModel:
    """A note-taking model. "launch is Friday" is a fact, and replaces any other about the launch."""

    def __init__(self, meanwhile=lambda request: None):
        self.meanwhile = meanwhile

    def __call__(self, request):
        self.meanwhile(request)
        return json.dumps(getattr(self, request.purpose)(request.content))

    def episode(self, talk):
        lines, own = _LINE.findall(talk), _LINE.findall(talk.rpartition("\n# Talk\n")[2])
        heard = " / ".join(text for _, text in lines)
        found = [(line, *stated) for line, text in own for stated in _STATES.findall(text)]
        facts = [
            {"line": line, "subject": subject, "value": value, "statement": f"{subject} is {value}"}
            for line, subject, value in found
        ]
        return {
            "points": [{"kind": "topic", "text": f"Heard: {heard}", "line": own[0][0]}],
            "facts": [fact | {"when": "none", "standing": False} for fact in facts],
        }

    def compare(self, lines):
        last, verdicts = {}, []
        for name, subject, value in re.findall(rf"^(\w+): {_STATES.pattern}", lines, re.MULTILINE):
            if subject in last:
                other, before = last[subject]
                relation = "same" if value == before else "replaces"
                verdicts.append({"fact": name, "relation": relation, "other": other})
            last[subject] = name, value
        return {"verdicts": verdicts}

    pins = compare

    def summary(self, lines):
        return {"summary": lines}

    def picture(self, picture):
        return {"description": f"A drawing of {picture.data.decode()}"}


def take_notes(room, meanwhile=lambda request: None):
    episodes.close_finished(room.db, room.workspace.clock(), everything=True)
    while take_next_notes(room.channel, EchoNoteModel(meanwhile)):
        pass


def answer(room, question, text, meanwhile=lambda: None):
    """Lore's reply to a question, written from a real prompt and offered as a finished answer is."""
    room.embed()
    budget = Budget(4000, STRATEGIES["full"], Factors(1, 1))
    live = room.memory.prompt(Question(question.text, question.author, question.id), budget)
    text = text(live.prompt) if callable(text) else text
    meanwhile()
    reply = room.message(LORE, text, reply_to=question.id)
    room.memory.admit_reply(reply, live)
    return reply


def take_next_notes(channel, model):
    """Do the next piece of note-taking by itself, and say whether there was any."""
    piece = taking.claim(channel, backlog=False) or taking.claim(channel, backlog=True)
    return piece is not None and taking.do(channel, piece, model)
