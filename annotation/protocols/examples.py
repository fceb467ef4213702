"""Screens with a known answer: gold items, and the examples of a tutorial."""

from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from metrics.rubrics import Rubric

MOST_TEXTS_PER_SCREEN = 8

Name = Annotated[str, Field(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f]*$")]
Prose = Annotated[str, Field(max_length=20_000, pattern=r"^[^\x00]*$")]
Context = Literal["source", "reference", "left", "right"]


class DesignPart(BaseModel):
    """Settings that refuse unknown keys, and whose docstrings are their help."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)


class Example(DesignPart):
    """A screen with a known answer, for the tutorial or as a gold item."""

    texts: list[Prose] = Field(min_length=1, max_length=MOST_TEXTS_PER_SCREEN)
    """The screen shows one text or, where texts are compared, several, listed from the highest to the lowest."""
    context: dict[Context, Prose] = {}
    """These texts are shown beside it, as its source or reference, or as the text to its left or right."""
    criterion: Name | None = None
    """The answer is known for this criterion, which by default is the campaign's first."""
    scores: tuple[float, float] | None = None
    """An answer passes if its score lies between these two, the lowest and the highest."""
    error: Prose = ""
    """An answer passes only if a marked error touches these words of the text."""
    feedback: Prose = ""
    """In the tutorial, the rater reads this after answering."""


class GradedText(NamedTuple):
    """A text of the tutorial."""

    text: str
    # It completes "This text ...".
    reason: str


@dataclass(frozen=True)
class Lesson:
    """The texts that teach one criterion. Each protocol makes its own examples of them."""

    rubric: Rubric
    context: dict[Context, str]
    high: GradedText
    middling: GradedText
    low: GradedText
    # What to mark in the middling text.
    error: str
