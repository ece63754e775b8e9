"""Whether Lore helps: the ratings under answers, and the report of them."""

from bot.feature import Command, Feature
from bot.features.report import command, rate

FEATURE = Feature(
    commands=[Command("report", command.report, takes_words=True, private=True, for_admins=True)],
    buttons={"rate": rate.rate},
)
