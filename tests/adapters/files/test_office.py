import io
from datetime import date, datetime, time, timedelta

import docx
import pptx
import pytest
from PIL import Image

from adapters.files import limits, read_file
from adapters.files.formats import document_in
from tests.adapters.files.reading import edited, parts, reason, text
from tests.support.sample_files import deck, encoded, fill, saved, unzipped, word_document, workbook, zipped

PRICES = [["Item", "Price"], ["Lamp", "45"], ["Desk", "120"]]
PRICE_SECTION = ("Item | Price", "Lamp | 45\nDesk | 120")


def test_word_gives_paragraphs_and_tables_in_order_whatever_its_name():
    assert parts(word_document("Terms", "R&D <ends>", PRICES, "Signed"), "terms.pdf") == [
        ("", "", "Terms\nR&D <ends>"),
        ("table 1", *PRICE_SECTION),
        ("", "", "Signed"),
    ]


def test_word_gives_its_header_and_comments():
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "Draft 3"
    document.add_comment(document.add_paragraph("Rent is 900").runs, "Too high", author="Mei")
    assert parts(saved(document))[1:] == [
        ("header and footer", "", "Draft 3"),
        ("comments", "", "Mei: Too high"),
    ]


def test_word_is_read_with_its_tracked_changes_accepted():
    changes = "<w:del><w:r><w:delText>900</w:delText></w:r></w:del><w:ins><w:r><w:t>950</w:t></w:r></w:ins>"
    assert text(edited(word_document("X"), "word/document.xml", "<w:r><w:t>X</w:t></w:r>", changes)) == "950"


def test_word_gives_its_footnotes():
    data = edited(
        word_document("Rent"), "word/document.xml", "</w:t>", '</w:t><w:footnoteReference w:id="7"/>'
    )
    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/footnotes"
    link = f'<Relationship Id="notes" Type="{kind}" Target="footnotes.xml"/></Relationships>'
    data = edited(data, "word/_rels/document.xml.rels", "</Relationships>", link)
    notes = (
        '<w:footnotes xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">'
        '<w:footnote w:id="7"><w:p><w:r><w:t>Before tax</w:t></w:r></w:p></w:footnote></w:footnotes>'
    )
    assert text(zipped(unzipped(data) | {"word/footnotes.xml": notes})) == "Rent[1]\n[1] Before tax"


def test_excel_gives_every_sheet_with_its_title_apart_from_its_header():
    data = workbook(Prices=[["Spring list"], [], *PRICES], Blank=[], 备注=[["周五部署"]])
    assert parts(data) == [
        ("sheet Prices", "", "Spring list"),
        ("sheet Prices", *PRICE_SECTION),
        ("sheet 备注", "", "周五部署"),
    ]


@pytest.mark.parametrize(
    ("value", "number_format", "shown"),
    [
        (123, "00000", "00123"),
        ("00123", "@", "00123"),
        (123, "@", "123"),
        (600001, "000\\-0000", "060-0001"),
        (0.155, "0%", "16%"),
        (0.155, "0.0%", "15.5%"),
        (0.1 + 0.2, "General", "0.3"),
        (13800138000, "General", "13800138000"),
        (1234.5, '"$"#,##0.00', "$1,234.50"),
        (1234.5, "#,##0.00\\ [$€-407]", "1,234.50 €"),
        (-1234.5, "#,##0_);[Red]\\(#,##0\\)", "(1,235)"),
        (-5, "0;[Red]0", "-5"),
        (2500000, '0.0,,"M"', "2.5M"),
        (1.5, "0.##", "1.5"),
        (0.00012, "0.00E+00", "0.00012"),
        (True, "General", "TRUE"),
        (date(2025, 3, 4), "mm-dd-yy", "2025-03-04"),  # Excel's short date, which has no order of its own
        (date(2025, 3, 4), "dd/mm/yyyy", "04/03/2025"),
        (date(2025, 3, 4), "[$-409]mmmm\\ d\\,\\ yyyy;@", "March 4, 2025"),
        (date(2025, 3, 4), 'yyyy"年"m"月"d"日"', "2025年3月4日"),
        (datetime.fromisoformat("2025-03-04 15:07"), "yyyy-mm-dd hh:mm", "2025-03-04 15:07"),
        (time(15, 7), "h:mm AM/PM", "3:07 PM"),
        (timedelta(hours=30, minutes=5), "[h]:mm:ss", "30:05:00"),
    ],
)
def test_a_cell_is_read_as_shown(value, number_format, shown):
    assert text(workbook(Sheet=[[(value, number_format)]])) == shown


def test_a_date_in_a_built_in_chinese_format_is_no_serial_number():
    data = workbook(Sheet=[[(45720, "0.00")]])
    assert text(edited(data, "xl/styles.xml", 'numFmtId="2"', 'numFmtId="31"')) == "2025-03-04"


def test_a_sheet_that_understates_its_size_is_read_whole():
    data = edited(workbook(Prices=PRICES), "xl/worksheets/sheet1.xml", 'ref="A1:B3"', 'ref="A1"')
    assert parts(data) == [("sheet Prices", *PRICE_SECTION)]


def test_a_slide_gives_its_groups_notes_and_tables():
    presentation = pptx.Presentation(io.BytesIO(deck("Roadmap", "Costs")))
    slide = presentation.slides[1]
    slide.shapes.add_group_shape().shapes.add_group_shape().shapes.add_textbox(0, 0, 9, 9).text = "one\vtwo"
    slide.notes_slide.notes_text_frame.text = "Pause here"
    fill(slide.shapes.add_table(3, 2, 0, 0, 90, 90).table, PRICES)
    assert parts(saved(presentation)) == [
        ("slide 1", "", "Roadmap"),
        ("slide 2", "", "Costs\none\ntwo"),
        ("slide 2", *PRICE_SECTION),
        ("slide 2", "", "Speaker notes: Pause here"),
    ]


def test_an_office_file_with_a_password_is_refused_for_that():
    assert reason(b"\xd0\xcf\x11\xe0" + bytes(99) + "EncryptedPackage".encode("utf-16-le")) == "password"


def test_a_zip_bomb_is_refused_before_it_is_unpacked():
    assert reason(zipped({"word/document.xml": bytes(limits.MAX_UNPACKED_BYTES + 1)})) == "too_large"


def test_sheets_share_the_limit_on_text():
    rows = [["a" * 30_000]] * 20
    assert reason(workbook(One=rows, Two=rows)) == "too_large"


def test_an_entity_in_a_document_reads_no_file_of_the_server(tmp_path):
    (tmp_path / "secret").write_text("kiwi42")
    entity = f'<!DOCTYPE d [<!ENTITY x SYSTEM "{(tmp_path / "secret").as_uri()}">]><w:document '
    data = edited(word_document("Rent X"), "word/document.xml", "<w:document ", entity)
    with pytest.raises(limits.UnreadableFile, match="damaged"):
        read_file(edited(data, "word/document.xml", "Rent X", "Rent &x;"), "lease.docx")


def test_a_slide_of_pictures_alone_counts_as_not_read():
    presentation = pptx.Presentation(io.BytesIO(deck("Intro", "", "")))
    presentation.slides[1].shapes.add_picture(io.BytesIO(encoded(Image.new("RGB", (9, 9)))), 0, 0)
    assert document_in(saved(presentation), "a.pptx").unread == 1


def test_a_hidden_slide_or_shape_is_left_out_and_counted():
    presentation = pptx.Presentation(io.BytesIO(deck("Old plan", "New plan")))
    presentation.slides[0].element.set("show", "0")
    box = presentation.slides[1].shapes.add_textbox(0, 0, 9, 9)
    box.text = "Floor price"
    box.element[0][0].set("hidden", "1")
    assert parts(data := saved(presentation)) == [("slide 2", "", "New plan")]
    assert document_in(data, "a.pptx").unread == 2


def test_a_slide_gives_its_struck_words_and_its_equations():
    equation = (
        '<a14:m xmlns:a14="http://schemas.microsoft.com/office/drawing/2010/main">'
        '<m:oMath xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math">'
        "<m:r><m:t>b=2s</m:t></m:r></m:oMath></a14:m>"
    )
    runs = f'<a:r><a:rPr strike="sngStrike"/><a:t>4</a:t></a:r><a:r><a:t>6 if </a:t></a:r>{equation}'
    assert (
        text(edited(deck("X"), "ppt/slides/slide1.xml", "<a:r><a:t>X</a:t></a:r>", runs)) == "~~4~~6 if b=2s"
    )
