"""Turns text into unit vectors on the CPU."""

from memory.embedding.local import DEFAULT_MODEL, LocalEmbedder

__all__ = ["DEFAULT_MODEL", "LocalEmbedder"]
