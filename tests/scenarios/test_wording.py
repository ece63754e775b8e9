"""What members read: the help, the status, and what Lore says before it knows anything."""

import pytest

from bot.features import COMMANDS, SUBCOMMANDS
from tests.scenarios.running_lore import only_on


@only_on("discord")
@pytest.mark.parametrize("language", ["en", "zh"])
async def test_help_names_each_command_that_its_reader_may_use(lore, configure, language):
    configure(LORE_LANGUAGE=language, LORE_REACH="workspace", LORE_COMMAND_NAMES="forget=drop, lore=memo")
    await lore.start("general")
    members = (await lore.command("general", "mei", "/memo help")).card.text
    admins = (await lore.command("general", "root", "/memo help")).card.text
    typed = {f"`/memo {name}`": command for name, command in SUBCOMMANDS.items() if name != "help"}
    typed |= {"`/remember`": COMMANDS["remember"], "`/drop`": COMMANDS["forget"]}
    assert [name for name in typed if name not in admins] == []
    assert [name for name in typed if name in members] == [n for n in typed if not typed[n].for_admins]
    assert "`/memo stop`" not in members


@only_on("slack")
async def test_help_on_one_command_says_what_may_follow_it(lore):
    await lore.start()
    assert (await lore.command("general", "mei", "/lore help /forget")).text.splitlines()[1:] == [
        "Follow it with: words, a fact's number, a link, @person, all or me"
    ]


@only_on("discord")
async def test_only_admins_see_spending_and_queues(lore):
    await lore.start("general")
    await lore.hear("general", "mei", "The launch is on Friday")
    assert (
        await lore.command("general", "mei", "/lore status")
    ).text == "I remember 1 message and 0 facts here."
    card = (await lore.ask("general", "root", "/lore status")).card
    assert ("Spent this month" in card.text, "Waiting" in card.text, card.only_for) == (True, True, "root")
