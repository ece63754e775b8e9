"""Composing a prompt within a budget, and the tools that add to it."""
