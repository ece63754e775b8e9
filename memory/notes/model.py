"""The note-taking model as memory sees it, and the shapes that its replies must have."""

from dataclasses import dataclass
from typing import Any, Literal, Protocol, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from memory.prompting import texts
from memory.records import Picture

Shape = TypeVar("Shape", bound=BaseModel)


class Unreachable(Exception):
    """The model cannot be had for now, which is no fault of what it was asked."""

    server_failed = False  # it broke down over the request, as against turning it away; that may recur


class BadReply(Exception):
    """The model was cut off or ignored the shape. Asking again may help."""


class Declined(BadReply):
    """The model or its server will not take this request, so it is not sent again unasked."""


@dataclass(frozen=True)
class NoteRequest:
    purpose: str
    instructions: str
    content: str | Picture
    shape: type[BaseModel]


class NoteModel(Protocol):
    def __call__(self, request: NoteRequest) -> str:
        """The reply's JSON. Raises `BadReply` or `Unreachable`."""


def _require_all(schema: dict[str, Any]) -> None:
    schema["required"] = list(schema["properties"])
    for field in schema["properties"].values():
        field.pop("default", None)


class LenientReply(BaseModel):
    """The model is asked for every field, and a reply may still leave out those with a default."""

    model_config = ConfigDict(str_strip_whitespace=True, json_schema_extra=_require_all)


class Point(BaseModel):
    kind: Literal["topic", "need", "decision", "question", "done", "news"]
    text: str
    line: int


class FoundFact(LenientReply):
    line: int
    agreed: int = 0  # the line that accepts it, if it was only proposed
    subject: str
    value: str
    statement: str
    when: Literal["future", "past", "none"]
    standing: bool


class FoundCommitment(LenientReply):
    line: int
    quote: str
    task: str
    due: str = ""
    asked: str = ""  # for a request, the name of whoever is asked
    answers: int = 0  # for a promise, the line of the request that it takes on


class EpisodeNotes(LenientReply):
    points: list[Point]
    facts: list[FoundFact]
    commitments: list[FoundCommitment] = []


class Verdict(BaseModel):
    fact: str
    relation: Literal["same", "replaces", "new"]
    other: str


class Verdicts(BaseModel):
    verdicts: list[Verdict]


class Fulfilment(BaseModel):
    commitment: str
    report: str


class Fulfilments(BaseModel):
    fulfilments: list[Fulfilment]


class SummaryReply(BaseModel):
    model_config = ConfigDict(title="Summary")

    summary: str


class Description(BaseModel):
    description: str


def ask(model: NoteModel, purpose: str, content: str | Picture, shape: type[Shape]) -> Shape:
    reply = model(NoteRequest(purpose, texts.load(f"{purpose}.txt"), content, shape))
    try:
        return shape.model_validate_json(reply)
    except ValidationError:
        raise BadReply("the reply had the wrong shape") from None  # the error would quote it
