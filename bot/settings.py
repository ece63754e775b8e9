"""Every setting, from the environment or `.env`. Nothing else reads the environment."""

import os
import re
from datetime import timedelta
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from dotenv.parser import Binding, parse_stream
from pydantic import BeforeValidator, Field, SecretStr, StringConstraints, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict, SettingsError

from bot.prices import Price
from memory.embedding import DEFAULT_MODEL
from memory.errors import LoreError
from memory.records import ReachLevel, StrategyName

ENV_FILE = Path(".env")
ENV_ENCODING = "utf-8-sig"


def _listed(value: object) -> object:
    return re.findall(r"[^\s,，;]+", value) if isinstance(value, str) else value


def _paired(value: object) -> object:
    if not isinstance(value, str):
        return value
    pairs = (pair.partition("=") for pair in value.split(",") if pair.strip())
    return {old.strip(" /"): new.strip(" /") for old, _, new in pairs}


CommandName = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_-]{0,30}$")]
Address = Annotated[str, StringConstraints(pattern=r"^https?://\S+$")]
HeaderValue = Annotated[str, StringConstraints(pattern=r"^[!-~]+$")]


class Settings(BaseSettings):
    """The settings, each of which `.env.example` explains."""

    model_config = SettingsConfigDict(
        env_file=ENV_FILE,
        env_file_encoding=ENV_ENCODING,
        env_ignore_empty=True,
        extra="ignore",
        frozen=True,
        str_strip_whitespace=True,
        allow_inf_nan=False,
    )

    anthropic_api_key: SecretStr | None = None
    anthropic_base_url: Address = "https://api.anthropic.com"
    anthropic_workspace_id: HeaderValue | None = None
    slack_bot_token: SecretStr | None = None
    slack_app_token: SecretStr | None = None
    discord_token: SecretStr | None = None

    lore_slack_api_url: Address = "https://slack.com/api/"
    lore_discord_guilds: Annotated[frozenset[int], NoDecode, BeforeValidator(_listed)] = frozenset()
    lore_discord_dms: bool = True
    lore_admins: Annotated[frozenset[str], NoDecode, BeforeValidator(_listed)] = frozenset()
    lore_command_names: Annotated[
        dict[Literal["remember", "forget", "lore"], CommandName], NoDecode, BeforeValidator(_paired)
    ] = {}
    lore_language: Literal["en", "zh", "auto"] = "en"
    lore_reach: Literal["channel", "workspace", "open"] = "channel"
    lore_follow_ups: bool = True
    lore_timezone: ZoneInfo = ZoneInfo("UTC")

    lore_data_dir: Path = Path("data")
    lore_cache_dir: Path = Path("~/.cache/lore")
    lore_library: Path | None = None
    lore_retention_days: int | None = Field(default=None, ge=1, le=36_500)

    lore_model: str = "claude-sonnet-5-6"
    lore_notes_model: str = "claude-haiku-5-5"
    lore_embedding_model: str = DEFAULT_MODEL
    lore_budget: int = Field(default=8000, gt=0)
    lore_strategy: StrategyName = "full"
    lore_token_factor: float | None = Field(default=None, ge=0.1, le=10)
    lore_instructions_file: Path | None = None

    lore_monthly_cap_usd: float = Field(default=50, ge=0)
    lore_questions_per_hour: int = Field(default=30, ge=1)
    lore_prices: dict[str, Price] = {}

    lore_health_port: int | None = Field(default=None, ge=1, le=65535)
    lore_health_host: str = "127.0.0.1"

    @field_validator("lore_data_dir", "lore_cache_dir", "lore_library", "lore_instructions_file")
    @classmethod
    def _expanded(cls, path: Path | None) -> Path | None:
        try:
            return path and path.expanduser()
        except RuntimeError:
            raise ValueError("its ~ leads to no home folder") from None

    @field_validator("anthropic_api_key", "slack_bot_token", "slack_app_token", "discord_token")
    @classmethod
    def _fits_a_header(cls, token: SecretStr | None) -> SecretStr | None:
        if token and not re.fullmatch(r"[!-~]+", token.get_secret_value()):
            raise ValueError("it holds a space or a character that no token has")
        return token

    @property
    def public_language(self) -> Literal["en", "zh"]:
        """The language of what several people read, and of a member whose own is not known."""
        return "en" if self.lore_language == "auto" else self.lore_language

    @property
    def reach(self) -> ReachLevel:
        return ReachLevel[self.lore_reach.upper()]

    @property
    def retention(self) -> timedelta | None:
        return timedelta(days=self.lore_retention_days) if self.lore_retention_days else None

    def instructions(self) -> str:
        try:
            return (
                self.lore_instructions_file.read_text("utf-8-sig").strip()
                if self.lore_instructions_file
                else ""
            )
        except (OSError, UnicodeDecodeError) as error:
            raise LoreError(
                f"LORE_INSTRUCTIONS_FILE names {self.lore_instructions_file}, which cannot be read "
                "as UTF-8 text; correct the path or save the file again."
            ) from error


def load_settings() -> Settings:
    for line in _env_lines():
        if line.error or (line.key and line.value is None):  # the library would skip it
            blank = re.split(r"\S", line.original.string)[0].count("\n")  # it counts from the gap before
            raise LoreError(
                f".env line {line.original.line + blank} is not NAME=value; correct it, or put # before it."
            )
    try:
        return Settings()
    except ValidationError as error:
        first = error.errors()[0]  # its value is left out, since it may be a token
        raise _wrong(str(first["loc"][0]), first["msg"].removeprefix("Value error, ")) from None
    except SettingsError:
        raise _wrong("lore_prices", "it is not JSON") from None


def misspelt() -> dict[str, str | None]:
    """The names that seem meant for Lore and are no setting, each with the nearest that is."""
    known = [name.upper() for name in Settings.model_fields]
    written = {line.key.upper() for line in _env_lines() if line.key}
    exported = {name.upper() for name in os.environ if name.upper().startswith("LORE_")}
    nearest = {
        name: next(iter(get_close_matches(name, known, cutoff=0.8)), None)
        for name in sorted((written | exported) - set(known))
    }
    return {name: meant for name, meant in nearest.items() if meant or name.startswith("LORE_")}


def _env_lines() -> list[Binding]:
    if not ENV_FILE.is_file():
        return []
    try:
        with ENV_FILE.open(encoding=ENV_ENCODING) as file:
            return list(parse_stream(file))
    except UnicodeDecodeError:
        raise LoreError(".env is not UTF-8 text; save it again as UTF-8.") from None


def _wrong(name: str, reason: str) -> LoreError:
    return LoreError(
        f"{name.upper()} is wrong ({reason}); correct it in .env or the environment, as .env.example shows."
    )
