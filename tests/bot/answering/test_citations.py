"""Line numbers in the model's text."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.answering.citations import Rewriter, without_citations

PARTS = [*"[]【】,，- \n`a0127", "```", "[1]", " [99]", "[2, 7]", "1, " * 30, "好", "a[1]", "B"]


def rewritten(*pieces):
    """For a prompt of nine lines."""
    rewriter = Rewriter(lambda number: f"<{number}>" if 1 <= number <= 9 else "")
    return "".join(map(rewriter.feed, pieces)) + rewriter.end()


@settings(max_examples=400, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(PARTS), max_size=25).map("".join), st.integers(1, 9))
def test_result_is_the_same_however_the_text_is_cut(text, size):
    pieces = [text[start : start + size] for start in range(0, len(text), size)]
    assert rewritten(*pieces) == rewritten(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Monday [3].", "Monday <3>."),
        ("Monday[3][4]", "Monday <3><4>"),
        ("Monday [3, 4, 3]", "Monday <3><4>"),
        ("周一【3，4】。", "周一<3><4>。"),
        ("Monday [3-4]", "Monday <3><4>"),
        ("Take items[1] [2]", "Take items[1] <2>"),
        ("otter-lamp[3], 用 redis[4]。", "otter-lamp <3>, 用 redis <4>。"),
        ("Monday [99].", "Monday."),
        ("Monday [0, 3, 12345678].", "Monday <3>."),
        ("It`s Monday [3] [99]", "It`s Monday <3>"),
        ("`a[1]` [2]\n```\nb[3]\n``` [4]", "`a[1]` <2>\n```\nb[3]\n``` <4>"),
    ],
)
def test_numbers_of_the_prompt_become_marks_and_invented_ones_go(text, expected):
    assert rewritten(*text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Use `rows[1]` or ``a`[99]``",
        "```py\nx = [1, 2]\ny = `[99]\n```",
        "````\n```\n[1]\n```\n````",
        "In [2024], items[0] used ports [8000-8080]",
        "Due [2026-03-04], - [ ] unticked, [] and [x]",
        "Take items[1], sys.argv[2], my_grid[3][4] or rows[99].",
        "Cut off at [1",
    ],
)
def test_code_dates_and_other_brackets_are_left_alone(text):
    assert rewritten(*text) == without_citations(text) == text


def test_stored_reply_has_no_numbers_that_a_later_prompt_would_misread():
    assert without_citations("Monday[1], at noon [2][3].") == "Monday, at noon."


async def test_sources_are_numbered_in_the_order_they_are_cited(served, claude):
    first, second = served.say("Ola", "Tea is at four"), served.say("Tom", "Cake is at five")
    claude.answer = lambda r: "Cake [{0}], tea [{1}], cake [{0}] [77]".format(
        *map(r.line_of, ["Cake", "Tea"])
    )
    answer = await served.ask("When do we eat?")
    assert answer.text == "Cake [1], tea [2], cake [1]"
    assert [source.id for source in answer.sources] == [second.id, first.id]


async def test_every_citation_of_a_long_list_is_kept(served, claude):
    venues = [served.say("Ola", f"We tried venue {letter}").text for letter in "ABCDEFGHIJKLMNOPQRST"]
    claude.answer = lambda r: "All of them " + "".join(f"[{r.line_of(venue)}]" for venue in venues)
    answer = await served.ask("Which venue have we tried?")
    assert len(answer.sources) == answer.text.count("[") == 20
