"""Converts LoCoMo's public locomo10.json (Maharana et al., CC BY-NC 4.0) into a recall set."""

import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from benchmarks.sets import write

# Category 5 asks about things that were never said, so it has no evidence to find.
KINDS = {1: "multi-hop", 2: "temporal", 3: "inference", 4: "single-hop"}
TURN = timedelta(seconds=30)  # the file dates only whole conversations


def convert(source: Path, folder: Path) -> None:
    samples = json.loads(source.read_bytes())
    folder.mkdir(parents=True, exist_ok=True)
    write(folder / "messages.jsonl", (message for sample in samples for message in _messages(sample)))
    write(folder / "questions.jsonl", (question for sample in samples for question in _questions(sample)))


def _messages(sample: dict[str, Any]) -> Iterator[dict[str, str]]:
    talk = sample["conversation"]
    for name in (name for name in talk if re.fullmatch(r"session_\d+", name)):
        start = datetime.strptime(talk[f"{name}_date_time"], "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
        for place, turn in enumerate(talk[name]):
            image = f" [image: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
            yield {
                "channel": sample["sample_id"],
                "id": turn["dia_id"],
                "author": turn["speaker"],
                "time": (start + place * TURN).isoformat(),
                "text": turn["text"] + image,
            }


def _questions(sample: dict[str, Any]) -> Iterator[dict[str, object]]:
    known = {message["id"] for message in _messages(sample)}
    for row in sample["qa"]:
        evidence = [
            one for one in dict.fromkeys(re.findall(r"D\d+:\d+", " ".join(row["evidence"]))) if one in known
        ]
        if evidence and row["category"] in KINDS:
            asked = {
                "question": row["question"],
                "answer": str(row["answer"]),
                "kind": KINDS[row["category"]],
            }
            yield {"channel": sample["sample_id"], **asked, "evidence": evidence}
