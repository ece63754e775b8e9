"""Teaching Lore: pins, and the offers of pins that members make."""

from bot.feature import Command, Feature
from bot.features.teaching import corrections, offers, remember, stale_pins
from memory.api import Job, Wanted

FEATURE = Feature(
    commands=[Command("remember", remember.remember, takes_words=True, standalone=True, in_menu=True)],
    buttons={"pin": offers.agree, "discard": offers.discard},
    plain_words={Wanted.PIN: remember.remember_that, Wanted.CORRECTION: corrections.correct},
    jobs={Job.STALE_PINS: stale_pins.tell_of_disputes},
)
