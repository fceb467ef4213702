"""The presets' tutorial. A language model wrote these texts."""

from typing import NamedTuple

from annotation.design import Design
from annotation.protocols.examples import Context, Example, GradedText, Lesson
from metrics.rubrics import RUBRICS, Rubric


class _Texts(NamedTuple):
    high: GradedText
    middling: GradedText
    low: GradedText
    # What to mark in the middling one.
    error: str


_CONTEXT: dict[Context, str] = {
    "source": "The museum is closed on Monday, but it opens at nine on all other days.",
    "left": "The picnic was all laid out on the grass.",
    "right": "They ended up eating wet sandwiches in the car.",
}
_FAULTLESS = "Except on Monday, when it is closed, the museum opens at nine."
_LANGUAGE = _Texts(
    high=GradedText(_FAULTLESS, "has no error"),
    middling=GradedText(
        "The museum open at nine on all days except Monday.", "has one error: “open” should be “opens”"
    ),
    low=GradedText("Museum nine the at of opens Monday closed is.", "is a jumble of words that cannot be read"),
    error="open",
)
_MEANING = _Texts(
    high=GradedText(_FAULTLESS, "says all that the source says"),
    middling=GradedText(
        "The museum is closed on Monday, but opens at ten on other days.", "gets the time wrong: “ten” should be “nine”"
    ),
    low=GradedText("The library has a new roof.", "is about something else"),
    error="ten",
)
_STORY = _Texts(
    high=GradedText("Then it suddenly began to pour with rain.", "fits the story"),
    middling=GradedText("Then somebody told a joke.", "could happen, but leads nowhere"),
    low=GradedText("The rocket landed on the moon.", "has nothing to do with the story"),
    error="told a joke",
)
_CONTINUATION = _Texts(
    high=GradedText("Everyone sat down and began to eat.", "follows naturally"),
    middling=GradedText("Then they went to buy the food.", "is odd, since the picnic is already laid out"),
    low=_STORY.low,
    error="went to buy the food",
)
_COHERENCE = _Texts(
    high=GradedText(
        "The museum is closed on Monday. So we will go on Tuesday, when it opens at nine.", "has a clear thread"
    ),
    middling=GradedText(
        "The museum is closed on Monday. We will go on Tuesday. The museum is closed on Monday.",
        "repeats itself at the end",
    ),
    low=GradedText(
        "The museum is closed. Therefore it is open. My bicycle is green because of Monday.",
        "contradicts itself and has no thread",
    ),
    error="We will go on Tuesday. The museum is closed on Monday.",
)
_FORMALITY = _Texts(
    high=GradedText(
        "Visitors are respectfully advised that the museum remains closed on Mondays.",
        "is worded like an official notice",
    ),
    middling=GradedText("The museum isn't open on Monday.", "is plain, with the casual “isn't”"),
    low=GradedText("ugh museum's shut on monday lol, sooo annoying", "is full of chat spellings"),
    error="isn't",
)
_TEXTS_OF_PRESET = {
    "fluency": _LANGUAGE,
    "grammar": _LANGUAGE,
    "meaning": _MEANING,
    "quality": _MEANING,
    "right_coherence": _STORY,
    "overall_coherence": _STORY,
    "left_coherence": _CONTINUATION,
    "coherence": _COHERENCE,
    "formality": _FORMALITY,
}


def tutorial_of(design: Design) -> list[Example]:
    """The examples on which raters practise: the design's own, or those for its preset criteria."""
    if isinstance(design.tutorial, list):
        return design.tutorial
    if not design.tutorial:
        return []
    lessons = [_lesson(rubric) for rubric in design.rubrics if _has_lesson(rubric)]
    return design.rating_protocol.tutorial(lessons)


def _has_lesson(rubric: Rubric) -> bool:
    preset = RUBRICS.get(rubric.name)
    is_preset = preset is not None and preset.question == rubric.question
    return is_preset and all(part in _CONTEXT for part in rubric.context)


def _lesson(rubric: Rubric) -> Lesson:
    texts = _TEXTS_OF_PRESET[rubric.name]
    context = {part: text for part, text in _CONTEXT.items() if part in rubric.context}
    return Lesson(rubric, context, high=texts.high, middling=texts.middling, low=texts.low, error=texts.error)
