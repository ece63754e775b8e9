"""How messages get in: the gate, edits, and what a platform no longer lists."""
