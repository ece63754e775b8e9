"""Word documents: paragraphs and tables in their order, and then what stands around them."""

import io
import re
import zipfile
from collections.abc import Iterator
from itertools import count

from docx2python import docx2python
from docx2python.iterators import is_tbl

from adapters.files.tables import Table
from memory.records import Section

# How docx2python writes what is not plain text, and how Lore does.
_MARKS = (
    (re.compile(r'<a href="([^"]*)">(.*?)</a>', re.DOTALL), r"\2 (\1)"),
    (re.compile(r"----(?:foot|end)note(\d+)----"), r"[\1]"),
    (re.compile(r"^(?:foot|end)note(\d+)\)\s*"), r"[\1] "),
    (re.compile(r"----Image alt text---->([^<]*)<"), r"[\1]"),
    (re.compile(r"----media/\S+?----"), ""),
    (re.compile(r"^(\t*)--\t"), r"\1- "),
)
_ROOT_WITHOUT_NAMESPACE = re.compile(rb"\A([^<]*(?:<\?[^>]*>\s*)*<w:\w+)(?=\s)(?![^>]*xmlns:r=)")
_NAMESPACE = rb'\1 xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships"'


def sections(data: bytes) -> Iterator[Section]:
    with docx2python(_with_namespace(data), duplicate_merged_cells=False) as document:
        numbers = count(1)
        for block, structure in zip(document.body, document.body_pars, strict=True):
            if is_tbl(structure):
                rows = ([_text(cell) for cell in row] for row in block)
                yield from Table.of(rows, f"table {next(numbers)}").sections()
            else:
                yield Section(_text(_paragraphs([block])))
        margins = dict.fromkeys(_paragraphs(document.header + document.footer))  # each section repeats them
        yield Section(_text(list(margins)), "header and footer")
        yield Section(_text(_paragraphs(document.footnotes)), "footnotes")
        yield Section(_text(_paragraphs(document.endnotes)), "endnotes")
        yield Section(_text([f"{author}: {text}" for _, author, _, text in document.comments]), "comments")


def _with_namespace(data: bytes) -> io.BytesIO:
    """docx2python needs a namespace that Word always declares, and other programs only if they use it."""
    copy = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(copy, "w") as target:
        for name in source.namelist():
            target.writestr(name, _ROOT_WITHOUT_NAMESPACE.sub(_NAMESPACE, source.read(name), count=1))
    return copy


def _paragraphs(blocks: list[list[list[list[str]]]]) -> list[str]:
    return [paragraph for block in blocks for row in block for cell in row for paragraph in cell]


def _text(paragraphs: list[str]) -> str:
    for mark, replacement in _MARKS:
        paragraphs = [mark.sub(replacement, paragraph) for paragraph in paragraphs]
    return "\n".join(paragraph for paragraph in paragraphs if paragraph.strip())
