import pytest

from adapters.files import limits
from adapters.files.formats import document_in
from tests.adapters.files.reading import parts, reason, text, unread
from tests.support.sample_files import drawn_pdf, pdf, photographed, written

SCAN = photographed() + written("Scanned with PocketScan", y=30)


def test_each_page_with_text_is_a_section_under_its_own_number():
    assert parts(pdf("Refunds take", "", "five days")) == [
        ("page 1", "", "Refunds take"),
        ("page 3", "", "five days"),
    ]


@pytest.mark.parametrize("algorithm", ["RC4-128", "AES-128", "AES-256"])
def test_a_pdf_that_opens_without_a_password_is_read(algorithm):
    assert text(pdf("no printing", password="", owner_password="o", algorithm=algorithm)) == "no printing"


def test_a_locked_blank_or_cut_pdf_is_refused_for_that_cause():
    files = pdf("secret", password="sesame"), pdf(""), pdf("words")[:60]
    assert [reason(data) for data in files] == ["password", "empty", "damaged"]


def test_a_chinese_font_that_is_not_embedded_is_read():
    assert (
        text(drawn_pdf(f"BT /Chinese 12 Tf 72 400 Td <{'收入增长'.encode('gbk').hex()}> Tj ET")) == "收入增长"
    )


def test_a_form_gives_each_value_with_its_label():
    fields = [
        "/FT /Tx /T (Text1) /V (4493 euros) /Rect [200 395 300 410]",
        "/FT /Tx /T (Text2) /TU (Buyer) /V (Mei) /Rect [200 295 300 310]",
        "/FT /Tx /T (Blank) /Rect [200 195 300 210]",
        "/FT /Btn /T (Paid) /V /Off /AS /Off /Rect [200 95 210 105]",
        "/FT /Btn /T (Urgent) /V /Yes /AS /Yes /AP << /N << /Yes 9 0 R >> >> /Rect [200 45 210 55]",
    ]
    lines = text(drawn_pdf(written("Amount:"), fields=fields)).splitlines()
    assert lines == ["Amount:", "Amount: 4493 euros", "Buyer: Mei", "Urgent: Yes"]


@pytest.mark.parametrize("page", [SCAN, "100 100 9 9 re f " * 60], ids=["scan", "outlines"])
def test_a_page_without_real_text_is_a_picture(page):
    (section,) = document_in(drawn_pdf(page), "file").sections
    assert (section.place, section.text) == ("page 1", "")
    assert section.picture.height > 1000


@pytest.mark.parametrize(
    "page",
    [
        photographed(60, 60) + written("Thanks"),
        photographed() + written("recognised words " * 5) + written("more " * 20, 300),
    ],
    ids=["logo", "scan with a text layer"],
)
def test_a_page_with_real_text_needs_no_picture(page):
    (section,) = document_in(drawn_pdf(page), "file").sections
    assert (bool(section.text), section.picture) == (True, None)


def test_scans_past_the_limit_are_counted_and_later_text_is_still_read(monkeypatch):
    monkeypatch.setattr(limits, "MAX_PICTURES", 2)
    document = document_in(drawn_pdf(*[SCAN] * 5, written("The end")), "file")
    assert [section.place for section in document.sections] == ["page 1", "page 2", "page 6"]
    assert document.unread == 3


def test_too_many_pages_or_characters_are_too_large(monkeypatch):
    assert reason(pdf(*["a"] * (limits.MAX_PAGES + 1))) == "too_large"
    monkeypatch.setattr(limits, "MAX_TEXT_CHARS", 15)
    assert reason(pdf("ten letters", "ten letters")) == "too_large"


def test_a_line_through_letters_strikes_them_but_an_underline_or_a_grid_does_not():
    lines = {"72 402.6 5 0.5": "~~4~~6 weeks", "72 398.5 40 0.5": "46 weeks", "0 402.6 600 0.5": "46 weeks"}
    assert {line: text(drawn_pdf(f"{written('46 weeks')}{line} re f")) for line in lines} == lines


def test_a_reviewers_strike_and_comment_are_read():
    mark = "/Subtype /StrikeOut /Rect [72 398 77 408] /QuadPoints [72 408 77 408 72 398 77 398]"
    data = drawn_pdf(written("46 weeks"), fields=[f"{mark} /T (Mei) /Contents (Agreed)"])
    assert parts(data) == [("page 1", "", "~~4~~6 weeks"), ("page 1, comments", "", "Mei: Agreed")]


def test_a_figure_among_text_is_counted_but_a_logo_or_a_backdrop_is_not():
    words = written("many words " * 8) + written("more words " * 8, y=380)
    assert [
        unread(drawn_pdf(photographed(*size) + words)) for size in [(300, 300), (40, 40), (600, 800)]
    ] == [1, 0, 0]
