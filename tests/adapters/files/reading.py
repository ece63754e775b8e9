"""Reads a file in the test's own process, which is quicker than in a child."""

import pytest

from adapters.files import UnreadableFile
from adapters.files.formats import document_in


def parts(data, name="file"):
    return [(section.place, section.header, section.text) for section in document_in(data, name).sections]


def text(data, name="file"):
    return "\n".join(section.text for section in document_in(data, name).sections)


def reason(data, name="file"):
    with pytest.raises(UnreadableFile) as refusal:
        document_in(data, name)
    return refusal.value.reason
