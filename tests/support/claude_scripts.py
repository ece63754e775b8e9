"""Short ways to script what the loopback Claude says."""

import re


def in_turn(*replies):
    """One for each request, and the last for all the rest. A function is given the request."""
    waiting = list(replies)

    def reply(request):
        due = waiting.pop(0) if len(waiting) > 1 else waiting[0]
        return due(request) if callable(due) else due

    return reply


def fact(words, value, statement=None, subject="launch", when="none", standing=False):
    """What a note-taker finds in the line that holds the words."""
    found = {"subject": subject, "value": value, "statement": statement or words}
    return words, found | {"when": when, "standing": standing}


def talk_of(request):
    """The lines that notes are asked for, without their context, by number."""
    talk = request.content.rpartition("\n# Talk\n")[2]
    return {int(number): text for number, text in re.findall(r"^\[(\d+)\] (.*)", talk, re.MULTILINE)}


def finding(*found):
    """A note-taker that reports each of these facts, and a decision for it, in whichever episode has it."""

    def reply(request):
        lines = talk_of(request).items()
        here = [one | {"line": n} for words, one in found for n, text in lines if words in text]
        points = [{"kind": "decision", "text": one["statement"], "line": one["line"]} for one in here]
        return {"points": points, "facts": here}

    return reply


def judging(relation):
    """A note-taker that finds every new fact to stand in this relation to the first that is listed."""

    def reply(request):
        first, *others = re.findall(r"^([KN]\d+):", request.content, re.MULTILINE)
        new = [name for name in others if name.startswith("N")]
        return {"verdicts": [{"fact": name, "relation": relation, "other": first} for name in new]}

    return reply


def asked_for(claude, shape):
    return [request for request in claude.requests if request.shape == shape]


def picking(pattern):
    """A reader of a thorough pass that picks each line with a match, which it gives as the words."""

    def read(request):
        found = re.findall(rf"^\[(\d+)\] .*?({pattern})", request.content, re.M)
        return {"lines": [{"line": int(number), "words": words} for number, words in found]}

    return read
