"""Times and schedules in Lore's words."""

from asyncio import to_thread
from collections import defaultdict
from datetime import datetime

from bot.call import CommandCall
from bot.notices import Notices
from memory.language.schedules import EVERY_DAY, WORKING_DAYS, Schedule

_SETS = {tuple(EVERY_DAY): "times.daily", tuple(WORKING_DAYS): "times.working"}


def moment_in_words(say: Notices, time: datetime) -> str:
    return say("times.moment", weekday=say("times.weekdays").split(",")[time.weekday()], time=time)


def schedule_in_words(say: Notices, schedule: Schedule) -> str:
    names, join, times = say("times.weekdays").split(","), say("times.comma").join, defaultdict(list)
    for at, days in schedule.days_by_time().items():
        times[days].append(f"{at:%H:%M}")
    return say("times.and").join(
        say(_SETS.get(days, "times.on"), days=join(names[day] for day in days), at=join(times[days]))
        for days in sorted(times)
    )


async def zone_advice(call: CommandCall) -> list[str]:
    """A line for a caller whose times Lore has to take as the workspace's."""
    known = await to_thread(call.services.memory.zones.own, call.caller)
    return [] if known else [call.say("timezone.unknown")]
