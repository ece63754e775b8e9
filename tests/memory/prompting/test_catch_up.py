"""A catch-up reads less of each channel where many were busy."""

from memory.api import STRATEGIES, Budget, Question
from memory.api.scope import Scope
from memory.language.tokens import Factors
from memory.store.talk import passages
from tests.support.channels import SampleChannel, person


def test_quiet_channels_leave_their_share_of_the_reading_to_busy_ones(room, monkeypatch):
    monkeypatch.setattr("memory.prompting.catch_up.LEAST_DEPTH", 2)
    since = room.workspace.clock()
    channels = [SampleChannel(room.workspace, f"team{number}") for number in range(8)]
    for seed, channel in enumerate(channels):
        channel.chat(250 if seed < 4 else 2, seed=seed)
    read, newest_talk = [], passages.newest_talk
    monkeypatch.setattr(passages, "newest_talk", lambda *given: read.append(newest_talk(*given)) or read[-1])
    scope = Scope(room.workspace, None, [channel.record for channel in channels])
    question = Question("Catch me up", person("Mei"), since=since)
    live = scope.prompt(question, Budget(1000, STRATEGIES["full"], Factors(1, 1)))
    assert set(live.seen) == {channel.record.number for channel in channels}
    assert [149 <= len(lines) < 250 for lines in read] == [True] * 4 + [False] * 4
