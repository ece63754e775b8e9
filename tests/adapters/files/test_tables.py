import pytest

from adapters.files import UnreadableFile, read_tables
from tests.adapters.files.reading import parts, reason, text
from tests.support.sample_files import pdf, workbook


@pytest.mark.parametrize(
    "saved",
    [
        'Item,Price\nLamp,"4,50"\nDesk lamp,120',
        "\ufeffItem;Price\r\nLamp;4,50\r\nDesk lamp;120\r\n",
        "Item\tPrice\rLamp\t4,50\rDesk lamp\t120",
        "sep=^\nItem^Price\nLamp^4,50\nDesk lamp^120",
        ',,,,\n,Item,,Price,\n\n,Lamp,,"4,50",\n,"Desk\nlamp",,120,\n,,,,',
        'Item, Price \nLamp, "4,50"\n Desk lamp , 120',
    ],
    ids=["commas", "semicolons", "tabs", "sep line", "padding and a line break", "spaces"],
)
def test_a_csv_file_is_one_table_however_it_is_saved(saved):
    assert parts(saved.encode(), "prices.CSV") == [("", "Item | Price", "Lamp | 4,50\nDesk lamp | 120")]


@pytest.mark.parametrize("above", ["Spring list,,", "Details,,Values", "Details,Values,"])
def test_a_title_or_a_row_of_groups_is_not_the_header(above):
    assert parts(f"{above}\nItem,Shop,Price\nLamp,Ely,45".encode(), "a.csv")[1][1] == "Item | Shop | Price"


def test_an_empty_cell_keeps_its_column():
    assert text(b"a,b,c\n1,,3\n,2,", "a.csv") == "1 |  | 3\n | 2 | "


def test_a_table_of_one_row_or_one_column_has_no_header():
    assert parts(b"Lamp,45", "a.csv") == [("", "", "Lamp | 45")]
    assert parts(b"Lamp\nDesk", "a.csv") == [("", "", "Lamp\nDesk")]


@pytest.mark.parametrize(
    ("rows", "read"),
    [
        ('"Lamp,45\nDesk,120', '"Lamp | 45\nDesk | 120'),
        ('"Lamp,45\n"Desk, oak",120', '"Lamp | 45\nDesk, oak | 120'),
        ('Lamp,"45\nScreen 24",120', 'Lamp | "45\nScreen 24" | 120'),
        ('Lamp,"45\nor less, in May"\nDesk,120', "Lamp | 45 or less, in May\nDesk | 120"),
    ],
)
def test_a_stray_quotation_mark_joins_no_rows(rows, read):
    assert text(f"Item,Price\n{rows}".encode(), "a.csv") == read


def test_a_small_file_that_spans_too_many_cells_is_too_large():
    assert reason(b"sep=,\n" + b"a," * 3000 + b"\nb" * 3000, "a.csv") == "too_large"


def test_read_tables_gives_rows_for_a_table_and_text_for_lines():
    tables = read_tables(workbook(A=[[None, "wifi", 42]], B=[["door", 7]]), "a")
    assert [table.rows for table in tables] == [{1: ["wifi", "42"]}, {1: ["door", "7"]}]
    assert read_tables(b"We ship on Friday, at noon", "a.txt") == "We ship on Friday, at noon"
    with pytest.raises(UnreadableFile, match=r"save it as \.xlsx or CSV"):
        read_tables(pdf("words"), "a.csv")


def test_excels_unicode_text_is_a_table():
    assert parts("Item\tPrice\r\nLamp\t45\r\n".encode("utf-16"), "a.txt") == [
        ("", "Item | Price", "Lamp | 45")
    ]
