"""A question must not make SQLite walk the whole channel. Steps are counted, since time is no test."""

from datetime import timedelta

import pytest

from memory.api import STRATEGIES, Budget, Question
from memory.language.tokens import Factors
from memory.records import File
from tests.support.channels import START, person

ADDED = 1500


def steps(room, text):
    """Of SQLite's virtual machine for one prompt, with the index loaded. Keyword look-ups rightly grow."""
    question = Question(text, person("Mei"), room.say("Mei", f"@Lore {text}").id)
    budget, statements, taken = Budget(2000, STRATEGIES["full"], Factors(1, 1)), [], []
    room.db.run("UPDATE passages SET embedded = 1")  # a backlog is rightly walked
    room.scope().prompt(question, budget)
    connection = room.db._open
    connection.set_trace_callback(lambda sql: sql.startswith("--") or statements.append(sql))
    connection.set_progress_handler(lambda: taken.extend(statements[-1:]), 1)
    room.scope().prompt(question, budget)
    room.db.close()
    return sum("MATCH" not in sql for sql in taken)


def add_old_talk(room, days):
    then = START - timedelta(days=days)
    room.memory.admit([room.message("Ola", f"parcel{days}x{number}", time=then) for number in range(ADDED)])


@pytest.mark.parametrize(
    "text", ["Who has the kiln key?", "Summarise this document", "What is in glazes.pdf?"]
)
def test_the_work_for_a_prompt_does_not_grow_with_unrelated_talk(room, text):
    room.chat(200)
    room.say("Tom", "I have the kiln key", files=(File("f1", "glazes.pdf", "Celadon fires at cone 10."),))
    room.chat(200)
    add_old_talk(room, days=30)  # so that every list of a search is full already
    before = steps(room, text)
    add_old_talk(room, days=60)
    assert 0 < steps(room, text) < before + ADDED
