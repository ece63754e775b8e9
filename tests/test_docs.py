"""The manual covers all that is public."""

import json
import re

import pytest
from typer.main import get_command

from bot.cli import app
from bot.features import COMMANDS, SUBCOMMANDS
from bot.settings import Settings
from memory.prompting.strategies import STRATEGIES
from tests.support.cli import ROOT

CLI = get_command(app).commands
PAGES = [*sorted(ROOT.glob("README*.md")), *sorted(ROOT.glob("docs/*.md"))]


def text_of(name):
    return (ROOT / name).read_text("utf-8")


def anchors_in(page):
    headings = re.findall(r"^#+ (.*)", text_of(page), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("name", CLI)
def test_command_is_documented_with_exactly_its_flags(name):
    usage = re.search(rf"^\| `lore {name}\b(?! --json)[^|]*", text_of("docs/commands.md"), re.M)
    flags = {flag for parameter in CLI[name].params for flag in parameter.opts if flag.startswith("--")}
    assert usage
    assert set(re.findall(r"--[\w-]+", usage[0])) == flags


def test_every_chat_command_is_documented():
    typed = [f"/{name}" for name in COMMANDS] + [f"/lore {name}" for name in SUBCOMMANDS]
    assert [command for command in typed if f"`{command}" not in text_of("docs/commands.md")] == []


@pytest.mark.parametrize("page", ["docs/settings.md", ".env.example"])
def test_exactly_the_settings_are_documented(page):
    named = set(re.findall(r"\b(?:LORE|SLACK|DISCORD|ANTHROPIC)_[A-Z_]+", text_of(page)))
    assert named == {name.upper() for name in Settings.model_fields}


def test_every_strategy_is_documented():
    assert [name for name in STRATEGIES if f"| `{name}`" not in text_of("docs/memory.md")] == []


def test_every_key_of_the_status_json_is_documented(cli, room):
    keys = []
    json.loads(cli("status", "--json").out, object_hook=keys.extend)
    assert "to_embed" in keys
    assert [key for key in keys if f"`{key}`" not in text_of("docs/commands.md")] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text_of(page)):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors_in(target)
