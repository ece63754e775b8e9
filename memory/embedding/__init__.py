"""Turns text into unit vectors on the CPU."""

import os

from memory.embedding.default_model import DEFAULT_MODEL
from memory.embedding.local import LocalEmbedder

# ONNX Runtime reports usage to its maker by default. Only this, set before it loads, stops all of that.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

__all__ = ["DEFAULT_MODEL", "LocalEmbedder"]
