"""The storage format, as numbered migrations. A released one never changes: add the next module.

Times are seconds since 1970. Keys are AUTOINCREMENT, since a reused one would hand
an old vector or fact number to a new row.
"""

import pkgutil
from importlib import import_module

from memory.store.schema.migrations import CHANNEL, WORKSPACE

__all__ = ["CHANNEL", "MODULES", "WORKSPACE"]

MODULES = [module.name for module in pkgutil.iter_modules(__path__)]  # in the order of their names
for _module in MODULES:
    import_module(f"{__name__}.{_module}")
