import json
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adapters.exports.jsonl import line_of
from adapters.exports.rows import Entry
from memory.records import MAX_MESSAGE_CHARS, Author, ChannelInfo, File, LedgerEntry, Mark, Message, Pin, Role
from tests.support.exports import ZONE, messages_of, rows_and_peak, rows_of, rows_with_broken

TIME = datetime(2025, 3, 14, 1, 30, tzinfo=UTC)
PLAIN = {"channel": "发布", "id": "7", "author": "Mei", "time": "2025-03-14T01:30:00+00:00", "text": "kiwi42"}
ENTRY = Entry(ChannelInfo("local:发布", "发布"), Message("7", Author("local:Mei", "Mei"), TIME, "kiwi42"))


def line(**changes: Any) -> bytes:
    return json.dumps(PLAIN | changes).encode() + b"\n"


@pytest.fixture
def file(tmp_path: Path) -> Path:
    return tmp_path / "chat.jsonl"


@pytest.mark.parametrize(
    "contents",
    [
        line(),
        line().strip(),
        b"\xef\xbb\xbf" + line(),
        b"\r\n \r\n" + line().replace(b"\n", b"\r\n\r\n"),
        line(id=7),
        line(id=7.0),
        line(thread="7", reply_to=None, author_id="", url="", edit_time=None),
        line(role="user", guild={"id": 1}, reactions=[{"count": 2}], type="message"),
        line(time="2025-03-14T09:30:00"),
        line(time="2025-03-14 09:30+0800"),
        line(time="20250314T013000Z"),
        line(time="2025-03-14t01:30:00,000z"),
        line(time="2025-W11-5T01:30:00.000000000Z"),
    ],
)
def test_other_spellings_read_like_the_clean_line(file: Path, contents: bytes) -> None:
    file.write_bytes(contents)
    assert rows_of(file) == [ENTRY]


@pytest.mark.parametrize(
    ("given_id", "expected"),
    [("slack:U1", "slack:U1"), ("discord:42", "discord:42"), ("U1", "local:U1"), (2**70, f"local:{2**70}")],
)
def test_an_id_without_a_platform_is_local(file: Path, given_id: str | int, expected: str) -> None:
    file.write_bytes(line(author_id=given_id, channel_id=given_id))
    [entry] = rows_of(file)
    assert isinstance(entry, Entry)
    assert (entry.channel.id, entry.item.author.id) == (expected, expected)


def test_nuls_and_half_emoji_do_not_get_through(file: Path) -> None:
    file.write_bytes(line(text="a\0b \ud83d \ude00 😀", author="M\udc00"))
    [message] = messages_of(file)
    assert (message.text, message.author.name) == ("ab � � 😀", "M�")


@pytest.mark.parametrize(
    ("broken", "cause"),
    [
        (line()[:-9], "not one whole JSON object"),
        (line().strip() + line(), "not one whole JSON object"),
        (line().replace(b"kiwi42", "kiwi42部署".encode("gbk")), "UTF-8"),
        (b"[\n" + line() + b"]", "JSON list"),
        (b'"kiwi42"', "must be an object"),
        (line().replace(b'"author"', b'"user"'), 'has no "author"'),
        (line(author=" "), 'empty "author"'),
        (line(id=""), '"id" is empty'),
        (line(id=1.2e18), "lost its last digits"),
        (line().replace(b'"7"', b"7" * 5000), "not one whole JSON object"),
        (line(text=["kiwi42"]), '"text" must be text'),
        (line(text="kiwi42".ljust(MAX_MESSAGE_CHARS + 1)), "longer than 200,000 characters"),
        (line(time="03/04/2025"), "ISO 8601"),
        (line(time=2001011200000), "ISO 8601"),
        (line(time="0001-01-01T00:00:00+08:00"), "ISO 8601"),
        (line(type="note"), "'message', 'fact', 'erasure' or 'setting'"),
        (line(type="erasure", mark="all", target=""), 'has no "channel_id"'),
        (b'{"a":' + b"[" * 10_000, "nested more than 64"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_line_is_named_but_not_quoted(file: Path, broken: bytes, cause: str) -> None:
    file.write_bytes(line() + b"\n" + broken + b"\n" + line())
    before, refusal, *_, after = rows_with_broken(file)
    assert before == after == ENTRY
    assert refusal.problem.startswith(f"{file}, line 3")
    assert cause in refusal.problem
    assert "kiwi42" not in refusal.problem


@pytest.mark.parametrize(("limit", "cause"), [("BYTES", "is larger than"), ("VALUES", "values")])
def test_a_line_past_a_limit_is_refused_alone(
    file: Path, monkeypatch: pytest.MonkeyPatch, limit: str, cause: str
) -> None:
    monkeypatch.setattr(f"adapters.exports.json_stream.MAX_ENTRY_{limit}", 200)
    file.write_bytes(line(extra=[0] * 200) + line())
    refusal, after = rows_with_broken(file)
    assert (cause in refusal.problem, after) == (True, ENTRY)


def test_a_plain_message_is_written_with_the_required_fields_only() -> None:
    assert json.loads(line_of(ENTRY)) == PLAIN


TEXTS = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=8) | st.just("a\u2028\n\x85")
IDS = st.sampled_from(["7", "3.0", "1700000000.000100", " 乙 "])
PLATFORM_IDS = st.sampled_from(["slack:U1", "discord:42", "local:mei", "local:slack:U1"])
NAMES = TEXTS | st.sampled_from(["mei", "slack:U1"])
TIMES = st.integers(0, 2**51).map(lambda micro: datetime.fromtimestamp(micro / 1e6, ZONE))
AUTHORS = st.builds(Author, PLATFORM_IDS, NAMES, st.sampled_from(Role))
CHANNELS = st.builds(ChannelInfo, PLATFORM_IDS, NAMES, kind=..., shared=...)
MESSAGES = st.builds(
    Message,
    IDS,
    AUTHORS,
    TIMES,
    TEXTS,
    edited=st.none() | TIMES,
    thread=st.none() | st.just("root"),
    reply_to=st.none() | IDS,
    url=st.none() | st.just("https://example.com/1"),
    files=st.tuples() | st.tuples(st.builds(File, IDS, TEXTS, TEXTS)),
    forwards=st.tuples() | st.tuples(PLATFORM_IDS),
    reactions=st.none() | st.just((("👍", 3),)),
)
PINS = st.builds(Pin, IDS, AUTHORS, TIMES, TEXTS, st.none() | st.integers(1, 999))
ERASURES = st.builds(LedgerEntry, st.sampled_from(Mark), st.none() | PLATFORM_IDS, TEXTS, TIMES)


@settings(max_examples=60, deadline=None)
@given(row=st.builds(Entry, CHANNELS, MESSAGES | PINS) | ERASURES)
def test_every_row_comes_back_from_its_line(
    tmp_path_factory: pytest.TempPathFactory, row: Entry | LedgerEntry
) -> None:
    file = tmp_path_factory.getbasetemp() / "round-trip.jsonl"
    file.write_text(line_of(row), encoding="utf-8")
    assert len(line_of(row).splitlines()) == 1
    assert rows_of(file) == [row]


def test_memory_does_not_grow_with_the_file(file: Path) -> None:
    file.write_bytes(b"".join(line(id=number, text="x" * 20_000) for number in range(400)))
    rows, peak = rows_and_peak(file)
    assert rows == 400
    assert peak < file.stat().st_size / 4
