"""PowerPoint decks: each slide's text and speaker notes, and then its tables."""

import io
from collections.abc import Iterable, Iterator

from pptx import Presentation
from pptx.shapes.autoshape import Shape
from pptx.shapes.base import BaseShape
from pptx.shapes.graphfrm import GraphicFrame
from pptx.shapes.group import GroupShape
from pptx.shapes.picture import Picture
from pptx.slide import Slide

from adapters.files.limits import MAX_PAGES, at_most
from adapters.files.tables import Table
from memory.records import Document, Section


def read(data: bytes) -> Document:
    """A slide that shows only pictures or charts counts as not read."""
    slides = Presentation(io.BytesIO(data)).slides
    at_most(len(slides), MAX_PAGES, "slides")
    sections: list[Section] = []
    unread = 0
    for number, slide in enumerate(slides, 1):
        sections += (found := list(_slide(slide, f"slide {number}")))
        drawn = any(isinstance(shape, Picture | GraphicFrame) for shape in _ungrouped(slide.shapes))
        unread += drawn and not any(section.text for section in found)
    return Document(tuple(sections), unread)


def _slide(slide: Slide, place: str) -> Iterator[Section]:
    title = slide.shapes.title
    shapes = sorted(_ungrouped(slide.shapes), key=lambda shape: shape != title)
    texts = [shape.text for shape in shapes if isinstance(shape, Shape)]
    notes = slide.notes_slide.notes_text_frame if slide.has_notes_slide else None
    if notes is not None and notes.text.strip():
        texts.append(f"Speaker notes: {notes.text}")
    yield Section("\n".join(text for text in texts if text.strip()), place)
    for shape in shapes:
        if isinstance(shape, GraphicFrame) and shape.has_table:
            rows = ([cell.text for cell in row.cells] for row in shape.table.rows)
            yield from Table.of(rows, place).sections()


def _ungrouped(shapes: Iterable[BaseShape]) -> Iterator[BaseShape]:
    for shape in shapes:
        if isinstance(shape, GroupShape):
            yield from _ungrouped(shape.shapes)
        else:
            yield shape
