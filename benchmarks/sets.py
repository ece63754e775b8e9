"""Recall sets: a folder with messages.jsonl, and questions*.jsonl whose rows name their evidence."""

import hashlib
import json
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from bot.context import AppContext
from bot.settings import Settings, load_settings
from memory.api.scope import Scope
from memory.workspace import Workspace

LORE = Path(sys.executable).with_name("lore")


@dataclass(frozen=True)
class Labelled:
    channel: str | None  # None asks across all the set's channels
    question: str
    evidence: list[str]
    searches: tuple[str, ...] = ()  # as a reading would give them

    def scope(self, app: AppContext) -> Scope:
        if self.channel is None:
            return app.memory.scope(None, app.memory.channels.all())
        return app.memory.scope(app.memory.channels.find(self.channel), ())


def rows(path: Path) -> list[Any]:
    with path.open(encoding="utf-8-sig") as lines:
        return [json.loads(line) for line in lines if line.strip()]


def write(path: Path, records: Iterable[object]) -> None:
    path.write_text("".join(f"{json.dumps(row, ensure_ascii=False)}\n" for row in records), encoding="utf-8")


def question_files(folder: Path) -> dict[str, list[Labelled]]:
    """By a name such as "ubuntu" or "ubuntu.zh", and with "+searches" where the set has rewordings."""
    searches = {
        row["question"]: row["searches"] for path in folder.glob("searches.jsonl") for row in rows(path)
    }
    homes = defaultdict(set)
    for row in rows(folder / "messages.jsonl"):
        homes[row["id"]].add(row["channel"])
    found = {}
    for path in sorted(folder.glob("questions*.jsonl")):
        name, asked = folder.name + path.stem.removeprefix("questions"), rows(path)
        # A set whose evidence lies beyond a question's own channel is a workspace, and names no channel.
        wide = any(
            row["channel"] not in homes.get(one, [row["channel"]]) for row in asked for one in row["evidence"]
        )
        found[name] = [
            Labelled(None if wide else row["channel"], row["question"], row["evidence"]) for row in asked
        ]
        if searches:
            found[f"{name}+searches"] = [
                replace(one, searches=tuple(searches.get(one.question, ()))) for one in found[name]
            ]
    return found


def answerable(questions: list[Labelled]) -> list[Labelled]:
    """Those with evidence to find. A set may also ask what was never said."""
    return [labelled for labelled in questions if labelled.evidence]


def settings_for(data: Path, **changes: object) -> Settings:
    """The defaults, with the operator's embedding model and never their key."""
    own = load_settings()
    kept = {"lore_embedding_model": own.lore_embedding_model, "lore_cache_dir": own.lore_cache_dir}
    return Settings.model_construct(**kept | {"lore_data_dir": data} | changes)  # type: ignore[arg-type]


@contextmanager
def imported(folder: Path, work: Path) -> Iterator[AppContext]:
    """Embedding is the slow part, so the data folder is kept in `work` for the next run."""
    messages = folder / "messages.jsonl"
    data = work / f"{folder.name}-{hashlib.sha256(messages.read_bytes()).hexdigest()[:8]}"
    lore_import(messages, data)
    with closing(AppContext.of(settings_for(data))) as app:
        yield app


def lore_import(messages: Path, data: Path) -> None:
    subprocess.run(
        ["env", f"LORE_DATA_DIR={data}", LORE, "import", messages], check=True, stdout=subprocess.DEVNULL
    )


def workspace_of(app: AppContext) -> Workspace:
    """What stands behind memory's front door, for measuring its parts."""
    return app.memory._workspace
