"""Measurements of recall and speed. docs/benchmarks.md has the method."""
