"""What members can do with Lore. Each feature is one module or folder, which declares a `FEATURE`."""

from bot.features import (
    ask,
    auto,
    catchup,
    commitments,
    digests,
    facts,
    forget,
    help,
    instructions,
    listening,
    reminders,
    report,
    status,
    teaching,
    thorough,
    timezone,
    why,
)

FEATURES = [
    module.FEATURE
    for module in (
        ask,
        thorough,
        catchup,
        digests,
        commitments,
        reminders,
        facts,
        why,
        status,
        report,
        timezone,
        teaching,
        forget,
        listening,
        auto,
        instructions,
    )
]

FEATURES.append(help.about(FEATURES))

_EVERY = [command for feature in FEATURES for command in feature.commands]
COMMANDS = {command.name: command for command in _EVERY if command.standalone}
SUBCOMMANDS = {command.name: command for command in _EVERY if not command.standalone}
BUTTONS = {name: handler for feature in FEATURES for name, handler in feature.buttons.items()}
PLAIN_WORDS = {wanted: handler for feature in FEATURES for wanted, handler in feature.plain_words.items()}
JOBS = {job: handler for feature in FEATURES for job, handler in feature.jobs.items()}
