"""Ratings and preferences in the shape that the reports take."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from annotation.models import Criterion, Scale
from annotation.results import judgments
from annotation.results.judgments import Preferences, Ratings
from annotation.results.pools import can_standardise, is_race
from annotation.results.races import race_estimates
from evalhub.benchmarks.column_data import ColumnData, Rows
from evalhub.benchmarks.columns import HUMAN_PREFIX, Column
from evalhub.benchmarks.models import Benchmark, System
from evalhub.reports.draw_order import positions_by_id
from metrics.arrays import Flags, Floats
from metrics.stats.race import Estimates

STANDARDISED_SUFFIX = ".z"
_MEANING = {
    Scale.BOUNDED: "The mean of each output's mean rating",
    Scale.RELATIVE: "The percentage of a rater's other ratings of the same item that a rating beats, averaged",
    Scale.UNBOUNDED: "The percentage of a rater's other ratings that a rating beats, averaged",
    Scale.COMPARISONS: "The Bradley-Terry model's chance, in percent, of beating another of these systems",
    "standardised": "The mean of each output's mean rating, with each rater's ratings standardised first",
    "find-best": (
        "The mean rating in a campaign to find the best. Its ranks allow for which items and raters each system met, "
        "and hold whenever rating stops"
    ),
}


class Holding(NamedTuple):
    """What a human column shows: one criterion, or the like ones of merged pools."""

    criteria: list[Criterion]
    standardised: bool = False


def criteria_with_ratings(benchmark: Benchmark) -> list[Criterion]:
    rated = Criterion.objects.filter(pool__benchmark=benchmark, first_rated__isnull=False)
    return list(rated.select_related("pool__campaign", "pool__merged_into"))


def name_columns(criteria: Iterable[Criterion]) -> dict[str, Holding]:
    """By the columns' names, without their prefix. The first pool to rate a criterion gets the plain one."""
    groups: dict[tuple[str, int, str, bool], list[Criterion]] = {}
    for criterion in sorted(criteria, key=lambda criterion: (criterion.first_rated, criterion.pk)):
        # Merged pools share a column only while their scales still agree.
        pool = criterion.pool.merged_into_id or criterion.pool_id
        key = (criterion.name, pool, criterion.scale_name, criterion.higher_is_better)
        groups.setdefault(key, []).append(criterion)
    plain: dict[str, list[Criterion]] = {}
    for group in groups.values():
        first = group[0]
        plain[f"{first.name}@{first.pool.name}" if first.name in plain else first.name] = group

    holdings = {}
    for name, group in plain.items():
        first = group[0]
        holdings[name] = Holding(group)
        z_name = first.name + STANDARDISED_SUFFIX + name.removeprefix(first.name)
        if (first.pool.merged_into or first.pool).standardised and can_standardise(first) and z_name not in plain:
            holdings[z_name] = Holding(group, standardised=True)
    return holdings


def rated_criteria(benchmark: Benchmark) -> dict[str, list[Criterion]]:
    holdings = name_columns(criteria_with_ratings(benchmark))
    return {name: holding.criteria for name, holding in holdings.items() if not holding.standardised}


def human_columns(benchmark: Benchmark, systems: list[System]) -> list[Column]:
    return [
        column_of(name, holding.criteria, systems, benchmark.item_count, standardised=holding.standardised)
        for name, holding in name_columns(criteria_with_ratings(benchmark)).items()
    ]


def column_of(
    name: str, criteria: Sequence[Criterion], systems: list[System], item_count: int, *, standardised: bool = False
) -> Column:
    first, pools = criteria[0], [criterion.pool.name for criterion in criteria]
    method = "standardised" if standardised else "find-best" if is_race(first.pool) else ""
    scores = _Scores(criteria, systems, item_count, method)
    # Since version 2, Bradley-Terry has Firth's penalty, and a race's value is its plain mean.
    version = 2 if first.scale == Scale.COMPARISONS or method == "find-best" else 1
    return Column(
        name=HUMAN_PREFIX + name,
        title=name,
        kind="human",
        signature=f"human|criterion:{first.name}|pool:{'+'.join(pools)}|scale:{first.scale_description}|"
        + (f"method:{method}|" if method else "")
        + f"v:{version}",
        description=f"{_MEANING[method or first.scale]}. Scale: {first.scale_description}. Raters: {', '.join(pools)}.",
        higher_is_better=first.higher_is_better,
        from_references=False,
        decimals=3 if standardised else 2,
        revision=str([(criterion.pk, criterion.revision) for criterion in criteria]),
        load=scores.load,
        at=scores.at,
        ends=(-np.inf, np.inf) if standardised else _ends(first),
        family=f"{first.scale_name if first.declared else _likely_scale(first)}|{standardised}",
        halves=scores.halves,
        ratings_per_item=scores.ratings_per_item,
    )


def _likely_scale(criterion: Criterion) -> str:
    """Ratings need not reach their scale's ends, but 1 to 5 is not 0 to 100, nor a penalty."""
    return f"{criterion.scale} {np.searchsorted([0, 1, 5, 7, 10, 100], criterion.high)}"


def _ends(criterion: Criterion) -> tuple[float, float]:
    return (criterion.low, criterion.high) if criterion.scale == Scale.BOUNDED else (0, 100)


@dataclass
class _Scores:
    criteria: Sequence[Criterion]
    systems: list[System]
    item_count: int
    method: str

    def _judgments(self, position: int | None = None, rows: Rows = None) -> Ratings | Preferences:
        """Where a score does not rest on other items' or systems' ratings, those are not fetched."""
        if self.criteria[0].scale == Scale.COMPARISONS:
            return judgments.load_preferences(self.criteria, position)
        if self.method == "standardised":
            return judgments.standardised(judgments.load_ratings(self.criteria))
        systems = None if rows is None or self.method else [self.systems[row] for row in rows]
        return judgments.load_ratings(self.criteria, position, systems)

    def _data(self, found: Ratings | Preferences) -> ColumnData:
        if isinstance(found, Preferences):
            return judgments.fitted_win_rates(found, self.systems, self.item_count)
        data = judgments.item_means(found, self.systems, self.item_count)
        if self.method != "find-best":
            return replace(data, ratings=judgments.observations(found, self.systems))

        def estimate(chosen: Flags | None) -> Estimates:
            return race_estimates(found if chosen is None else found.on_items(chosen), self.systems, self.item_count)

        return replace(data, sequential=estimate)

    def load(self, rows: Rows) -> ColumnData:
        return self._data(self._judgments(rows=rows)).of_rows(rows)

    def at(self, position: int) -> Floats:
        return self._data(self._judgments(position)).per_item[:, position]

    def halves(self, splits: int) -> list[tuple[ColumnData, ColumnData]]:
        dealt = judgments.deal_raters(self._judgments(), positions_by_id(self.criteria[0].pool.benchmark), splits)
        return [(self._data(first), self._data(second)) for first, second in dealt if len(first.score)]

    def ratings_per_item(self, rows: Sequence[int]) -> float:
        found, keys = self._judgments(rows=rows), [self.systems[row].pk for row in rows]
        sides = [found.first_system, found.second_system] if isinstance(found, Preferences) else [found.system]
        own = np.isin(sides, keys).any(axis=0)
        return float((own & ~found.shared).sum() / max(len(np.unique(found.position[own])), 1))
