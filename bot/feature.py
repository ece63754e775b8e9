"""How a feature declares its commands, buttons and jobs. `bot.features` lists the features."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from bot.call import Handler, PlainWordsHandler, PressHandler, Services
from memory.api import Job, JobKey, Wanted

JobHandler = Callable[[Services, JobKey], Awaitable[datetime | None]]  # returns when it is next due


@dataclass(frozen=True)
class Command:
    """Its description is the notice `command.<name>`, and what may follow it is `hint.<name>`.

    The help and the platforms' menus are made from these.
    """

    name: str
    run: Handler
    takes_words: bool = False
    private: bool = False  # only its caller sees the result, even if it is typed after a mention
    for_admins: bool = False  # members' help leaves it out; its handler still checks the caller's rights
    standalone: bool = False  # a slash command of its own, and no subcommand of /lore
    in_menu: bool = False  # also offered in every message's menu, as the notice `<name>.action`


@dataclass(frozen=True)
class Feature:
    commands: Sequence[Command] = ()
    buttons: Mapping[str, PressHandler] = field(default_factory=dict)  # the lasting ones, by name
    plain_words: Mapping[Wanted, PlainWordsHandler] = field(default_factory=dict)  # by what the reading finds
    jobs: Mapping[Job, JobHandler] = field(default_factory=dict)
