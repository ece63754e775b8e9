"""Keeping a long-running process from holding on to memory that it has freed. Only glibc needs it."""

import ctypes
import sys

M_ARENA_MAX = -8
HEAPS = 2  # more would let more threads allocate at once, which Python's own lock mostly prevents


def share_heaps() -> None:
    """Make all threads allocate from a few heaps.

    glibc gives threads up to eight heaps for each core. Each keeps the most that it ever held, so the process
    would grow as questions pass from thread to thread.
    """
    _call_libc("mallopt", M_ARENA_MAX, HEAPS)


def trim_heaps() -> None:
    _call_libc("malloc_trim", 0)


def _call_libc(name: str, *arguments: int) -> None:
    if sys.platform == "linux" and (function := getattr(ctypes.CDLL(None), name, None)):
        function(*arguments)
