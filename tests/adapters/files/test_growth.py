"""A small file cannot become a large database."""

from email.message import EmailMessage

from adapters.files.limits import MAX_PLACE_CHARS
from tests.adapters.files.reading import parts, reason
from tests.support.sample_files import pdf, unzipped, word_document, workbook, zipped


def test_an_attachments_long_name_is_cut_but_keeps_its_type_and_page():
    message = EmailMessage()
    message.add_attachment(pdf("Rent"), "application", "pdf", filename="lease.pdf")
    data = message.as_bytes().replace(b"lease.pdf", b"lease" * 10_000 + b".pdf")
    (_, _, cover), (place, _, _) = parts(data, "a.eml")
    assert (len(place), place[:5], place[-12:]) == (MAX_PLACE_CHARS, "lease", ".pdf, page 1")
    assert len(cover) < 2 * MAX_PLACE_CHARS


def test_a_sheets_long_name_is_cut():
    files = unzipped(workbook(Prices=[["Lamp"]]))
    files["xl/workbook.xml"] = files["xl/workbook.xml"].replace(b"Prices", b"Prices" * 10_000)
    assert [len(place) for place, _, _ in parts(zipped(files))] == [MAX_PLACE_CHARS]


def test_a_value_that_a_small_file_repeats_is_too_large():
    assert reason(workbook(Sheet=[["word " * 6_000]] * 30)) == "too_large"


def test_a_small_file_of_countless_sections_is_too_large():
    files = unzipped(word_document("X"))
    table = b"<w:tbl><w:tr><w:tc><w:p><w:r><w:t>a</w:t></w:r></w:p></w:tc></w:tr></w:tbl><w:p/>"
    files["word/document.xml"] = files["word/document.xml"].replace(b"<w:body>", b"<w:body>" + table * 8_000)
    assert reason(zipped(files)) == "too_large"
