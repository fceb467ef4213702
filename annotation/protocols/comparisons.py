"""Protocols in which a rater puts several texts in an order."""

from collections.abc import Iterable, Sequence
from itertools import combinations, pairwise

from annotation.protocols.answers import Answer, Verdict, Verdicts
from annotation.protocols.base import REPEAT_TOLERANCE, Outcome, Protocol
from annotation.protocols.examples import Example, GradedText, Lesson
from metrics.errors import InputError
from metrics.rubrics import Rubric

TIE = 0.5


class ComparingProtocol(Protocol):
    """Each answer becomes preferences. As it stands, it takes any ranks of the texts, with ties."""

    compares = True
    fewest_texts = 2
    guide = "Read all the texts on a screen, and compare them on the scale below. Their order is random."
    identical_outputs = "on a screen were shown once, and tied"
    score_explanation = "Scores are win rates from a Bradley-Terry model, with a tie as half a win."

    def example_problem(self, example: Example, rubric: Rubric, most_texts: int) -> str | None:
        all_differ = len(set(example.texts)) == len(example.texts)
        if all_differ and self.fewest_texts <= len(example.texts) <= most_texts:
            return None
        return f"needs from {self.fewest_texts} to {most_texts} different texts"

    def texts_on_screen(self, requested: int) -> int:
        return requested

    def verdict(self, rubric: Rubric, answer: Answer, texts: Sequence[str], order: Sequence[int]) -> Verdict:
        ranks = answer.ranks or []
        if not self.accepts_ranks(ranks, len(texts)):
            raise InputError("The answer does not put these texts in an order.")
        rank_of_text = dict(zip(order, ranks, strict=True))
        return {"ranks": [rank_of_text[index] for index in range(len(texts))]}

    def accepts_ranks(self, ranks: Sequence[int], text_count: int) -> bool:
        """Whether the protocol's script could have sent them."""
        return len(ranks) == text_count and all(1 <= rank <= text_count for rank in ranks)

    def outcomes(self, ranks: Sequence[int]) -> Iterable[Outcome]:
        for first, second in combinations(range(len(ranks)), 2):
            if ranks[first] == ranks[second]:
                yield Outcome(first, second, TIE)
            else:
                yield Outcome(first, second, 1.0 if ranks[first] < ranks[second] else 0.0)

    def passes_example(self, example: Example, verdict: Verdict) -> bool:
        ranks = verdict["ranks"]
        none_reversed = all(higher <= lower for higher, lower in pairwise(ranks))
        return none_reversed and ranks[0] < ranks[-1]

    def passes_degraded(self, rubrics: Sequence[Rubric], original: Verdicts, check: Verdicts) -> bool | None:
        return _lead_over_damaged_copy(rubrics, check) > 0

    def passes_repeat(self, rubrics: Sequence[Rubric], original: Verdicts, check: Verdicts) -> bool:
        shifts = []
        for rubric in rubrics:
            before = self._scores_by_pair(original[rubric.name])
            after = self._scores_by_pair(check[rubric.name])
            shifts += [abs(before[pair] - after[pair]) for pair in before.keys() & after.keys()]
        # Going from a win to a tie is no contradiction.
        reversals = shifts.count(1)
        return reversals <= REPEAT_TOLERANCE * len(shifts)

    def _scores_by_pair(self, verdict: Verdict) -> dict[tuple[int, int], float]:
        return {(first, second): score for first, second, score in self.outcomes(verdict["ranks"])}

    def tutorial(self, lessons: Sequence[Lesson]) -> list[Example]:
        return [self._example(lesson) for lesson in lessons]

    def _example(self, lesson: Lesson) -> Example:
        shown = self.tutorial_texts(lesson)
        return Example(
            texts=[graded.text for graded in shown],
            context=lesson.context,
            criterion=lesson.rubric.name,
            feedback=" ".join(f"“{graded.text}” {graded.reason}." for graded in shown),
        )

    def tutorial_texts(self, lesson: Lesson) -> list[GradedText]:
        """Those of a lesson that its example shows, from the highest down."""
        return [lesson.high, lesson.middling, lesson.low]


def _lead_over_damaged_copy(rubrics: Sequence[Rubric], check: Verdicts) -> int:
    """How many places the first text stands above the last, summed over the criteria."""
    rankings = [check[rubric.name]["ranks"] for rubric in rubrics]
    return sum(ranks[-1] - ranks[0] for ranks in rankings)


class Pairwise(ComparingProtocol):
    """The rater chooses one of two texts, or a tie."""

    name = "pairwise"
    title = "Pairwise, with ties"
    method = "chose between two outputs, with ties allowed"
    seconds_per_question = 6

    def texts_on_screen(self, requested: int) -> int:
        return 2

    def tutorial_texts(self, lesson: Lesson) -> list[GradedText]:
        return [lesson.high, lesson.low]


class Ranking(ComparingProtocol):
    """The rater gives each text a place, which texts can share."""

    name = "ranking"
    title = "Ranking"
    method = "ranked several outputs, with ties allowed"
    seconds_per_question = 15


class BestWorst(ComparingProtocol):
    """The best text gets rank 1, and the worst rank 3. The others share rank 2, which says nothing of their order."""

    name = "best-worst"
    title = "Best and worst"
    method = "chose the best and the worst of several outputs"
    seconds_per_question = 10

    def systems_problem(self, system_count: int) -> str | None:
        if system_count == 2:
            return "Best and worst needs at least 3 systems. For two, choose pairwise."
        return super().systems_problem(system_count)

    def accepts_ranks(self, ranks: Sequence[int], text_count: int) -> bool:
        between = [2] * (text_count - 2)
        return sorted(ranks) == [1, *between, 3]

    def outcomes(self, ranks: Sequence[int]) -> Iterable[Outcome]:
        return [outcome for outcome in super().outcomes(ranks) if outcome.score != TIE]

    def passes_degraded(self, rubrics: Sequence[Rubric], original: Verdicts, check: Verdicts) -> bool | None:
        lead = _lead_over_damaged_copy(rubrics, check)
        return None if lead == 0 else lead > 0
