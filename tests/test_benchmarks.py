"""The benchmarks' own scorer, converter and fit, on a set small enough to check by eye."""

import json

import numpy as np

from benchmarks import fit, locomo, recall
from benchmarks.sets import Labelled, question_files, rows
from memory.search import ranking


def test_locomos_file_becomes_a_recall_set(tmp_path):
    turns = [
        {"speaker": "Ann", "dia_id": "D1:1", "text": "Look!", "blip_caption": "a heron"},
        {"speaker": "Ben", "dia_id": "D1:2", "text": "Lovely."},
    ]
    asked = [
        {"question": "What bird?", "answer": "heron", "evidence": ["D1:1; D1:2", "D9:9"], "category": 4},
        {"question": "Never said?", "evidence": ["D1:1"], "category": 5},
        {"question": "Lost?", "answer": 1, "evidence": ["D"], "category": 1},
    ]
    talk = {"session_1_date_time": "1:05 pm on 8 May, 2023", "session_1": turns}
    (tmp_path / "in.json").write_text(json.dumps([{"sample_id": "c", "conversation": talk, "qa": asked}]))
    locomo.convert(tmp_path / "in.json", tmp_path / "set")
    assert [(row["time"], row["text"]) for row in rows(tmp_path / "set/messages.jsonl")] == [
        ("2023-05-08T13:05:00+00:00", "Look! [image: a heron]"),
        ("2023-05-08T13:05:30+00:00", "Lovely."),
    ]
    assert question_files(tmp_path / "set") == {"set": [Labelled("c", "What bird?", ["D1:1", "D1:2"])]}


def test_the_scorer_counts_the_share_of_evidence_that_was_sent(room, open_app):
    early = room.say("Ada", "The kiln fires at 1240 degrees")
    room.chat(30)
    late = room.say("Bo", "Good night")
    room.embed()
    app, asked = open_app(), [Labelled("general", "How hot is the kiln?", [early.id, late.id])]
    asked.append(Labelled("general", "What was never said?", []))
    assert recall.in_prompt(app, asked, recall.budget_of(1000, "full")) == 1
    assert recall.in_prompt(app, asked, recall.budget_of(1000, "turns")) == 0.5
    assert recall.in_top_ten(app, asked) == 0.5


def test_the_fit_finds_the_signal_that_marks_the_evidence():
    dice, names = np.random.default_rng(0), list(ranking.WEIGHTS)
    signals = dice.random((60, 30, len(names)))
    examples = [fit.Example(one, np.eye(30)[one[:, names.index("words")].argmax()]) for one in signals]
    weights = {name: sum(ways) for name, ways in fit.named(fit.fitted([examples])).items()}
    assert weights["words"] > 5 * max(abs(weight) for name, weight in weights.items() if name != "words")
