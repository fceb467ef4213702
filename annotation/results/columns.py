"""Ratings and preferences in the shape that the reports take."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from annotation.models import Criterion, Scale
from annotation.results import judgments
from annotation.results.pools import can_standardise, is_race
from evalhub.benchmarks.models import Benchmark, System
from evalhub.reports.columns import HUMAN_PREFIX, Column, ColumnData
from metrics.arrays import Floats
from metrics.stats.race import adjusted_estimates

STANDARDISED_SUFFIX = ".z"
_MEANING = {
    Scale.BOUNDED: "The mean of each output's mean rating",
    Scale.RELATIVE: "The percentage of a rater's other ratings of the same item that a rating beats, averaged",
    Scale.UNBOUNDED: "The percentage of a rater's other ratings that a rating beats, averaged",
    Scale.COMPARISONS: "The Bradley-Terry model's chance, in percent, of beating another of these systems",
    "standardised": "The mean of each output's mean rating, with each rater's ratings standardised first",
    "find-best": "The mean rating, allowing for which items each system met. The intervals hold whenever rating stops",
}


def rated_criteria(benchmark: Benchmark) -> dict[str, list[Criterion]]:
    """Each human column's name, with what it holds: one criterion, or the like ones of merged pools."""
    rated = Criterion.objects.filter(pool__benchmark=benchmark, first_rated__isnull=False)
    groups: dict[tuple[str, int, str, bool], list[Criterion]] = {}
    for criterion in rated.select_related("pool__campaign", "pool__merged_into").order_by("first_rated", "pk"):
        # Merged pools share a column only while their scales still agree.
        pool = criterion.pool.merged_into_id or criterion.pool_id
        groups.setdefault((criterion.name, pool, criterion.scale_name, criterion.higher_is_better), []).append(
            criterion
        )
    named: dict[str, list[Criterion]] = {}
    for criteria in groups.values():
        first = criteria[0]
        named[f"{first.name}@{first.pool.name}" if first.name in named else first.name] = criteria
    return named


def human_columns(benchmark: Benchmark, systems: list[System]) -> list[Column]:
    columns, named = [], rated_criteria(benchmark)
    for name, criteria in named.items():
        first = criteria[0]
        columns.append(column_of(name, criteria, systems, benchmark.item_count))
        z_name = first.name + STANDARDISED_SUFFIX + name.removeprefix(first.name)
        if (first.pool.merged_into or first.pool).standardised and can_standardise(first) and z_name not in named:
            columns.append(column_of(z_name, criteria, systems, benchmark.item_count, standardised=True))
    return columns


def column_of(
    name: str, criteria: Sequence[Criterion], systems: list[System], item_count: int, *, standardised: bool = False
) -> Column:
    first, pools = criteria[0], [criterion.pool.name for criterion in criteria]
    method = "standardised" if standardised else "find-best" if is_race(first.pool) else ""
    scores = _Scores(criteria, systems, item_count, method)
    return Column(
        name=HUMAN_PREFIX + name,
        title=name,
        kind="human",
        signature=f"human|criterion:{first.name}|pool:{'+'.join(pools)}|scale:{first.scale_description}|"
        + (f"method:{method}|v:1" if method else "v:1"),
        description=f"{_MEANING[method or first.scale]}. Scale: {first.scale_description}. Raters: {', '.join(pools)}.",
        higher_is_better=first.higher_is_better,
        from_references=False,
        decimals=3 if standardised else 2,
        revision=str([(criterion.pk, criterion.revision) for criterion in criteria]),
        load=scores.load,
        at=scores.at,
    )


@dataclass
class _Scores:
    criteria: Sequence[Criterion]
    systems: list[System]
    item_count: int
    method: str

    def load(self, position: int | None = None) -> ColumnData:
        if self.criteria[0].scale == Scale.COMPARISONS:
            preferences = judgments.load_preferences(self.criteria, position)
            return judgments.fitted_win_rates(preferences, self.systems, self.item_count)
        if self.method == "standardised":
            ratings = judgments.standardised(judgments.load_ratings(self.criteria))
        else:
            ratings = judgments.load_ratings(self.criteria, position)
        data = judgments.item_means(ratings, self.systems, self.item_count)
        if self.method == "find-best":
            estimates = adjusted_estimates(data.per_item)
            bounds = estimates.bounds.clip(self.criteria[0].low, self.criteria[0].high)
            values = estimates.values.clip(self.criteria[0].low, self.criteria[0].high)
            return replace(data, values=values, bounds=bounds)
        return data

    def at(self, position: int) -> Floats:
        return self.load(position).per_item[:, position]
