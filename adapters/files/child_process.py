"""Runs a reader in a process of its own, so that a file that hangs or crashes it costs that file only."""

import gc
import os
import pickle
import resource
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from typing import TypeVar, cast

import psutil

from adapters.files.limits import MAX_MEMORY_BYTES, MAX_SECONDS, UnreadableFile, at_most, damaged, too_large

Result = TypeVar("Result")

_COMMAND = (sys.executable, "-P", "-c", f"from {__name__} import serve; serve()")
_ENVIRONMENT = {"PYTHONPATH": str(Path(__file__).parents[2])}  # and none of Lore's tokens
_WATCH_SECONDS = 0.02  # a reader can outgrow its memory by what it takes in this time


def run_in_child(
    reader: Callable[..., Result],
    *arguments: object,
    seconds: float = MAX_SECONDS,
    memory: int = MAX_MEMORY_BYTES,
) -> Result:
    """What `reader` returns. However it fails on the file, the error is `UnreadableFile`."""
    pipe, quiet = subprocess.PIPE, subprocess.DEVNULL  # the libraries quote a flawed file in their warnings
    with (
        subprocess.Popen(_COMMAND, stdin=pipe, stdout=pipe, stderr=quiet, env=_ENVIRONMENT) as child,
        ThreadPoolExecutor(1) as thread,
    ):
        exchange = thread.submit(child.communicate, pickle.dumps((reader, arguments)))
        try:
            _watch(child.pid, exchange, seconds, memory)
        finally:
            child.kill()
    if child.returncode:
        raise damaged()
    outcome = pickle.loads(exchange.result()[0])
    if isinstance(outcome, Exception):
        raise outcome
    return cast(Result, outcome)


def _watch(pid: int, exchange: Future[tuple[bytes, bytes]], seconds: float, memory: int) -> None:
    """Memory is measured from outside, because macOS enforces no limit that a process sets itself."""
    started = time.monotonic()
    while wait([exchange], _WATCH_SECONDS).not_done:
        at_most(time.monotonic() - started, seconds, "seconds of reading")
        with suppress(psutil.Error):  # it has just ended
            at_most(psutil.Process(pid).memory_info().rss, memory, "bytes of memory")


def serve() -> None:
    """The child's side: a call comes on standard input, and its outcome leaves on standard output."""
    signal.alarm(2 * MAX_SECONDS)  # in case Lore is killed, and nobody watches
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a core dump would keep the file's text on disk
    sys.modules["numpy"] = None  # type: ignore[assignment]  # openpyxl would load it, and never use it
    gc.set_threshold(100_000)  # a large table makes millions of objects, and no cycles
    with os.fdopen(os.dup(1), "wb") as answer:
        os.dup2(2, 1)  # what a library prints is no part of the answer
        reader, arguments = pickle.load(sys.stdin.buffer)
        pickle.dump(_outcome(reader, arguments), answer)


def _outcome(reader: Callable[..., object], arguments: tuple[object, ...]) -> object:
    try:
        return reader(*arguments)
    except (UnreadableFile, ImportError) as error:  # a broken installation is no fault of the file
        return error
    except RecursionError:
        return UnreadableFile("too_large", "The file's parts nest too deeply; use a simpler one.")
    except MemoryError:
        return too_large(MAX_MEMORY_BYTES, "bytes of memory")
    except Exception:  # on a damaged file, a library may raise anything
        return damaged()
