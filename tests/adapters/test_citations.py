from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adapters.citations import SOURCE_LINK, with_citations
from adapters.markup import split
from memory.records import LIBRARY, Source

DAY = datetime(2026, 3, 14, tzinfo=UTC)
URL = "https://chat.example/1"
SOURCES = [Source("Mei", DAY, "1", URL, "ops"), Source("Ana", DAY, place="plan.pdf, page 3")]
MESSAGE, FILE = f"#ops, Mei, [2026-03-14]({URL})", "Ana, plan.pdf, page 3, 2026-03-14"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Friday [1].", f"Friday ({MESSAGE})."),
        ("周五[2]。", f"周五 ({FILE})。"),
        ("Friday [1][2] [1]", f"Friday ({MESSAGE}; {FILE})"),
        ("It`s ![1]", f"It`s ! ({MESSAGE})"),
        ("`a [1]`\n```\nb [1]\n``` [2]", f"`a [1]`\n```\nb [1]\n``` ({FILE})"),
    ],
)
def test_a_source_is_told_where_it_is_cited(text, expected):
    assert with_citations(text, SOURCES) == expected


@pytest.mark.parametrize("text", ["items[1][2]", "in [2024] or [0]", "```\nunclosed [1]", "［1］"])
def test_other_brackets_cite_nothing(text):
    assert with_citations(text, SOURCES) == text


def test_the_library_is_not_shown_as_a_channel():
    source = Source("Library", DAY, "1", None, LIBRARY.name, "leave.pdf, page 2")
    assert with_citations("28 [1]", [source]) == "28 (Library, leave.pdf, page 2, 2026-03-14)"


PARTS = st.lists(st.sampled_from([*"[]()!\\ `\n", "[1]", "[2026-03-14]", "(https://a.example)"])).map("".join)


@given(PARTS, PARTS)
def test_neither_text_nor_a_name_can_make_a_link(text, name):
    shown = with_citations(text, [Source(name, DAY, "1", URL)])
    assert {link["url"] for link in SOURCE_LINK.finditer(shown)} <= {URL}


def test_no_link_is_cut_between_messages():
    for lead in range(1850, 2000):
        pieces = split(with_citations(f"{'字' * lead}[1]{'字' * 99}", SOURCES), 2000)
        assert len(SOURCE_LINK.findall("\n".join(pieces))) == 1
