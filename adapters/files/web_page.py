"""HTML as the text that a browser shows. Nothing that it refers to is fetched."""

import uuid
from collections.abc import Iterator
from itertools import zip_longest

import html_text
from lxml import etree
from lxml.html import HtmlElement

from adapters.files.limits import MAX_HTML_DEPTH, at_most
from adapters.files.tables import Table
from memory.records import Section

# html-text puts a space at every tag, which would split a Chinese word or a number that is partly bold.
_WITHIN_WORDS = ("a", "b", "em", "font", "i", "mark", "span", "strong", "u", "wbr")
# Those with column names. Other tables often only lay a page out.
_DATA_TABLES = "//table[not(.//table) and (.//tr)[1][count(th) > 1]]"


def sections(html: str) -> Iterator[Section]:
    """The page's text, with each table of data as a section of its own."""
    page, seam, tables = _parsed(html), uuid.uuid4().hex, []
    for table in page.xpath(_DATA_TABLES):
        rows = [*table.xpath("caption"), *table.iter("tr")]
        tables.append(Table.of(map(html_text.extract_text, row.xpath("th|td") or [row]) for row in rows))
        table.clear(keep_tail=True)
        table.text = seam
    for text, table in zip_longest(_text(page).split(seam), tables):
        yield Section(text)
        yield from table.sections() if table else ()


def text_of(html: str) -> str:
    return _text(_parsed(html))


def _parsed(html: str) -> HtmlElement:
    page = html_text.parse_html(html)
    depth = 0
    for event, _ in etree.iterwalk(page, events=("start", "end")):
        depth += 1 if event == "start" else -1
        at_most(depth, MAX_HTML_DEPTH, "levels of nesting")
    etree.strip_tags(page, *_WITHIN_WORDS)
    return page


def _text(page: HtmlElement) -> str:
    for cell in page.iter("td", "th"):
        if cell.getnext() is not None:
            cell.tail = " | "
    return html_text.extract_text(page)
