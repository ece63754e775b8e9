"""A Done mark that an import brings, before or after the notes are taken."""

import pytest

from memory.admin.settings import Done
from tests.memory.notes.test_commitments import PROMISE, TASK, note_taker  # noqa: F401


@pytest.mark.parametrize("noted", [False, True])
async def test_an_imported_done_mark_closes_the_commitment(served, noted):
    promise = served.say("Tom", PROMISE)
    if noted:
        await served.take_notes()
    done = Done(message=promise.id, version=promise.version, quotes=[(2, len(PROMISE))])
    assert done.adopt(served.workspace, served.record)
    await served.take_notes()
    assert not served.memory.commitments.open(9)
    assert f"(note, closed commitment) {TASK}" in served.prompt("Who posts the Quillon lease?").text
