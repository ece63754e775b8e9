"""The SQLite that the store needs. Python takes it from the system, so no package can require it."""

import sqlite3

from memory.errors import LoreError

OLDEST = (3, 35)  # the first with RETURNING


def check_sqlite() -> None:
    if sqlite3.sqlite_version_info < OLDEST:
        found, needed = (".".join(map(str, version)) for version in (sqlite3.sqlite_version_info, OLDEST))
        raise LoreError(
            f"This Python has SQLite {found}, and Lore needs {needed} or later; "
            "use a newer system or Python, or run Lore in Docker."
        )
