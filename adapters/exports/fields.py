"""The fields that export formats share, and the sentence that says where one is wrong."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, PlainValidator, ValidationError, ValidationInfo

from memory.errors import LoreError
from memory.records import MAX_MESSAGE_CHARS, Author, Role

# A time outside these is a placeholder or a slip, and one at the calendar's edge breaks date arithmetic.
_YEARS = range(1970, 9000)
_EXPECTED = {
    "string_type": "text",
    "list_type": "a list",
    "tuple_type": "a list",
    "model_type": "an object",
    "dict_type": "an object",
    "bool_type": "true or false",
    "bool_parsing": "true or false",
    "int_type": "a whole number",
    "int_parsing": "a whole number",
}


class Fault(ValueError):
    """What is wrong and how to mend it, worded to follow the name of a place or a field."""


@contextmanager
def located(place: str) -> Iterator[None]:
    """Turns a fault into a sentence for the operator. Pydantic's own would quote the message."""
    try:
        yield
    except Fault as fault:
        raise LoreError(f"{place} {fault}.") from None
    except ValidationError as error:
        raise LoreError(f"{place}{_explained(error)}.") from None


def _explained(error: ValidationError) -> str:
    first = error.errors()[0]
    field, context = ".".join(map(str, first["loc"])), first.get("ctx", {})
    if first["type"] == "missing":
        return f' has no "{field}"; add it'
    expected = context.get("expected") or _EXPECTED.get(first["type"], "in its documented form")
    fault = context.get("error") or f"must be {expected}; correct or remove it"
    return f': "{field}" {fault}' if field else f" {fault}"


def _id(value: str) -> str:
    if not value.strip():
        raise Fault("is empty; fill it in")
    if re.fullmatch(r"\d(\.\d+)?E\+\d+", value):
        raise Fault("is a number that has lost its last digits; export ids as text")
    return value


def _time(value: Any, info: ValidationInfo) -> datetime:
    """The validation context is the zone for a time that has no offset."""
    # Some Unix times would pass for a date without dashes.
    if isinstance(value, str) and not value[:9].isdigit():
        with suppress(ValueError):
            time = datetime.fromisoformat(value.strip().upper())
            if time.year in _YEARS:
                return time if time.tzinfo else time.replace(tzinfo=info.context)
    raise Fault("is not an ISO 8601 time from 1970 on; write it like 2025-03-14T09:30:00Z")


def within_limit(text: str) -> str:
    if len(text) > MAX_MESSAGE_CHARS:
        raise Fault(f"is longer than {MAX_MESSAGE_CHARS:,} characters; shorten or split the message")
    return text


def marked_if_lore(author: Author) -> Author:
    """An export does not say which bot is Lore, so its name has to."""
    is_lore = author.role is Role.BOT and author.name.casefold() == "lore"
    return replace(author, name="Lore", role=Role.LORE) if is_lore else author


_BlankIsNone = BeforeValidator(lambda value: value or None)
Id = Annotated[str, AfterValidator(_id)]
OptionalId = Annotated[Id | None, _BlankIsNone]
Time = Annotated[datetime, PlainValidator(_time)]
OptionalTime = Annotated[Time | None, _BlankIsNone]
