"""Settings, from the environment and from `.env`."""

import re
from pathlib import Path

import pytest

from bot.settings import load_settings, misspelt
from tests.support.cli import ROOT, refusal

EXAMPLE = (ROOT / ".env.example").read_text()


def write_env(text, encoding="utf-8"):
    Path(".env").write_bytes(text.encode(encoding))


def test_example_copied_unchanged_only_turns_on_what_an_upgrade_must_not():
    defaults = load_settings()
    assert (defaults.lore_reach, defaults.lore_follow_ups, defaults.lore_discord_dms) == (
        "channel",
        True,
        True,
    )
    write_env(EXAMPLE)
    widened = {"lore_reach": "open"}
    assert load_settings() == defaults.model_copy(update=widened)
    assert misspelt() == {}


@pytest.mark.parametrize(("explanation", "line"), re.findall(r"^(?=(#.*)\n# ([A-Z_]+=.*))", EXAMPLE, re.M))
def test_commented_line_of_the_example_is_the_default_or_a_valid_instance(explanation, line):
    defaults = load_settings()
    write_env(line)
    assert (load_settings() == defaults) == ("such as" not in explanation)


def test_env_file_saved_on_windows_is_read():
    write_env('\ufeffLORE_BUDGET=4000\r\nSLACK_BOT_TOKEN = "xoxb-1" \r\n\r\nLORE_DATA_DIR=记忆\r\n')
    settings = load_settings()
    assert settings.lore_budget == 4000
    assert settings.slack_bot_token.get_secret_value() == "xoxb-1"
    assert settings.lore_data_dir == Path("记忆")


def test_environment_wins_over_the_file_unless_it_is_empty(configure):
    write_env("LORE_BUDGET=4000\nLORE_LANGUAGE=zh")
    configure(LORE_BUDGET=3000, LORE_LANGUAGE="")
    assert (load_settings().lore_budget, load_settings().lore_language) == (3000, "zh")


@pytest.mark.parametrize(("language", "words"), [("auto", "No Claude key"), ("zh", "尚未设置")])
def test_public_notices_are_in_english_unless_a_language_is_named(configure, open_app, language, words):
    configure(LORE_LANGUAGE=language)
    assert words in open_app().notices("why.no_key")


def test_lists_take_commas_or_spaces(configure):
    configure(LORE_DISCORD_GUILDS="1, 2，3 4")
    assert load_settings().lore_discord_guilds == {1, 2, 3, 4}


def test_utf_16_file_is_refused_with_the_fix(cli):
    write_env("LORE_BUDGET=4000", "utf-16")
    assert "save it again as UTF-8" in refusal(cli("status"))


@pytest.mark.parametrize("broken", ["LORE_BUDGET: 4000", 'DISCORD_TOKEN="hunter2', "hunter2"])
def test_broken_line_is_named_by_number_and_not_quoted(cli, broken):
    write_env(f"# mine\nLORE_LANGUAGE=zh\n\n{broken}\n")
    said = refusal(cli("status"))
    assert said.startswith(".env line 4 ")
    assert "hunter2" not in said


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("LORE_BUDGET", "8,000"),
        ("LORE_REACH", "everywhere"),
        ("ANTHROPIC_WORKSPACE_ID", "我的 workspace"),
        ("LORE_STRATEGY", "best"),
        ("LORE_TIMEZONE", "Mars/Olympus"),
        ("LORE_TIMEZONE", "Asia"),
        ("LORE_MONTHLY_CAP_USD", "nan"),
        ("LORE_PRICES", "{cheap}"),
        ("LORE_DISCORD_GUILDS", "my server"),
        ("LORE_COMMAND_NAMES", "forget=Two Words"),
        ("LORE_DATA_DIR", "~nobody-of-this-name/data"),
        ("ANTHROPIC_BASE_URL", "gateway.example.com"),
    ],
)
def test_wrong_setting_is_named(cli, configure, name, value):
    configure(**{name: value})
    assert refusal(cli("status")).startswith(f"{name} is wrong")


def test_wrong_token_is_not_shown(cli, configure):
    configure(SLACK_BOT_TOKEN="xoxb-hunter2 …")
    said = refusal(cli("status"))
    assert "SLACK_BOT_TOKEN" in said
    assert "hunter2" not in said


def test_missing_instructions_file_is_named(cli, configure, room):
    configure(LORE_INSTRUCTIONS_FILE="absent.txt")
    assert "absent.txt" in refusal(cli("ask", "--channel", "general", "hi"))
