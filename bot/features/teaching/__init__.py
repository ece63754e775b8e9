"""Teaching Lore: pins, and the offers of pins that members make."""

from bot.feature import Command, Feature
from bot.features.teaching import offers, remember

FEATURE = Feature(
    commands=[Command("remember", remember.remember, takes_words=True, standalone=True, in_menu=True)],
    buttons={"pin": offers.agree, "discard": offers.discard},
)
