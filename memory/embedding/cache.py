"""Keeps each model's export in a folder that is either whole or absent."""

import hashlib
import json
import logging
import os
import platform
import re
import shutil
import subprocess
import sys
import uuid
from pathlib import Path

from filelock import FileLock

from memory.embedding.default_model import pinned_revision
from memory.errors import LoreError

log = logging.getLogger(__name__)

SOURCE = Path(__file__).parent
# The files that decide what an export holds.
EXPORTER = (
    "export.py",
    "modernbert.py",
    "quantize.py",
    "reference.py",
    "runtime.py",
    "trace.py",
    "samples.txt",
)

GRAPH = "graph.onnx"
TABLE = "token_vectors.npy"
TOKENIZER = "tokenizer.json"
PROMPTS = "prompts.json"
REPORT = "report.txt"
FAILURE = "failure.txt"


def exported(model: str, cache: Path) -> Path:
    """The model's folder, made on first use. It has no graph if the model has no faithful export."""
    folder = cache.expanduser() / _folder_name(model)
    try:
        if not folder.is_dir():
            folder.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{folder}.lock"):
                if not folder.is_dir():
                    _export(model, folder)
    except OSError as error:
        raise LoreError(
            f"The embedding model could not be saved in {cache} ({error.strerror}): "
            "make that folder writable, with room for the model."
        ) from error
    return folder


def _folder_name(model: str) -> str:
    """Name the folder after the model, its revision and the exporter's code, so that none is ever stale."""
    source = str(Path(model).resolve()) if Path(model).exists() else model
    code = [(SOURCE / name).read_text(encoding="utf-8") for name in EXPORTER]
    key = json.dumps([source, pinned_revision(model), platform.machine(), code])
    digest = hashlib.sha256(key.encode()).hexdigest()
    return f"{re.sub(r'[^A-Za-z0-9-]', '-', Path(source).name)[:60]}-{digest[:12]}"


def _export(model: str, folder: Path) -> None:
    """Export into a draft folder, and rename it into place once it is whole."""
    log.info("Preparing the embedding model %s. This happens once.", model)
    # A name of its own, because the child of a killed process may still be writing to an earlier draft.
    for abandoned in folder.parent.glob(f"{folder.name}.draft-*"):
        shutil.rmtree(abandoned, ignore_errors=True)
    draft = Path(f"{folder}.draft-{uuid.uuid4().hex}")
    draft.mkdir()
    try:
        _run_exporter(model, draft)
        _flush(draft)
        draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _run_exporter(model: str, draft: Path) -> None:
    """Export in a child process, which takes torch's memory and the libraries' chatter with it."""
    command = [sys.executable, "-P", "-m", "memory.embedding.export", model, str(draft)]
    # With this process's import path, it runs the code that the folder is named after.
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, capture_output=True)
    if (draft / FAILURE).exists():
        raise LoreError((draft / FAILURE).read_text(encoding="utf-8"))
    if done.returncode:
        last_line = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        cause = f"stopped by signal {-done.returncode}" if done.returncode < 0 else last_line
        raise LoreError(
            f"The embedding model {model} could not be prepared ({cause}): "
            "free some memory and disk space, or set LORE_EMBEDDING_MODEL to a smaller model."
        )


def _flush(draft: Path) -> None:
    """Write the draft's files to disk, or a power cut could keep the rename and lose the contents."""
    for path in draft.iterdir():
        with path.open("r+b") as file:
            os.fsync(file.fileno())
