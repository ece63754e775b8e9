"""HTML as the text that a browser shows. Nothing that it refers to is fetched."""

import re
import uuid
from itertools import zip_longest

import html_text
from lxml import etree
from lxml.html import HtmlElement

from adapters.files.limits import MAX_HTML_DEPTH, at_most
from adapters.files.package import remove
from adapters.files.tables import Table
from adapters.files.text import marked, ordinal
from memory.records import Document, Section

# html-text puts a space at every tag, which would split a Chinese word or a number that is partly bold.
_WITHIN_WORDS = (
    "a",
    "b",
    "del",
    "em",
    "font",
    "i",
    "ins",
    "mark",
    "s",
    "span",
    "strike",
    "strong",
    "u",
    "wbr",
)
# Those with column names. Other tables often only lay a page out.
_DATA_TABLES = "//table[not(.//table) and (thead or @border > 0 or (.//tr)[position() < 3][count(th) > 1])]"
_HIDDEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_CLASS_RULE = re.compile(r"(?:^|(?<=}))\s*\w*\.([\w-]+)\s*\{([^{}]*)")
_CONDITIONAL_RULES = re.compile(r"@media[^{]*\{(?:[^{}]*\{[^{}]*})*\s*}|/\*.*?\*/|<!--", re.DOTALL)
_LIST_STYLES = {"a": "lower_alpha", "A": "upper_alpha", "i": "lower_roman", "I": "upper_roman"}
_MAX_SPAN = 1_000


def read(html: str) -> Document:
    """The page's text, with each table of data as a section of its own."""
    page, seam, tables = _parsed(html), uuid.uuid4().hex, []
    unread = _apply_styles(page) + len(page.xpath("//img[not(@width < 2)]"))
    for listed in page.iter("ol"):
        for number, item in enumerate(listed.iterchildren("li"), _number(listed, "start")):
            item.text = f"{ordinal(number, _LIST_STYLES.get(listed.get('type'), ''))} {item.text or ''}"
    etree.strip_tags(page, *_WITHIN_WORDS, "removed")
    for table in page.xpath(_DATA_TABLES):
        rows = [*table.xpath("caption"), *table.iter("tr")]
        tables.append(Table.of_spans(map(_cell, row.xpath("th|td") or [row]) for row in rows))
        table.clear(keep_tail=True)
        table.text = seam
    sections: list[Section] = []
    for text, table in zip_longest(_text(page).split(seam), tables):
        sections += [Section(text), *(table.sections() if table else ())]
    return Document(tuple(sections), unread)


def _apply_styles(page: HtmlElement) -> int:
    """Marks what is struck out, removes what is hidden, and counts that. Of rules, only a class's apply."""
    sheet = _CONDITIONAL_RULES.sub("", "".join(page.xpath("//style/text()")))
    rules, hidden, struck = dict(_CLASS_RULE.findall(sheet)), [], set()
    for element in page.iter(etree.Element):
        style = " ".join([element.get("style", ""), *(rules.get(name, "") for name in element.classes)])
        if _HIDDEN.search(style) or "hidden" in element.attrib or element.tag == "template":
            hidden.append(element)
        if element.tag in ("s", "strike", "del") or "line-through" in style or element.getparent() in struck:
            struck.add(element)
            element.text = marked([(element.text or "", True)])
            for child in element:
                child.tail = marked([(child.tail or "", True)])
    return remove(element for element in hidden if element.tag not in ("html", "body"))


def _cell(cell: HtmlElement) -> tuple[str, int, int]:
    return html_text.extract_text(cell), _number(cell, "rowspan"), min(_number(cell, "colspan"), _MAX_SPAN)


def _number(element: HtmlElement, name: str) -> int:
    return max(1, int(value)) if (value := element.get(name, "").strip()[:9]).isdecimal() else 1


def _parsed(html: str) -> HtmlElement:
    page = html_text.parse_html(html)
    depth = 0
    for event, _ in etree.iterwalk(page, events=("start", "end")):
        depth += 1 if event == "start" else -1
        at_most(depth, MAX_HTML_DEPTH, "levels of nesting")
    return page


def _text(page: HtmlElement) -> str:
    for cell in page.iter("td", "th"):
        if cell.getnext() is not None:
            cell.tail = " | "
    return html_text.extract_text(page)
