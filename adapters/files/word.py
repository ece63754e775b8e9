"""Word documents: paragraphs and tables in their order, and then what stands around them."""

import re
from collections import defaultdict
from collections.abc import Iterator

import anydoc
from lxml.etree import QName

from adapters.files import anydoc_blocks, oxide_blocks
from adapters.files.package import Element, Package, attribute, is_on, remove
from adapters.files.tables import Table, flattened, in_order
from memory.records import Document, Section

_COUNTED_IN_CHINESE = re.compile("(chinese|taiwanese|japanese)Counting|ideographDigital")
# Deleted, moved away or hidden, and so without a number on the page.
_GONE_PARAGRAPHS = (
    "//w:p[w:pPr/w:rPr[w:del or w:moveFrom or w:vanish] and not(.//w:t[not(ancestor::w:moveFrom)])]"
)
_LABEL = re.compile(r"^(-|\S*\d\S*|\S{1,6}[.)]|Article \S+|Section \S+) ")


def read_docx(data: bytes) -> Document:
    package = Package(data)
    styles = (style for part in package.matching(r"word/styles\d*\.xml") for style in part)
    hiding = {attribute(style, "styleId") for style in styles if is_on(style.find("{*}rPr/{*}vanish"))}
    parts = package.matching(r"word/(document|header|footer|footnotes|endnotes)\d*\.xml")
    hidden = remove(run for part in parts for run in part.iter("{*}r") if _is_hidden(run, hiding))
    for part in parts:
        remove(part.xpath(_GONE_PARAGRAPHS, namespaces={"w": QName(part).namespace}))
    for numbering in package.matching(r"word/numbering\d*\.xml"):
        _mark_chinese_levels(numbering)
    body = anydoc_blocks.read(data := package.saved(), "docx")
    return Document((*body.sections, *_around(oxide_blocks.parsed(data, "docx")[0])), hidden + body.unread)


def read_doc(data: bytes) -> Document:
    """Only office-oxide leaves out hidden and deleted text, but anydoc has the numbers and the better tables.

    So a block of the first gives way to one of the second that has the same words.
    """
    parts, unread = oxide_blocks.parsed(data, "doc")
    elements = [element for part in parts for element in part["elements"]]
    shown = list(oxide_blocks.blocks(elements, numbered=False))
    letters, better = "".join(flattened(shown).replace("~~", "").split()), defaultdict(list)
    for source in anydoc.to_document(data, "doc").blocks:
        if source.kind == "paragraph":
            spans = ("".join((span.text or "").split()) for span in source.content or ())
            unread += not all(span in letters for span in spans)
            continue
        for block in anydoc_blocks.blocks([source], {}):
            better[_words(_LABEL.sub("", block) if isinstance(block, str) else block)].append(block)
    blocks = (found.pop(0) if (found := better[_words(block)]) else block for block in shown)
    notes = (
        Section(oxide_blocks.notes(elements, kind, kind), f"{kind}s") for kind in ("footnote", "endnote")
    )
    return Document((*in_order(blocks), *notes, *_around(parts)), unread + oxide_blocks.pictures(elements))


def _words(block: str | Table) -> frozenset[str]:
    """Without the addresses of links, which only anydoc gives."""
    return frozenset(re.findall(r"\w+", re.sub(r"\(\w+:\S+\)", "", flattened([block]))))


def _is_hidden(run: Element, hiding_styles: set[str]) -> bool:
    if run.find("{*}t") is None:  # without its marks, a field would have no end
        return False
    if (own := run.find("{*}rPr/{*}vanish")) is not None:
        return is_on(own)
    styles = [run.find("{*}rPr/{*}rStyle"), *(p.find("{*}pPr/{*}pStyle") for p in run.iterancestors("{*}p"))]
    return any(attribute(style, "val") in hiding_styles for style in styles)


def _mark_chinese_levels(numbering: Element) -> None:
    for level in numbering.iter("{*}lvl"):
        pattern, own = level.find("{*}lvlText"), f"%{int(attribute(level, 'ilvl', '0')) + 1}"
        if pattern is not None and _COUNTED_IN_CHINESE.match(attribute(level.find("{*}numFmt"), "val")):
            pattern.attrib.update(
                {key: value.replace(own, anydoc_blocks.IN_CHINESE + own) for key, value in pattern.items()}
            )


def _around(parts: list[oxide_blocks.Node]) -> Iterator[Section]:
    margins = (
        part[key] for part in parts for key in part if key.endswith(("header", "footer")) and part[key]
    )
    texts = dict.fromkeys(flattened(oxide_blocks.blocks(margin["content"])) for margin in margins)
    yield Section(flattened(texts), "header and footer")
    elements = (element for part in parts for element in part["elements"])
    yield Section(oxide_blocks.notes(elements, "endnote", "comment"), "comments")
