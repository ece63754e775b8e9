"""The zip of XML parts that an Office or OpenDocument file is, opened so that it can be edited."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterable
from typing import Any

from lxml import etree

from adapters.files.limits import damaged

Element = Any  # lxml's stubs cannot say what a search finds


class Package:
    def __init__(self, data: bytes) -> None:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            self.parts = {name.replace("\\", "/"): archive.read(name) for name in archive.namelist()}
        self._names = {name.lower(): name for name in self.parts}  # links ignore case
        self._trees: dict[str, Element] = {}

    def xml(self, name: str) -> Element:
        """A part's root. Changes to it are in what `saved` returns."""
        if name not in self._trees:
            self._trees[name] = etree.fromstring(self.parts[name])
            if self._trees[name].getroottree().docinfo.internalDTD is not None:  # it could define entities
                raise damaged()
        return self._trees[name]

    def matching(self, pattern: str) -> list[Element]:
        return [self.xml(name) for name in self.parts if re.fullmatch(pattern, name)]

    def linked(self, name: str, kind: str) -> dict[str, str]:
        """The names of the parts of that kind to which a part links, by the id of the link."""
        folder, file = posixpath.split(name)
        links = posixpath.join(folder, "_rels", f"{file}.rels")
        paths = {
            link.get("Id"): posixpath.normpath(posixpath.join("/", folder, link.get("Target")))[1:].lower()
            for link in (self.xml(links) if links in self.parts else ())
            if link.get("Type", "").endswith(f"/{kind}")
        }
        return {link: self._names[path] for link, path in paths.items() if path in self._names}

    def follow(self, name: str, kind: str) -> list[Element]:
        return [self.xml(target) for target in self.linked(name, kind).values()]

    def saved(self) -> bytes:
        """With its pictures emptied, which are only counted."""
        data = io.BytesIO()
        with zipfile.ZipFile(data, "w") as archive:
            for name, content in self.parts.items():
                kept = b"" if re.search("(^Pictures|/media)/", name) else content
                archive.writestr(name, etree.tostring(self._trees[name]) if name in self._trees else kept)
        return data.getvalue()


def attribute(element: Element, name: str, default: str = "") -> str:
    """In whatever namespace, since Office's Strict files use others."""
    for key in () if element is None else element.attrib:
        if key == name or key.endswith(f"}}{name}"):
            return str(element.get(key))
    return default


def is_on(element: Element) -> bool:
    """Whether a switch such as `<strike/>` is there, and not turned off."""
    return element is not None and attribute(element, "val") not in ("0", "false", "off")


def text_of(element: Element) -> str:
    return "".join(element.itertext())


def remove(elements: Iterable[Element]) -> int:
    """Takes them out, but not the text after each, and counts those that held words."""
    removed = 0
    for element in list(elements):
        removed += bool(text_of(element).strip())
        element.clear(keep_tail=True)
        element.tag = "removed"
    return removed
