import operator
import os
import signal
import subprocess
import sys

import psutil
import pytest
from PIL import Image

from adapters.files import MAX_FILE_BYTES, UnreadableFile, formats, is_media, read_file
from adapters.files.child_process import run_in_child
from memory.records import Document, Section
from tests.support.cli import ROOT
from tests.support.sample_files import deck, encoded, pdf, word_document, workbook

HEAVY = {"torch", "numpy", "anthropic", "discord", "slack_sdk"}


def refusal(call, *arguments, **limits):
    before = psutil.Process().children()
    with pytest.raises(UnreadableFile) as raised:
        call(*arguments, **limits)
    assert set(psutil.Process().children()) <= set(before)
    return raised.value.reason, str(raised.value)


def test_a_document_or_the_cause_of_its_refusal_comes_back_from_the_child():
    assert read_file(pdf("Refunds"), "a.pdf") == Document((Section("Refunds", "page 1"),))
    assert refusal(read_file, pdf("secret", password="sesame"), "a.pdf")[0] == "password"


def test_a_reader_that_hangs_is_stopped():
    reason, message = refusal(run_in_child, signal.pause, seconds=0.3)
    assert (reason, "0.3 seconds" in message) == ("too_large", True)


def test_a_reader_that_crashes_costs_only_its_file():
    assert refusal(run_in_child, os.abort)[0] == "damaged"
    assert run_in_child(len, b"next") == 4


def test_a_reader_that_takes_too_much_memory_is_stopped():
    reason, message = refusal(run_in_child, operator.mul, b"x", 300_000_000, memory=100_000_000)
    assert (reason, "memory" in message) == ("too_large", True)


@pytest.mark.parametrize(
    "build",
    [lambda: word_document("words"), lambda: encoded(Image.effect_noise((64, 64), 9))],
    ids=["Word", "PNG"],
)
def test_a_file_that_is_cut_short_is_damaged(build):
    assert refusal(read_file, build()[:200], "file")[0] == "damaged"


def test_too_many_bytes_are_too_large():
    assert refusal(read_file, bytes(MAX_FILE_BYTES + 1), "file")[0] == "too_large"


def test_what_a_reader_prints_goes_nowhere(capfd):
    assert run_in_child(os.write, 1, b"a quotation") == run_in_child(os.write, 2, b"a quotation") == 11
    assert capfd.readouterr() == ("", "")


def test_the_child_is_given_no_tokens(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "kiwi42")
    assert run_in_child(os.getenv, "ANTHROPIC_API_KEY") is None


def test_the_child_loads_nothing_heavy():
    code = (
        "[[read(data, 'a.eml' if data == b'hi' else 'a') for data in files],"
        " [name for name, module in __import__('sys').modules.items() if module]][1]"
    )
    files = [pdf("a"), word_document("a"), workbook(A=[[1]]), deck("a"), b"hi"]
    loaded = set(run_in_child(eval, code, {"read": formats.document_in, "files": files}))
    assert ("openpyxl" in loaded, loaded & HEAVY) == (True, set())


def test_lores_own_process_loads_no_reader():
    code = "import sys, adapters.files.fact_lists; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True, cwd=ROOT).split())
    assert not loaded & {
        "PIL",
        "pypdfium2",
        "openpyxl",
        "anydoc",
        "office_oxide",
        "xlrd",
        "lxml",
        "chardet",
        *HEAVY,
    }


def test_video_and_audio_are_known_by_name():
    names = ["party.MP4", "memo.m4a", "voice-message.ogg", "app.ts", "mp3", "a.mp4.pdf"]
    assert [name for name in names if is_media(name)] == names[:3]
