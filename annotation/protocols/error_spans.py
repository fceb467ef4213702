"""Protocols in which a rater marks the errors of one text."""

from collections.abc import Mapping, Sequence

from pydantic import JsonValue

from annotation.protocols.answers import Answer, Mark, Span, Verdict
from annotation.protocols.examples import Example, Lesson
from annotation.protocols.scores import ScoringProtocol
from metrics.errors import InputError
from metrics.pieces import pieces, word_spans
from metrics.rubrics import Rubric

_HOW_TO_MARK = (
    "Mark each error: select its words, or tap its first word and then its last. An error is <strong>major</strong> "
    "if it changes the meaning or confuses the reader, and <strong>minor</strong> otherwise."
)

# MQM's categories and weights are those of Freitag et al. (2021).
_MQM_CATEGORIES = (
    "Accuracy/Mistranslation",
    "Accuracy/Omission",
    "Accuracy/Addition",
    "Accuracy/Untranslated text",
    "Fluency/Grammar",
    "Fluency/Spelling",
    "Fluency/Punctuation",
    "Fluency/Register",
    "Fluency/Inconsistency",
    "Fluency/Encoding",
    "Terminology",
    "Style",
    "Locale convention",
    "Other",
    "Source error",
    "Non-translation",
)
_WORST_PENALTY = 25
# Penalties are added up in whole tenths of a point, so that their sum is exact.
_TENTHS = 10
_MAJOR_TENTHS = 50
_MINOR_TENTHS = 10
_MINOR_PUNCTUATION_TENTHS = 1


class ErrorSpanProtocol(ScoringProtocol):
    """A verdict has the marked `spans` beside its score."""

    default_criterion = "quality"
    verdict_reads_texts = True
    exported_keys = ("spans",)
    # If there are any, each error needs one.
    categories: Sequence[str] = ()

    def criteria_problem(self, rubrics: Sequence[Rubric]) -> str | None:
        return "Error spans take one criterion." if len(rubrics) > 1 else None

    def can_mark(self, error: str, text: str) -> bool:
        return error in text

    def script_settings(self) -> Mapping[str, JsonValue]:
        return {"categories": list(self.categories)}

    def screen_details(self, texts: Sequence[str]) -> Mapping[str, JsonValue]:
        return {"pieces": list(pieces(texts[0]))}

    def verdict(self, rubric: Rubric, answer: Answer, texts: Sequence[str], order: Sequence[int]) -> Verdict:
        if answer.marks is None:
            raise InputError("Mark the errors, or say that there are none.")
        words = word_spans(texts[0])
        spans = [self._span(mark, words) for mark in answer.marks]
        return {"score": self.score(rubric, answer), "spans": spans}

    def score(self, rubric: Rubric, answer: Answer) -> float:
        """The rating that an answer with valid marks stands for."""
        return self.given_score(rubric, answer)

    def _span(self, mark: Mark, words: Sequence[tuple[int, int]]) -> Span:
        allowed_categories = self.categories or [""]
        if mark.category not in allowed_categories:
            raise InputError("An error needs one of the listed categories.")
        span = Span(start=None, end=None, severity=mark.severity)
        if mark.words:
            first_word, last_word = mark.words
            if not 0 <= first_word <= last_word < len(words):
                raise InputError("A marked error lies outside the text.")
            span["start"] = words[first_word][0]
            span["end"] = words[last_word][1]
        if mark.category:
            span["category"] = mark.category
        return span

    def passes_example(self, example: Example, verdict: Verdict) -> bool:
        if example.error:
            start = example.texts[0].find(example.error)
            end = start + len(example.error)
            if not any(_overlaps(span, start, end) for span in verdict["spans"]):
                return False
        return super().passes_example(example, verdict)

    def tutorial(self, lessons: Sequence[Lesson]) -> list[Example]:
        return [
            Example(
                texts=[lesson.middling.text],
                context=lesson.context,
                criterion=lesson.rubric.name,
                error=lesson.error,
                feedback=f"This text {lesson.middling.reason}.",
            )
            for lesson in lessons
        ]


def _overlaps(span: Span, start: int, end: int) -> bool:
    if span["start"] is None or span["end"] is None:
        return False
    return span["start"] < end and span["end"] > start


class ESA(ErrorSpanProtocol):
    """Error span annotation (Kocmi et al. 2024): the marks prepare the rater for a score on a slider."""

    name = "esa"
    title = "Error spans and a score (ESA)"
    method = "marked minor and major errors and then gave a score from 0 to 100 (ESA; Kocmi et al. 2024)"
    seconds_per_question = 20
    guide = f"{_HOW_TO_MARK} Then score the whole text from 0 to 100."
    standardised = True


class MQM(ErrorSpanProtocol):
    """Multidimensional quality metrics: the score is minus the errors' penalties."""

    name = "mqm"
    title = "Error spans with categories (MQM)"
    method = (
        "marked errors with a category and a severity (MQM), which were weighted as by Freitag et al. (2021), "
        f"summed up to {_WORST_PENALTY} and negated"
    )
    seconds_per_question = 40
    guide = f"{_HOW_TO_MARK} Give each error a category."
    anchor_list = None
    categories = _MQM_CATEGORIES

    def ends(self, rubric: Rubric) -> tuple[int, int]:
        return -_WORST_PENALTY, 0

    def score(self, rubric: Rubric, answer: Answer) -> float:
        tenths = sum(_penalty_in_tenths(mark) for mark in answer.marks or ())
        return -min(tenths, _WORST_PENALTY * _TENTHS) / _TENTHS


def _penalty_in_tenths(mark: Mark) -> int:
    if mark.category == "Source error":
        return 0
    if mark.category == "Non-translation":
        return _WORST_PENALTY * _TENTHS
    if mark.severity == "major":
        return _MAJOR_TENTHS
    if mark.category == "Fluency/Punctuation":
        return _MINOR_PUNCTUATION_TENTHS
    return _MINOR_TENTHS
