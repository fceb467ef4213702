"""The raters' agreement on each human column."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypedDict, cast

from annotation.models import Criterion, Scale
from annotation.results.columns import rated_criteria
from annotation.results.judgments import judged
from evalhub.benchmarks.models import Benchmark
from evalhub.reports.cache import cached_parts
from metrics.stats.agreement import agreement
from metrics.stats.floats import or_none

FIGURES = {
    "alpha_interval": "Alpha, interval",
    "alpha_ordinal": "Alpha, ordinal",
    "alpha_nominal": "Alpha, nominal",
    "fleiss_kappa": "Fleiss' kappa",
    "cohen_kappa": "Cohen's kappa",
    "split_half": "Split-half",
    "raw_agreement": "Raw agreement",
}
# Together they look like a contradiction, and get an explanation.
_HIGH_RAW_AGREEMENT = 0.6
_LOW_ALPHA = 0.4


class AgreementFigures(TypedDict):
    """What is cached for one column. A figure is None where it is undefined."""

    alpha_interval: float | None
    alpha_ordinal: float | None
    alpha_nominal: float | None
    fleiss_kappa: float | None
    cohen_kappa: float | None
    split_half: float | None
    raw_agreement: float | None
    # The ends of the 95% interval of each figure that has one.
    intervals: dict[str, list[float]]
    # The outputs, or pairs of outputs, that have two or more raters.
    n: int
    ratings: int
    raters: int
    # Why the alphas are undefined.
    reason: str | None


class AgreementResult(AgreementFigures):
    """The figures, with a sentence on them where they seem to contradict each other."""

    explanation: str | None


class AgreementDocument(TypedDict):
    """The JSON of the endpoint and the command."""

    # By the column's name, without its prefix.
    criteria: dict[str, AgreementResult]


class ShownFigure(NamedTuple):
    """A figure and its interval, as text."""

    value: str
    interval: str


def figure_of(result: AgreementFigures, name: str) -> float | None:
    """One of FIGURES."""
    return cast(Mapping[str, float | None], result)[name]


def agreements(benchmark: Benchmark, groups: Sequence[Sequence[Criterion]]) -> list[AgreementResult]:
    """One for each group of criteria that share a column."""
    keys = [["agreement", *(criterion.pk for criterion in group)] for group in groups]
    revisions = [[criterion.revision for criterion in group] for group in groups]
    results: list[AgreementFigures] = cached_parts(benchmark, keys, revisions, lambda index: _compute(groups[index]))
    return [AgreementResult(**result, explanation=_explanation(result)) for result in results]


def _compute(criteria: Sequence[Criterion]) -> AgreementFigures:
    ratings = judged(criteria)
    result = agreement(ratings, preferences=criteria[0].scale == Scale.COMPARISONS)
    figures = {figure: or_none(result.values.get(figure)) for figure in FIGURES}
    details = {
        "intervals": {name: list(ends) for name, ends in result.intervals.items() if or_none(ends[0]) is not None},
        "n": result.n,
        "ratings": len(ratings.value),
        "raters": len(set(ratings.rater.tolist())),
        "reason": result.reason,
    }
    return cast(AgreementFigures, {**figures, **details})


def _explanation(result: AgreementFigures) -> str | None:
    """Why an alpha is low although raw agreement is high, where it is."""
    raw = result["raw_agreement"]
    if result["reason"] or raw is None or raw < _HIGH_RAW_AGREEMENT:
        return None
    kappa = result["fleiss_kappa"]
    if _is_low(result["alpha_nominal"]) and kappa is not None:
        # Fleiss' kappa is (raw - chance) / (1 - chance).
        chance = (raw - kappa) / (1 - kappa)
        return (
            f"Raw agreement is {raw:.0%}, but raters who answered at random, giving each answer as often as these "
            f"did, would reach {chance:.0%}. Alpha and kappa count only the agreement beyond chance."
        )
    if _is_low(result["alpha_interval"]):
        # Only then can the interval alpha be below the nominal one.
        return (
            f"Raw agreement is {raw:.0%}, but the answers that differ lie further apart than they would by chance. "
            "The interval alpha counts how far."
        )
    return None


def _is_low(alpha: float | None) -> bool:
    return alpha is not None and alpha < _LOW_ALPHA


def agreement_document(benchmark: Benchmark) -> AgreementDocument:
    """For every human column that is not standardised."""
    named = rated_criteria(benchmark)
    results = agreements(benchmark, list(named.values()))
    return {"criteria": dict(zip(named, results, strict=True))}


def shown_figures(result: AgreementFigures) -> list[ShownFigure]:
    """In the order of FIGURES."""
    shown = []
    for name in FIGURES:
        ends = [_as_text(name, end) for end in result["intervals"].get(name, [])]
        shown.append(ShownFigure(_as_text(name, figure_of(result, name)), " to ".join(ends)))
    return shown


def _as_text(figure: str, value: float | None) -> str:
    if value is None:
        return "undefined"
    return f"{value:.1%}" if figure == "raw_agreement" else f"{value:z.3f}"
