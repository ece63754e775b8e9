"""Time zones by the names that people give them."""

from functools import cache
from typing import TypeGuard
from zoneinfo import available_timezones

from memory.language.terms import fold

# The database has no such names, or gives them to a zone without summer time.
_ALSO_CALLED = {
    "Asia/Shanghai": "beijing china 北京 上海 中国",
    "Asia/Taipei": "台北 台湾",
    "Asia/Hong_Kong": "香港",
    "Asia/Singapore": "新加坡",
    "Asia/Kolkata": "india",
    "America/Los_Angeles": "pacific pt pst pdt",
    "America/Denver": "mountain mt mst mdt",
    "America/New_York": "eastern et est edt",
}


def is_zone(name: str | None) -> TypeGuard[str]:
    return name in _zones()


def zone_named(text: str) -> str | None:
    """The zone that a text such as "Europe/Berlin", "new york" or 北京时间 names."""
    wanted = "_".join(fold(text).removesuffix("时间").removesuffix(" time").split())
    named = [zone for zone, names in _ALSO_CALLED.items() if wanted in names.split()]
    # A city only, since "GMT+8" would find Etc/GMT+8, which is eight hours behind.
    named += [zone for zone in sorted(_zones()) if wanted == zone.casefold()]
    named += [
        zone for zone in sorted(_zones()) if zone.casefold().endswith(f"/{wanted}") and "GMT" not in zone
    ]
    return next(iter(named), None)


@cache
def _zones() -> frozenset[str]:
    return frozenset(available_timezones() - {"localtime", "Factory"})
