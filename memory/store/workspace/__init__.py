"""The tables of `workspace.db`, which holds no message text."""
