"""PowerPoint decks: each slide that is shown, with its tables, speaker notes and comments."""

from adapters.files import oxide_blocks
from adapters.files.limits import MAX_PAGES, at_most
from adapters.files.package import Package, remove
from adapters.files.tables import flattened, in_order
from memory.records import Document, Section

_MASTER = "Slide Master"  # the title under which office-oxide appends the text of the templates


def read_pptx(data: bytes) -> Document:
    package, hidden = Package(data), 0
    for slide in package.matching(r"ppt/slides/[^/]+\.xml"):
        shapes = (name.getparent().getparent() for name in slide.iterfind(".//{*}cNvPr[@hidden='1']"))
        hidden += remove(shapes)
        for style in slide.iterfind(".//{*}r/{*}rPr[@strike]"):  # the library drops a title's styles
            if style.attrib.pop("strike") != "noStrike" and (words := style.getnext()).text:
                words.text = f"~~{words.text}~~"
        for graphic in slide.iterfind(".//{*}tbl/.."):  # and knows no table by its name in a Strict file
            graphic.set("uri", "http://schemas.openxmlformats.org/drawingml/2006/table")
    slides, cut = oxide_blocks.parsed(package.saved(), "pptx")
    return _document(slides, hidden + cut)


def read_ppt(data: bytes) -> Document:
    return _document(*oxide_blocks.parsed(data, "ppt"))


def _document(slides: list[oxide_blocks.Node], unread: int) -> Document:
    slides = slides[:-1] if slides and slides[-1].get("title") == _MASTER else slides
    at_most(len(slides), MAX_PAGES, "slides")
    sections: list[Section] = []
    for number, slide in enumerate(slides, 1):
        unread += 1 if slide.get("hidden") else oxide_blocks.pictures(slide["elements"])
        if not slide.get("hidden"):
            spoken = flattened(oxide_blocks.blocks(slide.get("speaker_notes") or []))
            shown = [*oxide_blocks.blocks(slide["elements"]), spoken and f"Speaker notes: {spoken}"]
            sections += in_order(shown, f"slide {number}")
            sections.append(
                Section(oxide_blocks.notes(slide["elements"], "endnote"), f"slide {number}, comments")
            )
    return Document(tuple(sections), unread)
