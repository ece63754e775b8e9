"""Reads a file in the test's own process, which is quicker than in a child."""

import pytest

from adapters.files import UnreadableFile
from adapters.files.formats import document_in
from tests.support.sample_files import unzipped, zipped


def parts(data, name="file"):
    return [(section.place, section.header, section.text) for section in document_in(data, name).sections]


def text(data, name="file"):
    return "\n".join(section.text for section in document_in(data, name).sections)


def reason(data, name="file"):
    with pytest.raises(UnreadableFile) as refusal:
        document_in(data, name)
    return refusal.value.reason


def unread(data, name="file"):
    return document_in(data, name).unread


def edited(data, part, old, new):
    files = unzipped(data)
    assert old.encode() in files[part]
    return zipped(files | {part: files[part].replace(old.encode(), new.encode())})
