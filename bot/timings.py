"""How long the bot waits. `AppContext` carries these, so that a test need not wait as long."""

from dataclasses import dataclass, field

from adapters.timings import PlatformTimings


@dataclass(slots=True)
class Timings:
    """All in seconds."""

    platforms: PlatformTimings = field(default_factory=PlatformTimings)

    stream_start: float = 60  # for Claude to begin; the SDK would obey any retry-after while a member waits
    reading: float = 2.5  # for the reading of a question, once its own words have been searched
    overload_waits: tuple[float, ...] = (0.5, 1)  # before each further try, as in the SDK's own retries
    blocked_notes: float = 60  # without notes, once the account is refused; a question is always tried

    upkeep_round: float = 20  # between looks at the agenda, which keeps a purge within the minute
    upkeep_rest: float = 60  # after a model could not be had
    stuck: float = 900  # in one piece of background work, after which the health check fails

    history_pause: float = 20  # between the sweep's pages, and before a failed read is tried again
    # A message this new may be missing from a listing that was begun before it, or by another clock.
    in_flight: float = 30
    # A command arrives only once it is acknowledged, so a mention that was sent after it can come first.
    late_command: float = 1.5  # trades that against how long it takes to say "not remembering"

    disk_retry: float = 10  # between attempts to store what a full disk refused
    greeting_retry: float = 60  # between attempts to greet a channel in which Lore may not post
    alert_retry: float = 5  # between an alert's looks at a platform that is not connected
    shutdown_grace: float = 60  # for the answers in flight
