"""Photos and screenshots, as pictures that a model can read at a bounded cost."""

import io
import math

import pi_heif
from PIL import Image, ImageOps

from adapters.files.limits import MAX_PICTURES, MAX_PIXELS, MAX_SIDE_PIXELS, at_most, too_large
from memory.records import Document, Picture, Section

# Claude counts an image in squares of 28 pixels. This many keep a screenshot legible.
_PICTURE_TOKENS = 1_200
_TOKEN_SIDE = 28
_LONGEST_SIDE = 1_568  # beyond it some models scale the image again
_JPEG_QUALITY = 85
_TALL = 2.4  # height to width: longer than any phone's screen
_STRIP_WIDTH = 1_288  # keeps a desktop's small print legible; wider strips would be more
_STRIP_OVERLAP = 56  # a line that one strip cuts is whole in the next

pi_heif.register_heif_opener()


def read(data: bytes) -> Document:
    image = _upright(data)
    if image.height <= max(_TALL * image.width, _LONGEST_SIDE):
        return Document((Section(picture=picture_of(image)),))
    boxes = _strips(*image.size)
    sections = (
        Section(place=f"part {number}", picture=picture_of(image.crop(box)))
        for number, box in enumerate(boxes[:MAX_PICTURES], 1)
    )
    return Document(tuple(sections), len(boxes[MAX_PICTURES:]))


def picture_of(image: Image.Image) -> Picture:
    image = _in_colour(image).resize(_fitted(*image.size), Image.Resampling.LANCZOS, reducing_gap=3)
    # JPEG has no transparency, and dark text on nothing would end up on black.
    page = Image.new("RGB", image.size, "white")
    page.paste(image, mask=image if image.mode == "RGBA" else None)
    encoded = io.BytesIO()
    page.save(encoded, "JPEG", quality=_JPEG_QUALITY)
    return Picture(encoded.getvalue(), *page.size)


def _upright(data: bytes) -> Image.Image:
    try:
        image = Image.open(io.BytesIO(data), formats=("PNG", "JPEG", "GIF", "WEBP", "HEIF"))
    except Image.DecompressionBombError:
        raise too_large(MAX_PIXELS, "pixels") from None
    at_most(max(image.size), MAX_SIDE_PIXELS, "pixels a side")
    at_most(image.width * image.height, MAX_PIXELS, "pixels")
    image.draft(None, (_LONGEST_SIDE, _LONGEST_SIDE))  # a JPEG can be decoded straight to a smaller size
    ImageOps.exif_transpose(image, in_place=True)
    return image


def _strips(width: int, height: int) -> list[tuple[int, int, int, int]]:
    """Boxes from top to bottom, each as tall as a picture's tokens allow."""
    scale = min(1, _STRIP_WIDTH / width)
    rows = _PICTURE_TOKENS // math.ceil(min(width, _STRIP_WIDTH) / _TOKEN_SIDE)
    tall, overlap = int(min(rows * _TOKEN_SIDE, _LONGEST_SIDE) / scale), int(_STRIP_OVERLAP / scale)
    return [(0, top, width, min(top + tall, height)) for top in range(0, height - overlap, tall - overlap)]


def _in_colour(image: Image.Image) -> Image.Image:
    if image.mode == "I;16":
        image = image.point(lambda level: level / 256)  # `convert` would clip it to white
    mode = "RGBA" if image.has_transparency_data else "RGB"
    return image if image.mode == mode else image.convert(mode)


def _fitted(width: int, height: int) -> tuple[int, int]:
    longest = max(width, height)
    sizes = (
        (max(1, width * side // longest), max(1, height * side // longest))
        for side in range(min(longest, _LONGEST_SIDE), 0, -1)
    )
    return next(
        size for size in sizes if math.prod(math.ceil(n / _TOKEN_SIDE) for n in size) <= _PICTURE_TOKENS
    )
