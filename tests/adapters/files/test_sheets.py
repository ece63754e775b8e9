import io

import pytest
import xlsxwriter

from adapters.files.limits import MAX_TEXT_CHARS
from tests.adapters.files.reading import edited, parts, reason, text, unread
from tests.support.sample_files import unzipped, workbook, zipped

PRICES = [["Item", "Price"], ["Lamp", 45], ["Desk", 120]]
PRICE_TABLE = ("Item | Price", "Lamp | 45\nDesk | 120")


@pytest.fixture
def book():
    return xlsxwriter.Workbook(io.BytesIO(), {"in_memory": True})


def sheet_of(book, rows, name=None):
    sheet = book.add_worksheet(name)
    for number, row in enumerate(rows):
        sheet.write_row(number, 0, row)
    return sheet


def closed(book):
    book.close()
    return book.filename.getvalue()


def tables(data):
    return [part[1:] for part in parts(data)]


def test_struck_cells_and_letters_are_marked(book):
    sheet, struck = sheet_of(book, PRICES), book.add_format({"font_strikeout": True})
    sheet.write("B2", 45, struck)
    sheet.write_rich_string("B3", struck, "4", "6")
    assert text(closed(book)) == "Lamp | ~~45~~\nDesk | ~~4~~6"


def test_hidden_sheets_columns_and_rows_are_left_out_with_their_notes_and_counted(book):
    sheet = sheet_of(book, [[*row, "floor", "cost"] for row in PRICES] + [["Safe", 1]])
    sheet.set_column("C:Z", options={"hidden": True})
    sheet.set_row(3, options={"hidden": True})
    sheet.write_comment("C2", "never less")
    sheet_of(book, [["Old"]]).hide()
    assert (tables(data := closed(book)), unread(data)) == ([PRICE_TABLE], 4)


@pytest.mark.parametrize("folded_by", ["filter", "table", "outline"])
def test_rows_that_are_only_folded_away_stay(book, folded_by):
    sheet = sheet_of(book, PRICES)
    sheet.set_row(1, options={"hidden": True, "level": int(folded_by == "outline")})
    if folded_by == "filter":
        sheet.autofilter("A1:B3")
    elif folded_by == "table":
        sheet.add_table("A1:B3", {"columns": [{"header": name} for name in PRICES[0]]})
    assert (tables(data := closed(book)), unread(data)) == ([PRICE_TABLE], 0)


def test_a_hidden_row_below_a_filter_is_left_out(book):
    sheet = sheet_of(book, [*PRICES, ["Floor", 30]])
    sheet.autofilter("A1:B3")
    sheet.set_row(3, options={"hidden": True})
    assert tables(closed(book)) == [PRICE_TABLE]


def test_a_merged_cell_is_in_each_of_its_rows_and_a_merged_title_stands_once(book):
    sheet = sheet_of(book, [[], ["Site", "Item"], ["", "Lamp"], ["", "Desk"]])
    sheet.merge_range("A1:B1", "Stock")
    sheet.merge_range("A3:A4", "Leeds")
    assert tables(closed(book)) == [("", "Stock"), ("Site | Item", "Leeds | Lamp\nLeeds | Desk")]


def test_a_merged_cell_cannot_multiply_a_small_file(book):
    sheet_of(book, [["", 1]] * 200).merge_range("A1:A200", "word " * 1_000)
    assert reason(closed(book)) == "too_large"


def test_notes_and_text_boxes_stand_apart_from_the_rows(book):
    sheet = sheet_of(book, PRICES, "Prices")
    sheet.write_comment("B2", "Until March")
    sheet.insert_textbox("E2", "Ask Mei")
    assert parts(closed(book)) == [
        ("sheet Prices", *PRICE_TABLE),
        ("sheet Prices, notes", "", "Note on B2 (45): Until March"),
        ("sheet Prices, text boxes", "", "Ask Mei"),
    ]


def test_a_formula_gives_its_result_or_else_itself(book):
    sheet_of(book, [[3, "=A1*45"]]).write_formula("C1", "=A1*2", value=6)
    assert text(closed(book)) == "3 | =A1*45 | 6"
    assert text(workbook(Sheet=[[3, "=A1*45"]])) == "3 | =A1*45"


def test_a_zero_that_excel_calculated_is_a_result(book):
    sheet_of(book, [[3, "=A1-3"]])
    assert text(edited(closed(book), "xl/workbook.xml", ' fullCalcOnLoad="1"', "")) == "3 | 0"


def test_a_strict_workbook_and_one_with_an_odd_style_are_read():
    usual, strict = b"schemas.openxmlformats.org/spreadsheetml/2006/", b"purl.oclc.org/ooxml/spreadsheetml/"
    data = workbook(Prices=PRICES)
    assert tables(zipped({name: part.replace(usual, strict) for name, part in unzipped(data).items()})) == [
        PRICE_TABLE
    ]
    assert tables(edited(data, "xl/styles.xml", "</fills>", "<fill/></fills>")) == [PRICE_TABLE]


def test_each_table_on_a_sheet_has_its_own_title_and_header():
    rows = [*PRICES, [], ["Suppliers"], [], ["Name", 2025], ["Acme", 7], [], ["Source: Mei"]]
    assert tables(workbook(Sheet=rows)) == [
        *(PRICE_TABLE, ("", "Suppliers"), ("Name | 2025", "Acme | 7"), ("", "Source: Mei"))
    ]


def test_a_bold_row_after_an_empty_one_heads_a_table_of_words(book):
    sheet = sheet_of(book, [["Name", "Team"], ["Mei", "Sales"], [], [], ["Oak", "Upstairs"]])
    sheet.write_row("A4", ["Room", "Floor"], book.add_format({"bold": True}))
    assert tables(closed(book)) == [("Name | Team", "Mei | Sales"), ("Room | Floor", "Oak | Upstairs")]


@pytest.mark.parametrize("value", [5, "$1,200.50", "2025-03-04", "Sales"])
def test_an_empty_row_within_a_table_does_not_end_it(value):
    rows = [["Name", "Value"], [], ["A", value], ["B", value], [], ["C", value], ["D", value]]
    assert [(header, body.count("\n") + 1) for header, body in tables(workbook(Sheet=rows))] == [
        ("Name | Value", 4)
    ]


def test_tables_side_by_side_are_parted():
    rows = [
        [*left, None, *right] for left, right in zip(PRICES, [["Site", "Staff"], ["Ely", 3], []], strict=True)
    ]
    assert tables(workbook(Sheet=rows)) == [PRICE_TABLE, ("Site | Staff", "Ely | 3")]


def test_rows_split_back_into_as_many_cells_as_the_header_has():
    rows = [["a", "b", "c"], ["x | y", "|", "two\nlines"], [None, "ends in \\", None]]
    assert [line.split(" | ") for line in text(workbook(Sheet=rows)).split("\n")] == [
        [r"x \| y", r"\|", "two lines"],
        ["", "ends in \\", ""],
    ]


def test_the_rows_of_a_table_may_hold_more_than_other_text():
    rows = "".join(f"{number},{'word ' * 200}\n" for number in range(2_000))
    assert len(text(f"id,note\n{rows}".encode(), "a.csv")) > MAX_TEXT_CHARS
