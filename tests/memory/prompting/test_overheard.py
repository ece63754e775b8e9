"""The prompt for a question in a help channel."""

from memory.prompting.query import query_for
from memory.search import hybrid
from memory.search.question import Question
from tests.support.channels import person


def test_a_signature_does_not_pull_in_the_askers_own_messages(room):
    for place in range(8):
        room.say("Ingrid", f"Our export broke on day {place}")
    room.chat(60)
    room.say("Ola", "If the export broke, clear the cache")
    room.embed()

    def best(overheard):
        text = "My export broke, what can I do? Thanks, Ingrid"
        question = Question(text, person("Ingrid"), people=(), overheard=overheard)
        found = hybrid.listed(room.channels, query_for(room.channels, question), 3)
        return {hit.author.name for hit in found.passages}

    assert ("Ola" in best(True), "Ola" in best(False)) == (True, False)


def test_the_end_of_a_matching_thread_is_shown_in_whatever_words(room):
    root = room.say("Tom", "The printer jams on every job")
    for place in range(60):
        room.say("Tom", f"The printer still jams after attempt {place} with other paper", thread=root.id)
    room.say("Ola", "A rubber band was stuck behind the roller", thread=root.id)
    room.chat(60)
    assert "rubber band" in room.prompt("why does the printer jam?", tokens=1500, overheard=True).body
