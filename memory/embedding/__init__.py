"""Turns text into unit vectors on the CPU."""

import os

from memory.embedding.local import DEFAULT_MODEL, LocalEmbedder

# ONNX Runtime reports usage to its maker by default. Only this, set before it loads, stops all of that.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

__all__ = ["DEFAULT_MODEL", "LocalEmbedder"]
