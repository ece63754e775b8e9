"""What the tools tell the model is true."""

import re

from memory.api import STRATEGIES, Budget, Question, ToolCall
from memory.language.tokens import Factors
from tests.support.channels import person


class Tools:
    """The tools of an answer whose prompt holds no talk."""

    def __init__(self, room, question=None):
        room.embed()
        question = question or Question(
            "Catch me up", person("Mei"), since=room.workspace.clock().replace(year=2030)
        )
        self.live = room.scope().prompt(question, Budget(900, STRATEGIES["full"], Factors(1, 1)))
        self._runner = self.live.tools()

    def call(self, tool, **arguments):
        return self._runner.round([ToolCall("a", tool, arguments)], 0)["a"].partition("\n")[2]


def number_of(text, words):
    return int(re.search(rf"^\[(\d+)\] .*{words}", text, re.MULTILINE)[1])


def test_a_search_names_only_the_words_that_occur_nowhere(room):
    room.say("Ada", "The kiln is hot")
    room.say("Bo", "The glaze has cracked")
    room.chat(20)
    tools = Tools(room)
    assert "No message" not in tools.call("search", query="kiln glaze")
    assert tools.call("search", query="the kiln zeppelin").startswith("No message holds: zeppelin\n")
    assert "by that person holds: kiln\n" in tools.call("search", query="kiln glaze", person="Bo")


def test_a_host_name_is_searched_as_one_word(room):
    room.say("Bo", "The org wants a demo, for example")
    room.chat(40, seed=1)
    room.say("Ada", "Staging moved to https://Demo.example.org/login.")
    room.chat(40)
    tools = Tools(room)
    result = tools.call("search", query="demo.example.org")
    assert re.findall(r"^\[\d+\] (\w+):", result, re.MULTILINE) == ["Ada"]
    assert "No message holds: org.example.demo\n" in tools.call("search", query="org.example.demo staging")


def test_a_search_gives_an_answer_to_a_hit_and_no_padding(room):
    room.chat(40)
    for who, text in (("Ada", "Who can mend the kiln?"), ("Bo", "I can"), ("Cy", "lmao"), ("Ada", "nice")):
        room.say(who, text)
    room.chat(40, seed=1)
    result = Tools(room).call("search", query="mend kiln")
    assert re.findall(r"^\[\d+\] \w+: (.*)", result, re.MULTILINE) == ["Who can mend the kiln?", "I can"]
    assert "more match" not in result


def test_a_shortened_line_is_read_whole_under_its_number(room, monkeypatch):
    monkeypatch.setattr("memory.search.hybrid.WHOLE", 0)
    log = "\n".join(f"worker {number} finished its batch and went idle" for number in range(24))
    room.say("Ada", f"FATAL certificates expired\n{log}")
    room.chat(100)
    tools = Tools(room, Question("Which certificate expired?", person("Mei")))
    body = tools.live.prompt.body
    assert "worker 23" not in body
    whole = tools.call("read", line=number_of(body, "FATAL"))
    assert "worker 23" in whole
    assert number_of(whole, "FATAL") == number_of(body, "FATAL")


def test_a_piece_of_a_long_message_is_marked_as_one(room):
    room.say(
        "Ada", "Start here. " + "More words follow. " * 70 + "The gannet is named. " + "And more. " * 130
    )
    assert re.search(r"Ada: ….*gannet.*…\n", Tools(room).call("search", query='"gannet"'))


def test_reading_stops_at_a_silence_and_says_which_threads_it_leaves_out(room, clock):
    room.say("Ada", "Is the kiln insured?")
    for subject in ("lunch", "parking"):
        root = room.say("Bo", f"What about {subject}?")
        room.say("Cy", "no idea", thread=root.id)
        clock.advance(days=9)
    room.chat(20)
    tools = Tools(room)
    around = tools.call("read", line=number_of(tools.call("search", query='"kiln"'), "kiln"))
    assert "lunch?\n(Its replies are not shown.)\n(Hours of silence." in around
    assert "parking" not in around


def test_only_a_direct_reply_is_called_one(room, clock):
    root = room.say("Ada", "Which kiln?")
    first = room.say("Bo", "The kiln by the door", thread=root.id)
    room.say("Cy", "an aside")
    room.say("Cy", "That kiln is broken", thread=root.id, reply_to=first.id)
    room.say("Cy", "another aside")
    room.say("Ada", "Any kiln will do", thread=root.id)
    clock.advance(days=1)
    room.say("Ola", "good morning")
    room.say("Tom", "a new day")
    clock.advance(days=1)
    body = room.prompt("Which kiln?").body
    assert f"(re {number_of(body, 'by the door')}): That kiln" in body
    assert f"(thread of {number_of(body, 'Which kiln')}): Any kiln" in body
