"""`lore demo`"""

import tempfile
from pathlib import Path


def verdicts(ran):
    assert (ran.code, ran.err) == (0, "")
    return [line for line in ran.out.splitlines() if line.startswith(("✓", "✗"))]


def test_demo_needs_no_key_and_leaves_nothing_behind(cli, configure, monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    configure(LORE_BUDGET=100, LORE_STRATEGY="turns", LORE_INSTRUCTIONS_FILE="absent.txt")
    ran = cli("demo")
    window, *others = verdicts(ran)
    assert window.startswith("✗ A sliding window")
    assert [verdict[0] for verdict in others] == ["✓"] * 8
    assert "fictional" in ran.out
    assert list(Path().iterdir()) == []


def test_demo_uses_claude_and_owns_up_to_a_wrong_answer(cli, claude):
    claude.answer = lambda request: "It is KK-20471."
    assert "✗ Of 7 look-alikes" in "".join(verdicts(cli("demo")))
    assert ["sesame" in request.text for request in (claude.questions[0], claude.questions[-1])] == [
        True,
        False,
    ]
