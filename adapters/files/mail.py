"""E-mails saved as .eml: who wrote to whom, the body, and the attachments."""

import codecs
import email
import email.policy
import encodings
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from email.message import MIMEPart
from typing import cast

from adapters.files import web_page
from adapters.files.limits import UnreadableFile
from adapters.files.text import decode, label
from memory.records import Document, Section

_HEADERS = ("From", "To", "Cc", "Date", "Subject")
# Mail programs give these names to the larger character sets that grew out of them.
_SUPERSETS = {"gb2312": "gb18030", "gbk": "gb18030", "big5": "big5hkscs", "shift_jis": "cp932"}
_SUPERSETS |= {"iso-8859-1": "cp1252", "ks_c_5601-1987": "cp949"}
_CHARSET_IN_HEADER = re.compile(rb"(?:(?<==\?)|(?<=\*=))[\w-]+(?=\?[bqBQ]\?|')")


def read(data: bytes, read_attachment: Callable[[bytes, str], Document]) -> Document:
    data = _CHARSET_IN_HEADER.sub(lambda found: _superset(found[0].decode()).encode(), data)
    message = email.message_from_bytes(data.removeprefix(codecs.BOM_UTF8), policy=email.policy.default)
    lines = [f"{header}: {message[header]}" for header in _HEADERS if message[header]]
    bodies: list[Section] = []
    sections: list[Section] = []
    unread = 0
    for part in _parts(message):
        if not (name := _attachment_name(part)):
            body = _body(part)
            bodies += body.sections
            unread += body.unread
            continue
        try:
            attached = read_attachment(_content(part), name)
        except Exception as error:  # whatever a library raises, the e-mail itself is worth keeping
            cause = error.reason.replace("_", " ") if isinstance(error, UnreadableFile) else "damaged"
            lines.append(f"Attachment: {name} (not read: {cause})")
            unread += 1
        else:
            lines.append(f"Attachment: {name}")
            sections += [
                replace(s, place=f"{name}, {s.place}" if s.place else name) for s in attached.sections
            ]
            unread += attached.unread
    first, *rest = bodies or [Section()]
    return Document((Section("\n".join([*lines, "", first.text])), *rest, *sections), unread)


def _parts(part: MIMEPart) -> Iterator[MIMEPart]:
    """The pieces of the body and the attachments, in their order. Of a body's forms, only one."""
    if part.get_content_maintype() != "multipart" or not part.is_multipart():
        yield part
        return
    inner = [leaf for child in part.iter_parts() for leaf in _parts(child)]
    if part.get_content_subtype() == "alternative":
        bodies = [leaf for leaf in inner if not _attachment_name(leaf)]
        plain, html = ([b for b in bodies if b.get_content_subtype() == kind] for kind in ("plain", "html"))
        # The plain form keeps links and quoting. But it may be blank, and it loses strikes and tables.
        richer = any(s.header or "~~" in s.text for body in html for s in _body(body).sections)
        chosen = plain if not richer and any(_text(body).strip() for body in plain) else html
        inner = [leaf for leaf in inner if leaf in chosen or _attachment_name(leaf)]
    yield from inner


def _body(part: MIMEPart) -> Document:
    """A picture that the body embeds is not read, since most are logos. The HTML that shows it counts it."""
    if part.get_content_type() == "text/html":
        return web_page.read(_text(part))
    return Document(() if part.get_content_maintype() == "image" else (Section(_text(part)),))


def _text(part: MIMEPart) -> str:
    charset = _superset(part.get_content_charset() or "")
    is_known = charset != "us-ascii" and encodings.search_function(charset)
    return _content(part).decode(charset, errors="replace") if is_known else decode(_content(part))


def _superset(charset: str) -> str:
    return _SUPERSETS.get(charset.lower(), charset)


def _content(part: MIMEPart) -> bytes:
    is_message = part.get_content_type() == "message/rfc822"
    return cast(bytes, part.get_content().as_bytes() if is_message else part.get_payload(decode=True) or b"")


def _attachment_name(part: MIMEPart) -> str:
    """Empty for a piece of the body."""
    name = label(part.get_filename() or "")
    if part.get_content_type() == "message/rfc822":
        return f"{name.removesuffix('.eml') or 'message'}.eml"
    if part.is_attachment() or part.get_content_maintype() not in ("text", "image", "multipart"):
        return name or "attachment"
    if part.get_content_maintype() == "image":
        return "" if part["Content-ID"] else name or "picture"
    return name
