"""How long the adapters wait. A platform is given these, so that a test need not wait as long."""

from dataclasses import dataclass


@dataclass(slots=True)
class PlatformTimings:
    """All in seconds."""

    urgent_read: float = 5  # for a thread's history, while a member waits for an answer

    slack_minute: float = 60  # the span of Slack's rate limits
    slack_reconnect: float = 0.25  # the first pause before a new session; it doubles with each failure
    slack_ping: float = 10  # a ping that is unanswered for half of this ends the session
    slack_drain: float = 1  # for events that were on their way when the next socket opened
    slack_names: float = 3  # how long a live event waits for names, as under a rate limit
    slack_life_sign: float = 2  # a sign of life cannot be removed, so only a slower response shows one
    slack_update: float = 1.2  # keeps one answer within 50 updates a minute

    discord_reconnect: float = 1  # the first pause before a new attempt; it doubles with each failure
    discord_silence: float = 60  # heartbeats are answered about every 41, so more means a dead socket
    discord_resume: float = 180  # for the library to resume, at an address that can die with its session
    discord_look_up: float = 10  # a member waits, and the library would try again for half a minute
    discord_draft: float = 1  # Discord is reported to allow five edits in five seconds in a channel
