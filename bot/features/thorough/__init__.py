"""The thorough pass: an answer from reading everything, once its cost is confirmed."""

from bot.feature import Command, Feature
from bot.features.thorough import command

FEATURE = Feature(
    commands=[Command("thorough", command.thorough, takes_words=True, private=True)],
    buttons={"thorough": command.pressed},
)
