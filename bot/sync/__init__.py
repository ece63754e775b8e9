"""Keeping memory in step with a platform: which channels, their new posts, and their history."""
