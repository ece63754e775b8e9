import io
import math
import struct
import subprocess
import sys
import zlib
from typing import Any

import pytest
from PIL import ExifTags, Image
from pypdf import PdfWriter
from pypdf.generic import DictionaryObject, NameObject, StreamObject

from adapters import files
from adapters.files import UnreadableFile, read_file
from memory.records import Picture


def encoded(image: Image.Image, kind: str = "PNG", **options: Any) -> bytes:
    data = io.BytesIO()
    image.save(data, kind, **options)
    return data.getvalue()


def png_claiming(width: int, height: int) -> bytes:
    real = encoded(Image.new("L", (1, 1)))
    header = b"IHDR" + struct.pack(">II", width, height) + real[24:29]
    return real[:12] + header + struct.pack(">I", zlib.crc32(header)) + real[33:]


def pdf(*pages: str, password: str | None = None, owner_password: str | None = None) -> bytes:
    writer = PdfWriter()
    font = DictionaryObject(
        {NameObject("/Subtype"): NameObject("/Type1"), NameObject("/BaseFont"): NameObject("/Courier")}
    )
    for text in pages:
        page, contents = writer.add_blank_page(200, 200), StreamObject()
        page[NameObject("/Resources")] = DictionaryObject(
            {NameObject("/Font"): DictionaryObject({NameObject("/F"): font})}
        )
        contents.set_data(f"BT /F 9 Tf ({text}) Tj ET".encode())
        page.replace_contents(contents.flate_encode())
    if password is not None:
        writer.encrypt(password, owner_password)
    data = io.BytesIO()
    writer.write(data)
    return data.getvalue()


def shown(data: bytes) -> Image.Image:
    picture = read_file(data)
    assert isinstance(picture, Picture)
    image = Image.open(io.BytesIO(picture.data))
    assert (image.format, image.size) == ("JPEG", (picture.width, picture.height))
    return image


def reason(data: bytes) -> str:
    with pytest.raises(UnreadableFile) as refusal:
        read_file(data)
    return refusal.value.reason


@pytest.mark.parametrize("text", ["周五部署\r\n", "GIF8 is no image, and %PDF-1.7 no PDF"])
def test_text_is_read_with_or_without_a_bom(text: str) -> None:
    assert read_file(text.encode()) == read_file(text.encode("utf-8-sig")) == text


@pytest.mark.parametrize("data", [b"", b" \n", b"PK\3\4\0\0", "部署".encode("gbk"), "hi".encode("utf-16")])
def test_other_bytes_are_unsupported(data: bytes) -> None:
    assert reason(data) == "unsupported"


def test_a_pdf_gives_the_text_of_its_pages() -> None:
    assert read_file(pdf("Refunds take", "five days")) == "Refunds take\n\nfive days"


def test_a_pdf_that_opens_without_a_password_is_read() -> None:
    assert read_file(pdf("no printing", password="", owner_password="owner")) == "no printing"


def test_a_locked_or_wordless_pdf_is_unsupported() -> None:
    assert reason(pdf("secret", password="sesame")) == reason(pdf("")) == "unsupported"


def test_files_that_are_cut_short_are_damaged() -> None:
    assert reason(pdf("words")[:200]) == reason(encoded(Image.effect_noise((64, 64), 9))[:200]) == "damaged"


def test_what_is_past_a_limit_is_too_large() -> None:
    assert reason(b"\0" * (files.MAX_FILE_BYTES + 1)) == "too_large"
    assert reason(b"a" * (files.MAX_TEXT_CHARS + 1)) == "too_large"
    assert reason(pdf(*["a"] * (files.MAX_PDF_PAGES + 1))) == "too_large"
    assert reason(pdf("a" * files.MAX_PDF_STREAM_BYTES)) == "too_large"


@pytest.mark.parametrize(
    ("limit", "value"), [("MAX_PDF_CONTENT_BYTES", 40), ("MAX_TEXT_CHARS", 15), ("MAX_PDF_SECONDS", -1)]
)
def test_the_pages_of_a_pdf_share_their_limits(
    monkeypatch: pytest.MonkeyPatch, limit: str, value: int
) -> None:
    monkeypatch.setattr(files, limit, value)
    assert reason(pdf("ten letters", "ten letters")) == "too_large"


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("size", [(6_000, 6_000), (10_000, 10_000), (60_000, 60_000), (1, 1_000_000)])
def test_too_many_pixels_are_refused_before_decoding(size: tuple[int, int]) -> None:
    assert reason(png_claiming(*size)) == "too_large"


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "GIF", "WEBP"])
def test_a_small_image_keeps_its_size(kind: str) -> None:
    assert shown(encoded(Image.new("RGB", (40, 30), "red"), kind)).size == (40, 30)


@pytest.mark.parametrize(
    ("size", "scaled"), [((2000, 1500), (1121, 840)), ((1000, 1000), (952, 952)), ((1, 9000), (1, 1568))]
)
def test_a_large_image_is_scaled_to_its_share_of_tokens(
    size: tuple[int, int], scaled: tuple[int, int]
) -> None:
    width, height = shown(encoded(Image.new("L", size), "JPEG")).size
    assert (width, height) == pytest.approx(scaled, abs=1)
    assert math.ceil(width / 28) * math.ceil(height / 28) <= 1200


def test_a_photograph_is_turned_upright_and_loses_its_metadata() -> None:
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation], exif[ExifTags.Base.Artist] = 6, "Mei"
    image = shown(encoded(Image.new("RGB", (2000, 1000)), "JPEG", exif=exif))
    assert image.height > image.width
    assert not image.getexif()


@pytest.mark.parametrize(
    ("data", "grey"),
    [
        (encoded(Image.new("RGBA", (8, 8), (0, 0, 0, 0))), 255),
        (encoded(Image.new("P", (8, 8)), transparency=0), 255),
        (encoded(Image.new("I;16", (8, 8), 100 * 256)), 100),
        (encoded(Image.new("CMYK", (8, 8), (0, 0, 0, 255)), "JPEG"), 0),
        (
            encoded(Image.new("L", (8, 8), 50), "GIF", save_all=True, append_images=[Image.new("L", (8, 8))]),
            50,
        ),
    ],
    ids=["transparent", "transparent palette", "16 bits", "CMYK", "first frame"],
)
def test_an_image_looks_as_it_does_on_a_white_page(data: bytes, grey: int) -> None:
    assert shown(data).convert("L").getpixel((4, 4)) == pytest.approx(grey, abs=2)


@pytest.mark.parametrize("data", [pdf("words")[:-30], png_claiming(10_000, 10_000)], ids=["PDF", "image"])
def test_the_libraries_keep_quiet_about_a_flawed_file(data: bytes) -> None:
    code = (
        "import contextlib, sys; from adapters.files import *\n"
        "with contextlib.suppress(UnreadableFile): read_file(sys.stdin.buffer.read())"
    )
    assert subprocess.run([sys.executable, "-c", code], input=data, capture_output=True).stderr == b""
