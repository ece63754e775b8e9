"""The errors that an operator or a member is meant to read."""


class LoreError(Exception):
    """One plain sentence that names the cause and the fix. Shown without a traceback."""


class StorageError(LoreError):
    """A file of the data folder cannot be used as things stand: full, read-only, damaged or too new."""


class Damaged(StorageError):
    """A file is corrupt, which only a restore mends."""
