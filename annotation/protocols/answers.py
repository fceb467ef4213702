"""A rater's answer to one criterion: as the browser sends it, and as it is stored."""

from collections.abc import Mapping
from typing import Literal, NotRequired, TypedDict

from pydantic import BaseModel, ConfigDict, Field, StrictInt

Severity = Literal["minor", "major"]


class Mark(BaseModel):
    """An error that a rater has marked."""

    # The first and the last word. None marks something that the text leaves out.
    words: tuple[StrictInt, StrictInt] | None
    severity: Severity
    category: str = ""


class Answer(BaseModel):
    """What a protocol's script sends. Keys of a protocol's own are in `model_extra`, and that protocol checks them."""

    model_config = ConfigDict(extra="allow")

    score: StrictInt | None = None
    ranks: list[StrictInt] | None = None
    marks: list[Mark] | None = Field(None, max_length=500)


class Span(TypedDict):
    """A marked error, by its offsets in code points. They are None for something that the text leaves out."""

    start: int | None
    end: int | None
    severity: Severity
    category: NotRequired[str]


class Verdict(TypedDict, total=False):
    """A valid answer, as it is stored. It has a score or ranks, and a protocol may add keys of its own."""

    score: float
    # One for each text, where 1 is the highest.
    ranks: list[int]
    spans: list[Span]


# By the criterion's name.
Verdicts = Mapping[str, Verdict]
