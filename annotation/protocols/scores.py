"""Protocols in which a rater gives one text a score."""

from collections.abc import Sequence
from statistics import fmean

from annotation.protocols.answers import Answer, Verdict, Verdicts
from annotation.protocols.base import REPEAT_TOLERANCE, Protocol
from annotation.protocols.examples import Example, Lesson
from metrics.errors import InputError
from metrics.rubrics import Rubric

# In the tutorial, a text from either end of the scale passes within this share of the scale from that end.
_TUTORIAL_TOLERANCE = 0.4


def total_score(rubrics: Sequence[Rubric], verdicts: Verdicts) -> float:
    """One screen's scores, summed over these criteria."""
    return sum(verdicts[rubric.name]["score"] for rubric in rubrics)


class ScoringProtocol(Protocol):
    """Each answer becomes a rating. As it stands, it takes a whole number between the scale's `ends`."""

    compares = False
    identical_outputs = "were rated once"

    def example_problem(self, example: Example, rubric: Rubric, most_texts: int) -> str | None:
        if len(example.texts) > 1:
            return "needs exactly one text"
        if example.error and not self.can_mark(example.error, example.texts[0]):
            return "has an error that cannot be marked in its text"
        low, high = self.ends(rubric)
        if example.scores:
            has_answer = low <= example.scores[0] <= example.scores[1] <= high
        else:
            has_answer = bool(example.error)
        if not has_answer:
            return f"needs the lowest and the highest passing score, from {low} to {high}"
        return None

    def can_mark(self, error: str, text: str) -> bool:
        """Whether a rater could mark these words of the text."""
        return False

    def verdict(self, rubric: Rubric, answer: Answer, texts: Sequence[str], order: Sequence[int]) -> Verdict:
        return {"score": self.given_score(rubric, answer)}

    def given_score(self, rubric: Rubric, answer: Answer) -> int:
        """The answer's own score, which must lie on the scale."""
        low, high = self.ends(rubric)
        if answer.score is None or not low <= answer.score <= high:
            raise InputError(f"The answer on {rubric.name} must be from {low} to {high}.")
        return answer.score

    def passes_example(self, example: Example, verdict: Verdict) -> bool:
        if not example.scores:
            return True
        lowest, highest = example.scores
        return lowest <= verdict["score"] <= highest

    def passes_degraded(self, rubrics: Sequence[Rubric], original: Verdicts, check: Verdicts) -> bool | None:
        before = total_score(rubrics, original)
        lowest_possible = sum(self.ends(rubric)[0] for rubric in rubrics)
        if before == lowest_possible:
            return None
        return total_score(rubrics, check) < before

    def passes_repeat(self, rubrics: Sequence[Rubric], original: Verdicts, check: Verdicts) -> bool:
        shares_of_scale = []
        for rubric in rubrics:
            low, high = self.ends(rubric)
            distance = abs(check[rubric.name]["score"] - original[rubric.name]["score"])
            shares_of_scale.append(distance / (high - low))
        return fmean(shares_of_scale) <= REPEAT_TOLERANCE

    def tutorial(self, lessons: Sequence[Lesson]) -> list[Example]:
        # Both ends of the scale come up, but a long tutorial would tire raters before they begin.
        if len(lessons) == 1:
            return [self._low_example(lessons[0]), self._high_example(lessons[0])]
        return [
            self._high_example(lesson) if index % 2 else self._low_example(lesson)
            for index, lesson in enumerate(lessons)
        ]

    def _low_example(self, lesson: Lesson) -> Example:
        low, high = self.ends(lesson.rubric)
        return Example(
            texts=[lesson.low.text],
            context=lesson.context,
            criterion=lesson.rubric.name,
            scores=(low, low + _TUTORIAL_TOLERANCE * (high - low)),
            feedback=f"This text {lesson.low.reason}, so it scores low.",
        )

    def _high_example(self, lesson: Lesson) -> Example:
        low, high = self.ends(lesson.rubric)
        return Example(
            texts=[lesson.high.text],
            context=lesson.context,
            criterion=lesson.rubric.name,
            scores=(high - _TUTORIAL_TOLERANCE * (high - low), high),
            feedback=f"This text {lesson.high.reason}, so it scores high.",
        )


class Likert(ScoringProtocol):
    """The rater chooses one of the criterion's anchors, which count from 1."""

    name = "likert"
    title = "Likert scale"
    method = "scored one output at a time on a labelled scale"
    seconds_per_question = 4
    anchor_list = "numbered"
    agreement_level = "ordinal"

    def ends(self, rubric: Rubric) -> tuple[int, int]:
        return 1, len(rubric.anchors)

    def describe_scale(self, rubric: Rubric) -> str:
        return f"1 to {len(rubric.anchors)}"


class Slider(ScoringProtocol):
    """Direct assessment. Raters use a continuous scale each in their own way, so it is standardised too."""

    name = "slider"
    title = "Slider from 0 to 100"
    method = "scored one output at a time on a slider from 0 to 100"
    seconds_per_question = 5
    standardised = True
