import gzip
import random

import pytest

from adapters.files.limits import MAX_TEXT_CHARS
from tests.adapters.files.reading import reason, text
from tests.support.sample_files import zipped


@pytest.mark.parametrize(
    ("words", "encoding"),
    [
        ("a", "ascii"),
        ("周五部署", "utf-8"),
        ("周五部署", "utf-8-sig"),
        ("周五部署", "utf-16"),
        ("品名,库存\n青竹茶杯,4471", "gbk"),
        ("名稱,數量\n青竹茶杯,12", "big5"),
        ("品名,在庫\n湯呑み,4472", "shift_jis"),
        ("Zoë’s café mug costs €5", "cp1252"),
        ("name,value\nprice,5 €", "cp1252"),
        ("GIF8 is no image, and %PDF-1.7 no PDF", "ascii"),
    ],
)
def test_text_is_read_as_windows_saves_it(words, encoding):
    assert text(words.replace("\n", "\r\n").encode(encoding)) == words


def test_a_cut_character_costs_only_itself():
    data = "任务已完成，部署到上海机房".encode()
    assert text(data[:-1]) == "任务已完成，部署到上海机�"
    line = "任务 4475 已完成，部署到上海机房\n".encode()
    assert text(line + line[:-2] + b"\n" + line).count("任务 4475") == 3


def test_chinese_after_a_long_english_start_is_read():
    assert text(("all is well\n" * 30_000 + "周五部署").encode()).endswith("周五部署")


def test_a_log_loses_its_colours():
    assert text(b"\x1b[31mFAILED\x1b[0m twice") == "FAILED twice"


@pytest.mark.parametrize(
    "data",
    [
        random.Random(0).randbytes(3000),
        gzip.compress(b"hi", mtime=0),
        b"\x7fELF\2\1\1" + bytes(99),
        zipped({"notes.txt": "hi"}),
        b"\xd0\xcf\x11\xe0" + bytes(99),
    ],
    ids=["noise", "gzip", "program", "zip", "old Office"],
)
def test_other_bytes_are_unsupported_whatever_their_name(data):
    assert reason(data, "notes.txt") == "unsupported"


@pytest.mark.parametrize("name", ["a.txt", "a.csv", "a.html", "a.eml"])
def test_a_blank_file_is_empty(name):
    assert reason(b"", name) == reason(b" \n", name) == "empty"


def test_too_much_text_is_too_large():
    assert reason(b"a" * (MAX_TEXT_CHARS + 1)) == "too_large"


def test_a_stray_byte_does_not_garble_the_rest():
    line = "Die Gebühr für Müller beträgt 40 €.\n"
    assert text(line.encode() + b"It\x92s due\n" + line.encode()) == f"{line}It’s due\n{line}".strip()


def test_radicals_and_ligatures_become_the_letters_that_they_look_like():
    assert text("\u2ed3沙\u2ed4店的\u2f2f资，o\ufb03ce ①".encode()) == "长沙门店的工资，office ①"
