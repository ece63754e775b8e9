"""The estimate of the notes that are still to come."""

import pytest

from memory.store.derived import episodes
from tests.support.channels import chatter


@pytest.mark.parametrize("queued", [False, True])
def test_a_sample_comes_close_to_the_full_count(room, clock, monkeypatch, queued):
    monkeypatch.setattr(episodes, "SAMPLED_MESSAGES", 50)
    monkeypatch.setattr(episodes, "SAMPLED_EPISODES", 5)
    for talk in range(15):
        for line in chatter(10, seed=talk):
            room.say("Mei", line)
        clock.advance(days=1)
    if queued:
        episodes.close_finished(room.db, clock())
    ahead, missing = room.memory.notes_outlook(), room.memory.upkeep.missing_notes()
    assert (ahead.episodes, missing.episodes) == (15, 15)
    assert ahead.text_bytes == pytest.approx(missing.text_bytes, rel=0.15)
