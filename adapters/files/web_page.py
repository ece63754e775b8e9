"""HTML as the text that a browser shows. Nothing that it refers to is fetched."""

import html_text
from lxml import etree

from adapters.files.limits import MAX_HTML_DEPTH, at_most

# html-text puts a space at every tag, which would split a Chinese word or a number that is partly bold.
_WITHIN_WORDS = ("a", "b", "em", "font", "i", "mark", "span", "strong", "u", "wbr")


def text_of(html: str) -> str:
    page = html_text.parse_html(html)
    depth = 0
    for event, _ in etree.iterwalk(page, events=("start", "end")):
        depth += 1 if event == "start" else -1
        at_most(depth, MAX_HTML_DEPTH, "levels of nesting")
    etree.strip_tags(page, *_WITHIN_WORDS)
    for cell in page.iter("td", "th"):
        if cell.getnext() is not None:
            cell.tail = " | "
    return html_text.extract_text(page)
