"""The ways of asking, and what makes a valid answer to each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, Literal

from pydantic import BaseModel, Field, StrictInt

from metrics.errors import InputError
from metrics.pieces import word_spans
from metrics.rubrics import Rubric

ProtocolName = Literal["likert", "slider", "pairwise", "ranking", "best-worst", "esa", "mqm"]
# As it is stored: a "score", perhaps with "spans"; or "ranks", one for each text, where 1 is the highest.
Verdict = dict[str, Any]

# The categories and weights are those of Freitag et al. (2021).
MQM_CATEGORIES = (
    *(f"Accuracy/{kind}" for kind in ("Mistranslation", "Omission", "Addition", "Untranslated text")),
    *(f"Fluency/{kind}" for kind in ("Grammar", "Spelling", "Punctuation", "Register", "Inconsistency", "Encoding")),
    *("Terminology", "Style", "Locale convention", "Other", "Source error", "Non-translation"),
)
_WORST_PENALTY = 25


class Mark(BaseModel):
    # The first and the last word. None marks something that the text leaves out.
    words: tuple[StrictInt, StrictInt] | None
    severity: Literal["minor", "major"]
    category: str = ""


class Answer(BaseModel):
    """To one criterion, as the browser sends it."""

    score: StrictInt | None = None
    ranks: list[StrictInt] | None = None
    marks: list[Mark] | None = Field(None, max_length=500)


@dataclass(frozen=True)
class Protocol:
    name: ProtocolName
    title: str
    # Completes "Raters ..." in a methods section.
    method: str
    # For estimates of the work.
    seconds_per_question: int
    compares: bool = False
    marks: bool = False

    def ends(self, rubric: Rubric) -> tuple[int, int]:
        if self.name == "likert":
            return 1, len(rubric.anchors)
        return (-_WORST_PENALTY, 0) if self.name == "mqm" else (0, 100)

    def verdict(self, rubric: Rubric, answer: Answer, texts: Sequence[str], order: Sequence[int]) -> Verdict:
        """`order` has the indices of the texts as they stood on the screen."""
        if self.compares:
            ranks = self._ranks(answer.ranks or [], len(texts))
            return {"ranks": [rank for _, rank in sorted(zip(order, ranks, strict=True))]}
        verdict: Verdict = {"score": answer.score}
        if self.marks:
            if answer.marks is None:
                raise InputError("Mark the errors, or say that there are none.")
            words = word_spans(texts[0])
            verdict["spans"] = [self._span(mark, words) for mark in answer.marks]
            if self.name == "mqm":
                verdict["score"] = -min(sum(map(_penalty_tenths, answer.marks)), 10 * _WORST_PENALTY) / 10
        low, high = self.ends(rubric)
        if verdict["score"] is None or not low <= verdict["score"] <= high:
            raise InputError(f"The answer on {rubric.name} must be from {low} to {high}.")
        return verdict

    def _ranks(self, ranks: list[int], texts: int) -> list[int]:
        if self.name == "best-worst":
            valid = sorted(ranks) == [1, *[2] * (texts - 2), 3]
        else:
            valid = len(ranks) == texts and all(1 <= rank <= texts for rank in ranks)
        if not valid:
            raise InputError("The answer does not put these texts in an order.")
        return ranks

    def _span(self, mark: Mark, words: Sequence[tuple[int, int]]) -> dict[str, Any]:
        if mark.category not in (MQM_CATEGORIES if self.name == "mqm" else ("",)):
            raise InputError("An error needs one of the listed categories.")
        start = end = None
        if mark.words:
            if not 0 <= mark.words[0] <= mark.words[1] < len(words):
                raise InputError("A marked error lies outside the text.")
            start, end = words[mark.words[0]][0], words[mark.words[1]][1]
        category = {"category": mark.category} if mark.category else {}
        return {"start": start, "end": end, "severity": mark.severity, **category}

    def outcomes(self, ranks: Sequence[int]) -> Iterator[tuple[int, int, float]]:
        """Pairs of texts, with 1 if the first stands higher, 0 if the second does, and a half for a tie."""
        for first, second in combinations(range(len(ranks)), 2):
            if ranks[first] != ranks[second]:
                yield first, second, float(ranks[first] < ranks[second])
            # Best-worst says nothing about the texts in between.
            elif self.name != "best-worst":
                yield first, second, 0.5


def _penalty_tenths(mark: Mark) -> int:
    if mark.category in ("Source error", "Non-translation"):
        return 10 * _WORST_PENALTY * (mark.category == "Non-translation")
    return 50 if mark.severity == "major" else 1 if mark.category == "Fluency/Punctuation" else 10


_ALL = (
    Protocol("likert", "Likert scale", "scored one output at a time on a labelled scale", 4),
    Protocol("slider", "Slider from 0 to 100", "scored one output at a time on a slider from 0 to 100", 5),
    Protocol("pairwise", "Pairwise, with ties", "chose between two outputs, with ties allowed", 6, compares=True),
    Protocol("ranking", "Ranking", "ranked several outputs, with ties allowed", 15, compares=True),
    Protocol("best-worst", "Best and worst", "chose the best and the worst of several outputs", 10, compares=True),
    Protocol(
        "esa",
        "Error spans and a score (ESA)",
        "marked minor and major errors and then gave a score from 0 to 100 (ESA; Kocmi et al. 2024)",
        20,
        marks=True,
    ),
    Protocol(
        "mqm",
        "Error spans with categories (MQM)",
        "marked errors with a category and a severity (MQM), which were weighted as by Freitag et al. (2021), "
        f"summed up to {_WORST_PENALTY} and negated",
        40,
        marks=True,
    ),
)
PROTOCOLS: dict[str, Protocol] = {protocol.name: protocol for protocol in _ALL}
