"""Old Office and OpenDocument files.

Each sample was built with python-docx, XlsxWriter or python-pptx, and saved again by LibreOffice 7.4.
What is hidden in them reads SECRET or HIDDEN.
"""

from pathlib import Path

import pytest

from adapters.files import read_file
from tests.adapters.files.reading import edited, parts, reason, text, unread
from tests.support.sample_files import unzipped

SAMPLES = unzipped(Path(__file__).with_name("saved_by_libreoffice.zip").read_bytes())


@pytest.mark.parametrize("name", ["lease.doc", "lease.odt"])
def test_a_text_is_read_as_shown(name):
    body, table, end, *around = parts(SAMPLES[name])
    assert body[2] == "Lease\nDeposit is ~~4~~6 weeks.\nRent 950\n1. one\n2. two\n- bul 中文"
    assert (table[1], table[2].split("\n")[1]) == ("Site | Q1 Plan | Q1 Actual", r"Leeds | a\|b | 4")
    assert around == [("header and footer", "", "Draft 3\n页脚"), ("comments", "", "Mei: Too high")]
    assert (end[2], unread(SAMPLES[name]) >= 2) == ("End", True)


def test_clauses_keep_their_numbers():
    assert text(SAMPLES["clauses.doc"]).endswith("\n2.2 Notice is 90 days.")
    assert "\n第二条 年假为十天。\n" in text(SAMPLES["clauses.odt"])


@pytest.mark.parametrize("name", ["prices.xls", "prices.ods"])
def test_a_workbook_is_read_as_shown(name):
    title, table, *rest = parts(SAMPLES[name])
    assert (title, table[1]) == (("sheet 价格", "", "Spring list"), "Site | Item | Price | Due")
    assert table[2].split("\n")[1:3] == [
        "Leeds | ~~gone~~ | $4,002.00 | 04/03/2025",
        "Leeds | ~~4~~6 wk | $5,002.50 | 05/03/2025",
    ]
    assert ("sheet 价格, notes", "", "Note on D4 ($3,001.50): Until March") in rest
    assert rest[-1] == ("sheet F", "k | v", "a | 1\nfiltered | TRUE")
    assert "SECRET" not in text(SAMPLES[name])
    assert unread(SAMPLES[name]) == (5 if name.endswith("xls") else 4)  # its text box is only counted


@pytest.mark.parametrize("name", ["plan.ppt", "plan.odp"])
def test_a_deck_keeps_its_slide_numbers_and_leaves_out_a_hidden_slide(name):
    document = read_file(SAMPLES[name], name)
    assert {section.place for section in document.sections} == {"slide 1", "slide 3"}
    assert document.sections[-1].text.endswith("Speaker notes: Pause")
    assert document.unread >= 2


def test_a_refusal_names_its_cause():
    end = "</manifest:manifest>"
    locked = edited(SAMPLES["lease.odt"], "META-INF/manifest.xml", end, f"<manifest:encryption-data/>{end}")
    flagged = bytearray(SAMPLES["lease.doc"])
    flagged[flagged.index(b"\xec\xa5") + 11] |= 1  # the bit of Word's header that says "encrypted"
    assert reason(locked) == reason(bytes(flagged)) == "password"
    assert reason(SAMPLES["lease.doc"][:600], "lease.doc") == "damaged"
    assert reason(rb"{\rtf1 Rent}", "lease.doc") == "unsupported"
