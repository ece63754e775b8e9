import io

import openpyxl
import pytest

from adapters.files import fact_lists, formats
from adapters.files.fact_lists import facts_in
from memory.errors import LoreError
from tests.support.sample_files import saved, workbook

FACTS = ["wifi = kiwi42", "door = 0042"]


@pytest.fixture
def without_a_child(monkeypatch):
    monkeypatch.setattr(fact_lists, "read_tables", formats.tables_in)


@pytest.mark.usefixtures("without_a_child")
class TestCsv:
    @pytest.mark.parametrize(
        "saved",
        [
            "wifi,kiwi42\ndoor,0042",
            "Office FAQ\n\nwifi,kiwi42\ndoor,0042",
            "Office FAQ;\nUpdated;March\n;\nQuestions;Answers:\nwifi;kiwi42\ndoor;0042",
            "序号,问题,答案\n1,wifi,kiwi42\n2,door,0042",
            "Value,Name,Owner\nkiwi42,wifi,Mei\n0042,door,",
            "Topic,Question,Answer\nIT,wifi,kiwi42\nIT,door,0042",
            ",name,value\n0,wifi,kiwi42\n,name,value\n1,door,0042\n2,wifi,kiwi42",
            "Fact\nwifi = kiwi42\ndoor = 0042",
        ],
    )
    def test_titles_headers_and_other_columns_are_left_out(self, saved):
        assert facts_in(saved.encode(), "faq.csv") == FACTS

    @pytest.mark.parametrize(
        ("saved", "message"),
        [
            ("name,value\n\nwifi,", "Row 3 has no value for 'wifi'; add one"),
            ("name,value\n,kiwi42", "Row 2 has no name for 'kiwi42'"),
            ("name,value\nrent,1,200", "Row 2 has a cell too many, '200'; put"),
            ("wifi,kiwi42\nrent,1,200", "Row 2 has a cell too many, '200'; put"),
            ("wifi,kiwi42,Mei\ndoor,0042,Bo", "Row 1 does not have two cells"),
            (
                "We ship on Friday\nLunch is at noon, upstairs",
                "Row 1 does not .* save one fact a line as .txt",
            ),
            ("Question,What we say\nwifi,kiwi42", "Row 1 may be a header or a fact"),
            ("wifi,kiwi42\nname,value\ndoor,0042", "Row 2 names the columns"),
            ("wifi,kiwi42\nWiFi,plum77", "Row 2 gives 'WiFi' another value than row 1"),
            ('name,value\nwifi,"kiwi42\ndoor,0042', "Row 2 has a stray quotation mark"),
            ("Answer\nkiwi42", "Row 1 names only one column"),
            ("name,value\n", "holds no facts"),
        ],
    )
    def test_what_is_ambiguous_is_refused_by_its_row(self, saved, message):
        with pytest.raises(LoreError, match=message):
            facts_in(saved.encode(), "faq.csv")


def test_a_text_file_gives_a_fact_a_line():
    data = "- We ship on Friday, at noon\r\n\r\n wifi = kiwi42 \r\n".encode("utf-8-sig")
    assert facts_in(data, "facts.txt") == ["We ship on Friday, at noon", "wifi = kiwi42"]


def test_excels_unicode_text_is_a_table():
    assert facts_in("问题\t答案\r\nwifi\tkiwi42\r\ndoor\t0042\r\n".encode("utf-16"), "faq.txt") == FACTS


def test_each_sheet_has_its_own_header_and_is_named_in_an_error():
    one, two = [["Q", "A"], ["wifi", "kiwi42"]], [["Codes"], ["name", "value"], ["door", (42, "0000")]]
    assert facts_in(workbook(One=one, Blank=[], Two=two), "faq.xlsx") == FACTS
    with pytest.raises(LoreError, match="Row 4 of sheet Two has no value"):
        facts_in(workbook(One=one, Two=[*two, ["safe"]]), "faq.xlsx")


@pytest.mark.usefixtures("without_a_child")
class TestWorkbook:
    FAQ = (("name", "value"), ("wifi", "kiwi42"), ("door", "0042"))

    def test_a_cover_sheet_is_left_out(self):
        assert facts_in(workbook(About=[["Exported in March"], ["Draft"]], FAQ=self.FAQ), "a") == FACTS

    def test_a_sheet_that_may_be_a_cover_or_facts_is_refused(self):
        with pytest.raises(LoreError, match="Row 1 of sheet About may be a cover"):
            facts_in(workbook(About=[["Author", "Mei"]], FAQ=self.FAQ), "a")

    def test_a_struck_row_is_no_fact(self):
        book = openpyxl.load_workbook(io.BytesIO(workbook(FAQ=[*self.FAQ, ["wifi", "plum77"]])))
        for cell in book["FAQ"][4]:
            cell.font = openpyxl.styles.Font(strike=True)
        assert facts_in(saved(book), "a") == FACTS
