import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adapters.markup import split, unmask_links

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=80)
words = st.sampled_from(
    ["deploy ", "on Friday. ", "周五部署", "。", "，", "\n", "\n\n", "    ", "🎉", "x" * 130]
)
prose = st.lists(words, max_size=40).map("".join)
code = st.builds("\n```{}\n{}\n```\n".format, st.sampled_from(["", "python"]), prose)
documents = st.lists(prose | code, max_size=6).map("".join)
noise = st.lists(st.sampled_from(["```", "~~~", "`", "\n", " " * 70, " ", "a", "b" * 60]), max_size=60).map(
    "".join
)
limits = st.integers(100, 300)


def ink(text):
    return re.sub(r"```(python)?|\s", "", text)


@seeded
@given(documents | noise, limits)
def test_every_piece_fits_and_none_is_blank(text, limit):
    assert all(piece.strip() and len(piece) <= limit for piece in split(text, limit))


@seeded
@given(documents, limits)
def test_splitting_loses_nothing_and_leaves_no_fence_open(text, limit):
    pieces = split(text, limit)
    assert ink("\n".join(pieces)) == ink(text)
    assert all(piece.count("```") % 2 == 0 for piece in pieces)


@seeded
@given(prose, prose, limits)
def test_more_text_changes_only_the_last_piece(text, more, limit):
    settled = split(text, limit)[:-1]
    assert split(text + more, limit)[: len(settled)] == settled


def test_long_code_block_reopens_with_its_language_and_indentation():
    pieces = split("```python\n" + "    total += 1\n" * 300 + "```", 2000)
    assert len(pieces) == 3
    assert all(re.fullmatch(r"```python\n(    total \+= 1\n)+```", piece) for piece in pieces)


@pytest.mark.parametrize("sentence", ["We ship on Friday, at noon. ", "我们周五部署，中午开始。"])
def test_cuts_fall_between_sentences(sentence):
    assert {piece[-1] for piece in split(sentence * 40, 100)} == {sentence.strip()[-1]}


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("[docs](https://a.example)", "[docs] (https://a.example)"),
        ("![](https://a.example/x.png)", "![] (https://a.example/x.png)"),
        ("[a [b]](\n<https://a.example>)", "[a [b]] (\n<https://a.example>)"),
        ("see [1]\n> [1]: https://a.example", "see [1]\n> [1] : https://a.example"),
    ],
)
def test_no_label_hides_an_address(text, shown):
    assert unmask_links(text) == shown == unmask_links(shown)


@pytest.mark.parametrize("text", ["Friday [1][2].", "handlers[0](event, 2)", "def f() -> list[int]:"])
def test_citations_and_code_stay_as_they_are(text):
    assert unmask_links(text) == text
