"""Cells as numbers and dates, and totals rows."""

import pytest

from memory.language.cells import cells_of, typed_columns
from memory.language.totals import totals_among


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ("$1,200;$3.50;($40);-$5;$(6);$ -;", [1200, 3.5, -40, -5, -6, None, None]),
        ("1.200 €;3,50 €;1.234.567,8 €;−2 €;7,- €", [1200, 3.5, 1234567.8, -2, 7]),
        ("1 200,5;1\u202f000;1,200", [1200.5, 1000, 1.2]),
        ("CHF 1'200.50;¥300;￥２００;15元;1,23,456", [1200.5, 300, 200, 15, 123456]),
        ("1,200;2,500", [1200, 2500]),
        ("1.200 €;800 €", [1200, 800]),
        ("1.200;2.500", [1.2, 2.5]),
        ("0,125;1,250", [0.125, 1.25]),
        ("12%;.5%;1E+3;TBD;40-", [12, 0.5, 1000, None, -40]),
        ("01234;20095", ["01234", "20095"]),
        ("V752;V753", ["V752", "V753"]),
        (
            "2027-01-09;2027/2/3;2027年3月4日;05.04.2027",
            ["2027-01-09", "2027-02-03", "2027-03-04", "2027-04-05"],
        ),
        ("01.02.2027;03.04.27", ["2027-02-01", "2027-04-03"]),
        ("4-Mar-25;Mar 5, 2025;6 March 2025 9:05", ["2025-03-04", "2025-03-05", "2025-03-06 09:05"]),
        ("1/2/2027;13/2/2027", ["2027-02-01", "2027-02-13"]),
        ("1/2/27;2/13/27 2:30 PM", ["2027-01-02", "2027-02-13 14:30"]),
        ("1/2/2027;3/4/2027", ["1/2/2027", "3/4/2027"]),
    ],
)
def test_a_column_is_read_as_its_writer_meant_it(cells, values):
    assert typed_columns([cells.split(";")])[0].values == values


def test_the_other_columns_decide_a_doubtful_decimal_mark():
    assert typed_columns([["1.200", "2.500"], ["3,5", "4,25"]])[0].values == [1200, 2500]


def test_units_and_cells_without_a_value_keep_their_words():
    assert typed_columns([["$5", "6 €", "7k", "TBD", ""]])[0].labels == ["$", "€", "k", "TBD", None]


def test_a_row_keeps_its_bars_and_blanks_and_loses_what_is_struck():
    assert cells_of(r" | a\|b | ~~4~~6 | ") == ["", "a|b", "6", ""]


@pytest.mark.parametrize(
    ("table", "totals"),
    [
        ("A,x,1;B,y,2;Total,,3", [2]),
        ("A,x,1;B,y,2;合计,,99", [2]),
        ("Total,,3;A,x,1;B,y,2", [0]),
        ("A,x,1;B,y,2;,,3", [2]),
        ("A,x,1;B,y,2;,,4", []),
        ("A,x,1;B,y,2;C,z,3", []),
        ("A,x,5;Total Energies,y,5;Total,z,7;B,x,1", []),
        ("EU,x,1;EU,y,2;EU,Subtotal,3;US,x,4;US,Subtotal,4;Grand total,,7", [2, 4, 5]),
        ("EU,1;EU,2;EU Total,3;US,4;US Total,4;Asia,6;Asia,6", [2, 4]),
        ("Good,9;Average,4;Fair,3;Poor,2;Awful,1", []),
        ("Good,9;Average,4;Poor,2", []),
        ("Acme,9;Borg,4;Total Energies,2", []),
        ("Acme,x,9;Borg,y,4;Total Energies,,2", []),
        ("A,x,1;B,y,3;Total,,4;Average,,2", [2, 3]),
        ("A,10;B,20;Total,=SUM(B2:B3)", [2]),
    ],
)
def test_totals_rows_are_told_from_data(table, totals):
    rows = [row.split(",") for row in table.split(";")]
    assert totals_among(rows, typed_columns(list(zip(*rows, strict=True)))) == totals
