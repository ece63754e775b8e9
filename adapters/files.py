"""Turns an uploaded file into text or a picture. Its type comes from its bytes: names and labels lie."""

import io
import logging
import math
import re
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Literal

from memory.errors import LoreError
from memory.records import Picture

if TYPE_CHECKING:
    from PIL.Image import Image
    from pypdf import PdfReader

MAX_FILE_BYTES = 20_000_000
MAX_TEXT_CHARS = 1_000_000
MAX_PIXELS = 25_000_000  # a 6K screenshot fits; decoding can take 16 bytes a pixel
MAX_JPEG_PIXELS = 50_000_000  # a phone's largest photograph, which is decoded at a fraction of its size
MAX_SIDE_PIXELS = 65_000  # each row costs memory of its own
MAX_PDF_PAGES = 500
MAX_PDF_STREAM_BYTES = 4_000_000  # unpacked; a page of text is a hundredth of this
MAX_PDF_CONTENT_BYTES = 30_000_000  # all pages together
MAX_PDF_SECONDS = 20  # of processor time, for the work that no size predicts

# Claude counts an image in squares of 28 pixels. This many keep a screenshot legible.
_PICTURE_TOKENS = 1_200
_TOKEN_SIDE = 28
_LONGEST_SIDE = 1_568  # beyond it some models scale the image again
_JPEG_QUALITY = 85
_IMAGE = re.compile(rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP", re.DOTALL)
_PDF = re.compile(rb"\s{0,8}%PDF-\d")
_STREAM_LIMITS = ("array_based_stream", "zlib", "lzw", "run_length", "brotli", "ascii85", "jbig2")

# Both libraries remark on every flaw of a file, and pypdf quotes the contents.
logging.getLogger("pypdf").setLevel(logging.CRITICAL)
warnings.filterwarnings("ignore", module=r"PIL\.")

Reason = Literal["too_large", "unsupported", "damaged"]


class UnreadableFile(LoreError):
    def __init__(self, reason: Reason, message: str) -> None:
        super().__init__(message)
        self.reason: Reason = reason


def read_file(data: bytes) -> str | Picture:
    """Text that is not blank, or a picture. Can take seconds, so it belongs off the event loop."""
    _at_most(len(data), MAX_FILE_BYTES, "bytes")
    if _IMAGE.match(data):
        with _decoding("image"):
            return _picture(data)
    if _PDF.match(data):
        with _decoding("PDF"):
            return _pdf_text(data)
    return _plain_text(data)


def _at_most(amount: float, limit: int, unit: str) -> None:
    if amount > limit:
        raise UnreadableFile(
            "too_large", f"The file is over the limit of {limit:,} {unit}; share a smaller one."
        )


@contextmanager
def _decoding(kind: str) -> Iterator[None]:
    try:
        yield
    except UnreadableFile:
        raise
    except Exception:  # on a damaged file, either library may raise anything
        raise UnreadableFile("damaged", f"The {kind} is damaged; save and share it again.") from None


def _plain_text(data: bytes) -> str:
    unsupported = UnreadableFile(
        "unsupported", "The file holds no UTF-8 text, PDF or image; share it as one."
    )
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise unsupported from None
    if "\0" in text or not text.strip():
        raise unsupported
    _at_most(len(text), MAX_TEXT_CHARS, "characters")
    return text


def _pdf_text(data: bytes) -> str:
    import pypdf

    limits = {f"{stream}_maximum_output_length": MAX_PDF_STREAM_BYTES for stream in _STREAM_LIMITS}
    try:
        with pypdf.apply_configuration(None, **limits, jbig2dec_binary=None):
            text = "\n\n".join(_pages(pypdf.PdfReader(io.BytesIO(data)))).replace("\0", "").strip()
    except pypdf.errors.LimitReachedError:
        raise UnreadableFile("too_large", "The PDF unpacks to too much; share a simpler one.") from None
    except (pypdf.errors.FileNotDecryptedError, pypdf.errors.DependencyError):
        raise UnreadableFile("unsupported", "The PDF is encrypted; share one without a password.") from None
    if not text:
        raise UnreadableFile("unsupported", "The PDF holds no text; share its pages as images.")
    return text.encode(errors="replace").decode()  # a font can map a letter to half a surrogate pair


def _pages(pdf: "PdfReader") -> Iterator[str]:
    started = time.thread_time()

    def check_time(*_: object) -> None:
        _at_most(time.thread_time() - started, MAX_PDF_SECONDS, "seconds of reading")

    _at_most(len(pdf.pages), MAX_PDF_PAGES, "pages")
    unpacked = characters = 0
    # Unpacking is quick and interpreting is slow, so all pages are weighed first.
    for page in pdf.pages:
        contents = page.get_contents()
        unpacked += 0 if contents is None else len(contents.get_data())
        _at_most(unpacked, MAX_PDF_CONTENT_BYTES, "unpacked bytes")
    for page in pdf.pages:
        text = page.extract_text(visitor_operand_before=check_time)
        characters += len(text)
        _at_most(characters, MAX_TEXT_CHARS, "characters")
        check_time()
        yield text


def _picture(data: bytes) -> Picture:
    from PIL import Image, ImageOps

    try:
        image: Image.Image = Image.open(io.BytesIO(data), formats=("PNG", "JPEG", "GIF", "WEBP"))
    except Image.DecompressionBombError:
        raise UnreadableFile("too_large", "The image has too many pixels; share a smaller one.") from None
    _at_most(max(image.size), MAX_SIDE_PIXELS, "pixels a side")
    _at_most(image.width * image.height, MAX_JPEG_PIXELS, "pixels")
    size = _fitted(*image.size)
    image.draft(None, size)  # a JPEG can be decoded straight to a smaller size
    _at_most(image.width * image.height, MAX_PIXELS, "pixels")
    image = ImageOps.exif_transpose(_in_colour(image).resize(size, Image.Resampling.LANCZOS, reducing_gap=3))
    # JPEG has no transparency, and dark text on nothing would end up on black.
    page = Image.new("RGB", image.size, "white")
    page.paste(image, mask=image if image.mode == "RGBA" else None)
    encoded = io.BytesIO()
    page.save(encoded, "JPEG", quality=_JPEG_QUALITY)
    return Picture(encoded.getvalue(), *page.size)


def _in_colour(image: "Image") -> "Image":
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
