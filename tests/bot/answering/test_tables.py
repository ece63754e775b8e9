"""A table is computed, not sampled."""

import re

import pytest

from memory.ingest import gate
from memory.records import Document, File, Section
from memory.store import scratch_table
from memory.store.talk import files
from tests.bot.answering.test_thorough import read_all
from tests.support.channels import SampleChannel
from tests.support.claude_scripts import in_turn
from tests.wire.claude import Says

COSTS = [1000 + 7 * number for number in range(400)]
ROWS = [f"Vendor {n} | ${cost:,}.00 | 2027-{n % 12 + 1:02}-09" for n, cost in enumerate(COSTS)]
VENDORS = Section("\n".join([*ROWS, f"Total | ${sum(COSTS):,}.00 | "]), "sheet A", "Vendor | Cost | Renews")
SUPPLIERS = Section("Borg | 4\nAcme | 5", "sheet A", "Supplier | Cost")
TOTAL = "What is the total cost in vendors.xlsx?"


@pytest.fixture
async def served(claude, open_served):
    return await open_served(LORE_BUDGET=2500, LORE_TOKEN_FACTOR=1)


def share(room, *sections, name="vendors.xlsx"):
    message = room.say("Mei", "here", files=(File(file := room.message("Mei", "").id, name),))
    gate.admit_file(room.channel, message.id, file, Document(sections))
    return message


def line_with(request, words):
    """The number of the passage that holds the words, in any of its rows."""
    return int(re.findall(r"^\[(\d+)\]", request.text[: request.text.index(words)], re.M)[-1])


def querying(sql, words="Renews", **more):
    return lambda request: Says(tools=[("table", {"line": line_with(request, words), "sql": sql} | more)])


def result(claude):
    return claude.questions[-1].body["messages"][-1]["content"][0]["content"]


def offered(claude):
    return [tool["name"] for tool in claude.questions[-1].body["tools"]]


async def test_a_sum_is_over_all_rows_but_the_total_and_its_citation_says_so(served, claude):
    share(served, Section("Our vendors", "sheet A"), VENDORS)
    sql = """SELECT sum("Cost"), sum(Renews LIKE '%-01-%') FROM t"""
    claude.answer = in_turn(querying(sql), lambda r: f"So much [{line_with(r, f'{sum(COSTS)} | 34')}].")
    answer = await served.ask(TOTAL)
    assert "Vendor 200" not in claude.questions[0].text and answer.prompt.tokens <= 2500
    assert "Totals rows left out, so as not to count twice: 1" in result(claude)
    assert (answer.text, answer.sources[0].place) == ("So much [1].", "vendors.xlsx, sheet A, all 400 rows")


async def test_a_result_that_does_not_fit_says_so(served, claude):
    share(served, VENDORS)
    claude.answer = in_turn(querying("SELECT * FROM t"), "Many.")
    answer = await served.ask(TOTAL)
    assert re.search(r"Only \d+ of 400 rows fit", result(claude)) and answer.coverage


async def test_a_file_in_a_folder_is_asked_about_by_its_own_name(served):
    share(served, VENDORS, name="finance/2027/vendors.xlsx")
    assert (await served.ask(TOTAL)).coverage.kind == "document"


@pytest.mark.parametrize("query", [{"words": "Borg"}, {"other": 1}])
async def test_each_table_of_a_sheet_is_its_own(served, claude, query):
    share(served, SUPPLIERS, VENDORS)
    claude.answer = in_turn(querying("SELECT sum(Cost) AS s FROM t", **query), "Nine.")
    await served.ask(TOTAL)
    assert "s\n  9\n" in result(claude) and "Other tables in this file: 2 (sheet A)" in result(claude)


async def test_the_tool_is_offered_only_where_a_table_matches(served, claude):
    share(served, Section("Fees | see below\nParking is free"), name="fees.txt")
    await served.ask("What are the fees in fees.txt?")
    assert offered(claude) == ["search", "read"]
    share(served, VENDORS)
    served.chat(60)
    await served.ask("Who borrowed the stapler?")
    assert offered(claude) == ["search", "read"]
    await served.ask("What is our total vendor cost?")
    assert offered(claude) == ["search", "read", "table"]


async def test_another_channels_table_is_out_of_reach(served, claude):
    share(SampleChannel(served.workspace, "other"), VENDORS)
    served.say("Mei", "the cost is unknown")
    claude.answer = in_turn(querying("SELECT * FROM t", "is unknown", other=1), "No.")
    await served.ask("What is the cost?")
    assert "no such table" in result(claude)


async def test_a_result_is_not_used_once_its_file_is_erased(served, claude):
    message = share(served, VENDORS)

    def erased_meanwhile(_):
        served.erase(message)
        return f"It is {sum(COSTS)}."

    claude.answer = in_turn(querying("SELECT sum(Cost) FROM t"), erased_meanwhile, "I do not know.")
    assert str(sum(COSTS)) not in (await served.ask(TOTAL)).text


@pytest.mark.parametrize(
    ("sql", "told"),
    [
        ('SELECT sum("Costs") FROM t', "no such column: Costs"),
        ("DELETE FROM t", "not authorized"),
        ("ATTACH 'copy.db' AS copy", "not authorized"),
        ("SELECT 1; SELECT 2", "one statement"),
        ("SELECT zeroblob(1e9)", "too big"),
        ("SELECT count(*) FROM t a, t b, t c, t d", "too much time"),
    ],
)
async def test_a_query_may_only_read_and_a_mistake_is_explained(served, claude, monkeypatch, sql, told):
    monkeypatch.setattr(scratch_table, "SECONDS", 0.2)
    share(served, VENDORS)
    claude.answer = in_turn(querying(sql), "Sorry.")
    await served.ask(TOTAL)
    assert told in result(claude) and '"Cost" number' in result(claude)


async def test_only_the_top_of_a_long_table_is_embedded_and_keywords_find_the_rest(served, monkeypatch):
    monkeypatch.setattr(files, "EMBEDDED_OF_A_TABLE", 1)
    share(served, VENDORS)
    assert (served.memory.upkeep.embed(100), served.memory.counts().to_embed) == (2, 0)
    assert "Vendor 399" in served.scope().search("Vendor 399", 1)[0].passage.text


async def test_a_thorough_pass_shows_rows_whole_and_counts_those_that_do_not_fit(served, claude):
    share(served, VENDORS)
    claude.notes["RelevantLines"] = lambda request: {
        "lines": [{"line": n, "words": "Vendor"} for n in range(1, 30)]
    }
    answer = await read_all(served, TOTAL)
    assert "…" not in answer.prompt.body and "table" in offered(claude)
    assert answer.coverage.shown == answer.prompt.body.count("Vendor | Cost") < answer.coverage.total


async def test_a_file_is_marked_as_replaced_while_a_later_one_has_its_name(served):
    share(served, Section("Leave is 25 days"), name="leave.txt")
    later = share(served, Section("Leave is 28 days"), name="Leave.txt")
    for words in ("A leave form", "A leave chart"):
        share(served, Section(words), name="image.png")
    body = (await served.ask("How much leave?")).prompt.body
    assert re.findall(r"replaced by a later.*: (.*)", body) == ["Leave is 25 days"]
    served.erase(later)
    assert "replaced" not in (await served.ask("How much leave?")).prompt.body
