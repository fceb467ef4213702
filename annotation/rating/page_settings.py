"""What the rater's page is told when it loads. static/annotation/rate.js reads it."""

from collections.abc import Mapping, Sequence
from random import Random
from typing import NamedTuple, TypedDict

from django.core import signing
from django.templatetags.static import static
from django.urls import reverse
from pydantic import JsonValue

from annotation.campaigns.crowd import MTurkForm
from annotation.campaigns.tutorial import tutorial_of
from annotation.design import Design
from annotation.protocols.examples import Example
from annotation.screens.content import ShownScreen, shown_screen
from metrics.rubrics import Rubric

_PRACTICE_SALT = "practice"


class Question(TypedDict):
    """A criterion, as the page shows it."""

    name: str
    title: str
    question: str
    guidance: str
    # The label and the description of each.
    anchors: list[tuple[str, str]]
    context: Sequence[str]


class PracticeScreen(ShownScreen):
    """An example of the tutorial."""

    # A signed AnswerKey, so that the example can be marked in the preview of a campaign that is not stored.
    key: str
    criterion: str


class DesignSettings(TypedDict):
    """What follows from the design alone."""

    protocol: str
    # The address of the protocol's script, and what it is told.
    script: str
    scriptSettings: Mapping[str, JsonValue]
    steps: list[list[Question]]
    tutorial: list[PracticeScreen]
    practiceUrl: str


class PreviewSettings(DesignSettings):
    """For a page that stores nothing."""

    samples: Sequence[ShownScreen]
    state: str
    # Whether to tell a crowd worker how to take part.
    acceptFirst: bool


class LiveSettings(DesignSettings):
    """For a rater's own page."""

    # The page proves who it is with this, and not with a cookie, which a frame on MTurk would not get.
    token: str
    syncUrl: str
    # Whether the rater has already given consent.
    started: bool
    state: str
    # About how many screens the rater will have answered at the end, if that can be told.
    total: int | None
    mturk: MTurkForm | None


class AnswerKey(NamedTuple):
    """All that is needed to mark an answer to an example."""

    # It has only the example's criterion.
    design: Design
    example: Example
    # The indices of the texts, as they stand on the screen.
    order: list[int]


def design_settings(design: Design) -> DesignSettings:
    """The part of the settings that is the same for every rater and every preview."""
    protocol = design.rating_protocol
    return DesignSettings(
        protocol=protocol.name,
        script=static(protocol.script),
        scriptSettings=protocol.script_settings(),
        steps=[[_question(rubric) for rubric in step] for step in design.steps],
        tutorial=[_practice_screen(design, example, index) for index, example in enumerate(tutorial_of(design))],
        practiceUrl=reverse("rate-practice"),
    )


def _question(rubric: Rubric) -> Question:
    anchors = []
    for anchor in rubric.anchors:
        label, _, description = anchor.partition(": ")
        anchors.append((label, description))
    return Question(
        name=rubric.name,
        title=rubric.name.replace("_", " "),
        question=rubric.question,
        guidance=rubric.guidance,
        anchors=anchors,
        context=rubric.context,
    )


def _practice_screen(design: Design, example: Example, index: int) -> PracticeScreen:
    rubric = design.rubric_of(example)
    order = Random(index).sample(range(len(example.texts)), len(example.texts))
    screen = shown_screen(design, f"lesson-{index}", [example.texts[at] for at in order], example.context)
    design_values = {"name": design.name, "protocol": design.protocol, "criteria": [vars(rubric)]}
    key = signing.dumps([design_values, example.model_dump(), order], salt=_PRACTICE_SALT, compress=True)
    return PracticeScreen(**screen, key=key, criterion=rubric.name)


def read_answer_key(key: str) -> AnswerKey:
    """The `key` of a PracticeScreen. Raises BadSignature if this server did not make it."""
    design_values, example_values, order = signing.loads(key, salt=_PRACTICE_SALT)
    return AnswerKey(Design.model_validate(design_values), Example.model_validate(example_values), order)
