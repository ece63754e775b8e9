"""The texts that models are given, a file each."""

from functools import cache
from importlib.resources import files


@cache
def load(name: str) -> str:
    return (files(__name__) / name).read_text(encoding="utf-8").strip()
