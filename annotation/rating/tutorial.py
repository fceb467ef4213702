"""The presets' tutorial. A language model wrote these texts."""

from typing import NamedTuple

from annotation.campaigns.design import Context, Design, Example
from metrics.rubrics import RUBRICS, Rubric


class _Lesson(NamedTuple):
    # The highest, a middling and the lowest.
    texts: tuple[str, str, str]
    # What to mark in the middling one.
    error: str
    why: tuple[str, str, str]


_CONTEXT: dict[Context, str] = {
    "source": "The museum is closed on Monday, but it opens at nine on all other days.",
    "left": "The picnic was all laid out on the grass.",
    "right": "They ended up eating wet sandwiches in the car.",
}
_RIGHT = "Except on Monday, when it is closed, the museum opens at nine."
_LANGUAGE = _Lesson(
    (_RIGHT, "The museum open at nine on all days except Monday.", "Museum nine the at of opens Monday closed is."),
    "open",
    ("has no error", "has one error: “open” should be “opens”", "is a jumble of words that cannot be read"),
)
_MEANING = _Lesson(
    (_RIGHT, "The museum is closed on Monday, but opens at ten on other days.", "The library has a new roof."),
    "ten",
    ("says all that the source says", "gets the time wrong: “ten” should be “nine”", "is about something else"),
)
_STORY = _Lesson(
    ("Then it suddenly began to pour with rain.", "Then somebody told a joke.", "The rocket landed on the moon."),
    "told a joke",
    ("fits the story", "could happen, but leads nowhere", "has nothing to do with the story"),
)
_LESSONS = {
    "fluency": _LANGUAGE,
    "grammar": _LANGUAGE,
    "meaning": _MEANING,
    "quality": _MEANING,
    "right_coherence": _STORY,
    "overall_coherence": _STORY,
    "left_coherence": _Lesson(
        ("Everyone sat down and began to eat.", "Then they went to buy the food.", _STORY.texts[2]),
        "went to buy the food",
        ("follows naturally", "is odd, since the picnic is already laid out", _STORY.why[2]),
    ),
    "coherence": _Lesson(
        (
            "The museum is closed on Monday. So we will go on Tuesday, when it opens at nine.",
            "The museum is closed on Monday. We will go on Tuesday. The museum is closed on Monday.",
            "The museum is closed. Therefore it is open. My bicycle is green because of Monday.",
        ),
        "We will go on Tuesday. The museum is closed on Monday.",
        ("has a clear thread", "repeats itself at the end", "contradicts itself and has no thread"),
    ),
    "formality": _Lesson(
        (
            "Visitors are respectfully advised that the museum remains closed on Mondays.",
            "The museum isn't open on Monday.",
            "ugh museum's shut on monday lol, sooo annoying",
        ),
        "isn't",
        ("is worded like an official notice", "is plain, with the casual “isn't”", "is full of chat spellings"),
    ),
}


def tutorial_of(design: Design) -> list[Example]:
    if isinstance(design.tutorial, list):
        return design.tutorial
    taught = [rubric for rubric in design.rubrics if design.tutorial and _is_preset(rubric)]
    if design.asking.compares or design.asking.marks:
        return [_example(design, rubric, 1) for rubric in taught]
    # Both ends of the scale come up, but a long tutorial would tire raters before they begin.
    lessons = [(rubric, level) for rubric in taught for level in (2, 0)]
    kept = lessons if len(taught) == 1 else [lessons[2 * index + index % 2] for index in range(len(taught))]
    return [_example(design, rubric, level) for rubric, level in kept]


def _is_preset(rubric: Rubric) -> bool:
    preset = RUBRICS.get(rubric.name)
    return bool(preset and preset.question == rubric.question and _CONTEXT.keys() >= set(rubric.context))


def _example(design: Design, rubric: Rubric, level: int) -> Example:
    lesson, context = _LESSONS[rubric.name], {part: _CONTEXT[part] for part in _CONTEXT if part in rubric.context}
    if design.asking.compares:
        levels = (0, 2) if design.protocol == "pairwise" else (0, 1, 2)
        feedback = " ".join(f"“{lesson.texts[at]}” {lesson.why[at]}." for at in levels)
        return Example(
            texts=[lesson.texts[at] for at in levels], context=context, criterion=rubric.name, feedback=feedback
        )
    low, high = design.asking.ends(rubric)
    reach = 0.4 * (high - low)
    return Example(
        texts=[lesson.texts[level]],
        context=context,
        criterion=rubric.name,
        scores={0: (high - reach, high), 2: (low, low + reach)}.get(level),
        error=lesson.error if design.asking.marks else "",
        feedback=f"This text {lesson.why[level]}"
        + {0: ", so it scores high.", 1: ".", 2: ", so it scores low."}[level],
    )
