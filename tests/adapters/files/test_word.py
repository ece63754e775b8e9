import io

import docx
import pytest
from PIL import Image

from adapters.files import UnreadableFile
from adapters.files.formats import document_in
from tests.adapters.files.reading import edited, parts, text, unread
from tests.support.sample_files import encoded, fill, saved, unzipped, word_document, zipped

W = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'


def run(words, style=""):
    return f'<w:r><w:rPr>{style}</w:rPr><w:t xml:space="preserve">{words}</w:t></w:r>'


def with_body(xml):
    return edited(word_document("X"), "word/document.xml", "<w:p><w:r><w:t>X</w:t></w:r></w:p>", xml)


def clause(content, level=0, mark=""):
    number = f'<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="1"/></w:numPr>'
    return f"<w:p><w:pPr>{number}<w:rPr>{mark}</w:rPr></w:pPr>{content}</w:p>"


def numbered(body, *levels, start=1):
    defined = "".join(
        f'<w:lvl w:ilvl="{n}"><w:start w:val="{start}"/><w:numFmt w:val="{kind}"/>'
        f'<w:lvlText w:val="{pattern}"/></w:lvl>'
        for n, (kind, pattern) in enumerate(levels)
    )
    numbering = (
        f'<w:numbering {W}><w:abstractNum w:abstractNumId="0">{defined}</w:abstractNum>'
        '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num></w:numbering>'
    )
    return zipped(unzipped(with_body(body)) | {"word/numbering.xml": numbering})


@pytest.mark.parametrize("style", ["<w:strike/>", "<w:dstrike/>"])
def test_struck_text_is_marked(style):
    assert text(with_body(f"<w:p>{run('4', style)}{run('6 weeks')}</w:p>")) == "~~4~~6 weeks"


def test_text_that_is_hidden_directly_or_by_its_style_is_left_out_and_counted():
    document = docx.Document()
    document.styles["Quote"].font.hidden = True
    document.add_paragraph("Lamp costs 100").add_run(", or 80").font.hidden = True
    document.add_paragraph("Floor price", "Quote").add_run("Firm").font.hidden = False
    assert (text(saved(document)), unread(saved(document))) == ("Lamp costs 100\nFirm", 2)


def test_clauses_have_the_numbers_of_the_page():
    body = "".join(clause(run(words), level) for words, level in [("A", 0), ("B", 0), ("C", 1), ("D", 2)])
    data = numbered(body, ("decimal", "%1."), ("decimal", "%1.%2"), ("lowerRoman", "%3."))
    assert text(data) == "1. A\n2. B\n2.1 C\ni. D"


@pytest.mark.parametrize(("start", "spelt"), [(2, "二"), (10, "十"), (21, "二十一"), (105, "一百零五")])
def test_a_chinese_clause_has_its_number_in_chinese(start, spelt):
    data = numbered(clause(run("年假10天")), ("chineseCounting", "第%1条"), start=start)
    assert text(data) == f"第{spelt}条 年假10天"


@pytest.mark.parametrize("change", ["del", "moveFrom"])
def test_a_clause_that_was_deleted_or_moved_away_takes_no_number(change):
    old = run("Old").replace("w:t", "w:delText") if change == "del" else run("Old")
    gone = clause(f"<w:{change}>{old}</w:{change}>", mark=f"<w:{change}/>")
    assert text(numbered(clause(run("A")) + gone + clause(run("B")), ("decimal", "%1."))) == "1. A\n2. B"


def test_a_row_that_starts_late_keeps_its_columns():
    def row(*cells, before=0):
        inner = "".join(f"<w:tc><w:p>{run(cell)}</w:p></w:tc>" for cell in cells)
        return f'<w:tr><w:trPr><w:gridBefore w:val="{before}"/></w:trPr>{inner}</w:tr>'

    data = with_body(f"<w:tbl>{row('Debit', 'Credit')}{row('75', before=1)}</w:tbl>")
    assert parts(data) == [("table 1", "Debit | Credit", " | 75")]


def test_merged_cells_name_their_columns_and_carry_their_value():
    document = docx.Document()
    table = document.add_table(4, 3)
    fill(table, [["Site", "Q1", ""], ["", "Plan", "Actual"], ["Leeds", "1", "2"], ["", "3", "4"]])
    for first, last in [((0, 0), (1, 0)), ((0, 1), (0, 2)), ((2, 0), (3, 0))]:
        table.cell(*first).merge(table.cell(*last))
    assert parts(saved(document)) == [
        ("table 1", "Site | Q1 Plan | Q1 Actual", "Leeds | 1 | 2\nLeeds | 3 | 4")
    ]


def test_a_text_box_is_read_once():
    box = f"<w:pict><w:txbxContent><w:p>{run('One crate')}</w:p></w:txbxContent></w:pict>"
    forms = f'<mc:Choice Requires="wps">{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback>'
    assert (
        text(with_body(f"<w:p><w:r><mc:AlternateContent>{forms}</mc:AlternateContent></w:r></w:p>"))
        == "One crate"
    )


def test_a_picture_is_counted_and_is_named_as_the_cause_if_there_is_nothing_else():
    document = docx.Document()
    document.add_picture(io.BytesIO(encoded(Image.new("RGB", (9, 9)))))
    with pytest.raises(UnreadableFile, match="only pictures"):
        document_in(saved(document), "scan.docx")
    document.add_paragraph("The door")
    assert unread(saved(document)) == 1


def test_a_heading_takes_its_number_from_its_style():
    heading = f'<w:p><w:pPr><w:pStyle w:val="Heading1"/></w:pPr>{run("总则")}</w:p>'
    number = '<w:numPr><w:numId w:val="1"/></w:numPr><w:outlineLvl w:val="0"/>'
    data = numbered(heading * 2, ("chineseCounting", "第%1章"))
    assert (
        text(edited(data, "word/styles.xml", '<w:outlineLvl w:val="0"/>', number))
        == "第一章 总则\n第二章 总则"
    )
