"""E-mails saved as .eml: who wrote to whom, the body, and the attachments."""

import codecs
import email
import email.policy
import encodings
from collections.abc import Callable, Iterator
from dataclasses import replace
from email.message import MIMEPart
from typing import cast

from adapters.files import web_page
from adapters.files.limits import UnreadableFile
from adapters.files.text import decode, label
from memory.records import Document, Section

_HEADERS = ("From", "To", "Cc", "Date", "Subject")


def read(data: bytes, read_attachment: Callable[[bytes, str], Document]) -> Document:
    message = email.message_from_bytes(data.removeprefix(codecs.BOM_UTF8), policy=email.policy.default)
    lines = [f"{header}: {message[header]}" for header in _HEADERS if message[header]]
    sections: list[Section] = []
    unread = 0
    for name, content in _attachments(message):
        try:
            attached = read_attachment(content, name)
        except Exception as error:  # whatever a library raises, the e-mail itself is worth keeping
            cause = error.reason.replace("_", " ") if isinstance(error, UnreadableFile) else "damaged"
            lines.append(f"Attachment: {name} (not read: {cause})")
        else:
            lines.append(f"Attachment: {name}")
            sections += [
                replace(s, place=f"{name}, {s.place}" if s.place else name) for s in attached.sections
            ]
            unread += attached.unread
    return Document((Section("\n".join([*lines, "", _body(message)])), *sections), unread)


def _body(message: MIMEPart) -> str:
    for kind in ("plain", "html"):  # some senders leave the plain one blank
        if (part := message.get_body((kind,))) is not None and (text := _text(part)).strip():
            return web_page.text_of(text) if kind == "html" else text
    return ""


def _text(part: MIMEPart) -> str:
    charset = part.get_content_charset() or ""
    if charset != "gb2312" and encodings.search_function(charset):  # mail labelled GB2312 is written in GBK
        return cast(str, part.get_content())
    return decode(cast(bytes, part.get_payload(decode=True)))


def _attachments(part: MIMEPart) -> Iterator[tuple[str, bytes]]:
    """Pictures that the body embeds are left out: most are the logos of signatures."""
    name = label(part.get_filename() or "")
    if part.get_content_type() == "message/rfc822":
        yield f"{name.removesuffix('.eml') or 'message'}.eml", part.get_content().as_bytes()
    elif part.is_multipart():
        for inner in part.iter_parts():
            yield from _attachments(inner)
    elif part.is_attachment() or (
        name and not (part["Content-ID"] and part.get_content_maintype() == "image")
    ):
        yield name or "attachment", cast(bytes, part.get_payload(decode=True))
