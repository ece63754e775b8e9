"""Files of each format that Lore reads, built in memory."""

import base64
import io
import struct
import zipfile
import zlib

from PIL import Image
from pypdf import PdfWriter

# 64 by 48 pixels of red. Lore's HEIC library only decodes.
HEIC = base64.b64decode(
    "AAAAHGZ0eXBoZWljAAAAAG1pZjFoZWljbWlhZgAAAX1tZXRhAAAAAAAAACFoZGxyAAAAAAAAAABwaWN0AAAAAAAAAAAAAAAAAAAA"
    "ACJpbG9jAAAAAERAAAEAAQAAAAABoQABAAAAAAAAABsAAAAjaWluZgAAAAAAAQAAABVpbmZlAgAAAAABAABodmMxAAAAAA5waXRt"
    "AAAAAAABAAAA/WlwcnAAAADdaXBjbwAAAHZodmNDAQNwAAAAkAAAAAAAHvAA/P34+AAADwNgAAEAGEABDAH//wNwAAADAJAAAAMA"
    "AAMAHroCQGEAAQAqQgEBA3AAAAMAkAAAAwAAAwAeoCCBBZbq5Ka5uAhoMCAAAAMDIAAAAwAhYgABAAZEAcFzwIkAAAATY29scm5j"
    "bHgAAQANAAaAAAAAFGlzcGUAAAAAAAAAQAAAAEAAAAAoY2xhcAAAAEAAAAABAAAAMAAAAAEAAAAAAAAAAv////AAAAACAAAAEHBp"
    "eGkAAAAAAwgICAAAABhpcG1hAAAAAAAAAAEAAQWBAgMFhAAAACNtZGF0AAAAFygBrxmA70mlv//ihh/5rWv+v61pj5uA"
)


def saved(document, *arguments, **options):
    data = io.BytesIO()
    document.save(data, *arguments, **options)
    return data.getvalue()


def encoded(image, kind="PNG", **options):
    return saved(image, kind, **options)


def png_claiming(width, height):
    real = encoded(Image.new("L", (1, 1)))
    header = b"IHDR" + struct.pack(">II", width, height) + real[24:29]
    return real[:12] + header + struct.pack(">I", zlib.crc32(header)) + real[33:]


def zipped(parts):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return data.getvalue()


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def workbook(**sheets):
    """Each sheet is a list of rows. A cell is a value, or a value and its number format."""
    import openpyxl

    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for number, row in enumerate(rows, 1):
            for column, content in enumerate(row, 1):
                cell = sheet.cell(number, column, content[0] if isinstance(content, tuple) else content)
                if isinstance(content, tuple):
                    cell.number_format = content[1]
    return saved(book)


def word_document(*blocks):
    """Each block is a paragraph, or a table's rows."""
    import docx

    document = docx.Document()
    for block in blocks:
        if isinstance(block, str):
            document.add_paragraph(block)
        else:
            fill(document.add_table(len(block), len(block[0])), block)
    return saved(document)


def deck(*titles):
    import pptx

    presentation = pptx.Presentation()
    for title in titles:
        presentation.slides.add_slide(presentation.slide_layouts[5]).shapes.title.text = title
    return saved(presentation)


def fill(table, rows):
    for number, row in enumerate(rows):
        for column, text in enumerate(row):
            table.cell(number, column).text = text


def pdf(*pages, password=None, owner_password=None, algorithm="AES-128"):
    """A page for each text."""
    data = drawn_pdf(*map(written, pages))
    if password is None:
        return data
    writer, locked = PdfWriter(clone_from=io.BytesIO(data)), io.BytesIO()
    writer.encrypt(password, owner_password, algorithm=algorithm)
    writer.write(locked)
    return locked.getvalue()


def written(text, y=400):
    return f"BT /Latin 9 Tf 72 {y} Td ({text}) Tj ET "


def photographed(width=600, height=800):
    """Draws a black image."""
    return f"q {width} 0 0 {height} 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 00> EI Q "


def drawn_pdf(*pages, fields=()):
    """A page for each string of drawing operators. `fields` are the entries of form fields on the first."""
    fonts = (
        "/Latin << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> "
        "/Chinese << /Type /Font /Subtype /Type0 /BaseFont /STSong-Light /Encoding /GBK-EUC-H "
        "/DescendantFonts [<< /Type /Font /Subtype /CIDFontType0 /BaseFont /STSong-Light "
        "/CIDSystemInfo << /Registry (Adobe) /Ordering (GB1) /Supplement 2 >> >>] >>"
    )
    widgets = " ".join(f"{3 + n} 0 R" for n in range(len(fields)))
    numbers = range(3 + len(fields), 3 + len(fields) + 2 * len(pages), 2)
    objects = [
        f"<< /Type /Catalog /Pages 2 0 R {f'/AcroForm << /Fields [{widgets}] >>' if fields else ''} >>",
        f"<< /Type /Pages /Count {len(pages)} /Kids [{' '.join(f'{n} 0 R' for n in numbers)}] >>",
        *(f"<< /Type /Annot /Subtype /Widget {field} >>" for field in fields),
    ]
    for number, operators in zip(numbers, pages, strict=True):
        objects += [
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] /Resources << /Font << {fonts} >> >> "
            f"/Contents {number + 1} 0 R /Annots [{widgets if number == numbers[0] else ''}] >>",
            f"<< /Length {len(operators)} >>\nstream\n{operators}\nendstream",
        ]
    body, index = "%PDF-1.7\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        index += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    trailer = f"trailer\n<< /Size {len(objects) + 1} /Root 1 0 R >>\nstartxref\n{len(body)}\n%%EOF\n"
    return (body + index + trailer).encode("latin-1")
