"""A Done mark that an import brings, before or after the notes are taken."""

import pytest

from memory.admin.settings import Done
from tests.memory.notes.test_commitments import PROMISE, TASK, note_taker  # noqa: F401


@pytest.mark.parametrize("noted", [False, True])
async def test_an_imported_done_mark_closes_the_commitment(served_channel, noted):
    promise = served_channel.say("Tom", PROMISE)
    if noted:
        await served_channel.take_notes()
    done = Done(message=promise.id, version=promise.version, quotes=[(2, len(PROMISE))])
    assert done.adopt(served_channel.workspace, served_channel.record)
    await served_channel.take_notes()
    assert not served_channel.memory.commitments.open(9)
    assert f"(note, closed commitment) {TASK}" in served_channel.prompt("Who posts the Quillon lease?").text
