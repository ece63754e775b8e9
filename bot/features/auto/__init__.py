"""Help channels: answers without a mention, where memory already holds them."""

from bot.feature import Command, Feature
from bot.features.auto import buttons, command

FEATURE = Feature(
    commands=[Command("auto", command.auto, takes_words=True, for_admins=True)],
    buttons={"solved": buttons.solved, "person": buttons.ask_a_person},
)
