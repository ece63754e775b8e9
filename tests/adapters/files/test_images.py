import io
import math

import pytest
from PIL import ExifTags, Image

from adapters.files.formats import document_in
from adapters.files.limits import MAX_PICTURES
from tests.adapters.files.reading import reason
from tests.support.sample_files import HEIC, encoded, png_claiming


def opened(picture):
    image = Image.open(io.BytesIO(picture.data))
    assert (image.format, image.size) == ("JPEG", (picture.width, picture.height))
    return image


def shown(data):
    (section,) = document_in(data, "file").sections
    return opened(section.picture)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("size", [(7_100, 7_100), (10_000, 10_000), (60_000, 60_000), (1, 1_000_000)])
def test_too_many_pixels_are_refused_before_decoding(size):
    assert reason(png_claiming(*size)) == "too_large"


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "GIF", "WEBP"])
def test_a_small_image_keeps_its_size(kind):
    assert shown(encoded(Image.new("RGB", (40, 30), "red"), kind)).size == (40, 30)


@pytest.mark.parametrize(
    ("size", "scaled"), [((2000, 1500), (1121, 840)), ((1000, 1000), (952, 952)), ((9000, 1), (1568, 1))]
)
def test_a_large_image_is_scaled_to_its_share_of_tokens(size, scaled):
    width, height = shown(encoded(Image.new("L", size), "JPEG")).size
    assert (width, height) == pytest.approx(scaled, abs=1)
    assert math.ceil(width / 28) * math.ceil(height / 28) <= 1200


def test_a_photograph_is_turned_upright_and_loses_its_metadata():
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
def test_an_image_looks_as_it_does_on_a_white_page(data, grey):
    assert shown(data).convert("L").getpixel((4, 4)) == pytest.approx(grey, abs=2)


def test_a_heic_photo_is_read_like_any_other():
    image = shown(HEIC)
    assert image.size == (64, 48)
    assert image.getpixel((9, 9)) == pytest.approx((255, 0, 0), abs=12)


def test_a_screenshot_of_one_phone_screen_is_one_picture():
    assert shown(encoded(Image.new("L", (1170, 2532)))).width > 600


@pytest.mark.parametrize("width", [400, 1170, 1920])
def test_a_tall_screenshot_is_cut_into_legible_strips_down_to_its_last_line(width):
    screenshot = Image.new("L", (width, 5000), "white")
    screenshot.paste(0, (0, 4990, width, 5000))
    document = document_in(encoded(screenshot), "file")
    strips = [opened(section.picture) for section in document.sections]
    assert all(strip.width >= min(width, 1280) for strip in strips)
    assert all(math.ceil(strip.width / 28) * math.ceil(strip.height / 28) <= 1200 for strip in strips)
    assert sum(strip.height * width / strip.width for strip in strips) > 5000
    assert strips[-1].convert("L").getpixel((9, strips[-1].height - 1)) < 30
    assert (document.sections[1].place, document.unread) == ("part 2", 0)


def test_strips_past_the_limit_are_counted():
    document = document_in(encoded(Image.new("L", (10, 33_000))), "file")
    assert (len(document.sections), document.unread) == (MAX_PICTURES, 2)
