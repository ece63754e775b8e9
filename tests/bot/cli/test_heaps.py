"""`lore run` does not keep freed memory in a heap for each of its threads."""

import platform
import subprocess
import sys

import pytest

from bot.heap import HEAPS

# With no tokens, `run` ends at once. glibc then lists the heaps of twelve threads on stderr.
PROGRAM = """
import contextlib, ctypes, threading
from concurrent.futures import ThreadPoolExecutor
from bot.cli.running import run
from memory.errors import LoreError

with contextlib.suppress(LoreError):
    run()
together = threading.Barrier(12)
list(ThreadPoolExecutor(12).map(lambda _: (bytearray(5000), together.wait()), range(12)))
ctypes.CDLL(None).malloc_stats()
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="other allocators have no such heaps")
def test_threads_share_a_few_heaps():
    ran = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True, check=True)
    assert ran.stderr.count("Arena ") == HEAPS
