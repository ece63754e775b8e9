"""The error that an operator or a member is meant to read."""


class LoreError(Exception):
    """One plain sentence that names the cause and the fix. Shown without a traceback."""
