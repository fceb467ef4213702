"""Ratings and preferences in the shape that the reports take."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from annotation.models import Criterion, Scale
from annotation.results import judgments
from annotation.results.halves import deal_raters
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
# The methods of a column that is not simply that of its scale, as its signature names them.
_STANDARDISED = "standardised"
_FIND_BEST = "find-best"
_USUAL_SCALE_TOPS = [0, 1, 5, 7, 10, 100]
_MEANING = {
    Scale.BOUNDED: "The mean of each output's mean rating",
    Scale.RELATIVE: "The percentage of a rater's other ratings of the same item that a rating beats, averaged",
    Scale.UNBOUNDED: "The percentage of a rater's other ratings that a rating beats, averaged",
    Scale.COMPARISONS: "The Bradley-Terry model's chance, in percent, of beating another of these systems",
    _STANDARDISED: "The mean of each output's mean rating, with each rater's ratings standardised first",
    _FIND_BEST: (
        "The mean rating in a campaign to find the best. Its ranks allow for which items and raters each system met, "
        "and hold whenever rating stops"
    ),
}


class ColumnContent(NamedTuple):
    """What a human column shows: one criterion, or the like ones of merged pools."""

    criteria: list[Criterion]
    standardised: bool = False


def criteria_with_ratings(benchmark: Benchmark) -> list[Criterion]:
    """A campaign's criterion has no column before its first answer."""
    rated = Criterion.objects.filter(pool__benchmark=benchmark, first_rated__isnull=False)
    return list(rated.select_related("pool__campaign", "pool__merged_into"))


def name_columns(criteria: Iterable[Criterion]) -> dict[str, ColumnContent]:
    """By the columns' names, without their prefix. The first pool to rate a criterion gets the plain one."""
    plain: dict[str, list[Criterion]] = {}
    for group in _sharing_a_column(criteria):
        first = group[0]
        name = f"{first.name}@{first.pool.name}" if first.name in plain else first.name
        plain[name] = group

    contents = {}
    for name, group in plain.items():
        first = group[0]
        contents[name] = ColumnContent(group)
        pool_suffix = name.removeprefix(first.name)
        standardised_name = first.name + STANDARDISED_SUFFIX + pool_suffix
        deciding_pool = first.pool.merged_into or first.pool
        if deciding_pool.standardised and can_standardise(first) and standardised_name not in plain:
            contents[standardised_name] = ColumnContent(group, standardised=True)
    return contents


def _sharing_a_column(criteria: Iterable[Criterion]) -> Iterable[list[Criterion]]:
    """In the order in which they were first rated."""
    groups: dict[tuple[str, int, str, bool], list[Criterion]] = {}
    for criterion in sorted(criteria, key=lambda criterion: (criterion.first_rated, criterion.pk)):
        # Merged pools share a column only while their scales still agree.
        pool = criterion.pool.merged_into_id or criterion.pool_id
        key = (criterion.name, pool, criterion.scale_name, criterion.higher_is_better)
        groups.setdefault(key, []).append(criterion)
    return groups.values()


def rated_criteria(benchmark: Benchmark) -> dict[str, list[Criterion]]:
    """The criteria of each human column that is not standardised, by its name without the prefix."""
    contents = name_columns(criteria_with_ratings(benchmark))
    return {name: content.criteria for name, content in contents.items() if not content.standardised}


def human_columns(benchmark: Benchmark, systems: list[System]) -> list[Column]:
    """Every one, with a row for each of these systems."""
    return [
        column_of(name, content.criteria, systems, benchmark.item_count, standardised=content.standardised)
        for name, content in name_columns(criteria_with_ratings(benchmark)).items()
    ]


def column_of(
    name: str, criteria: Sequence[Criterion], systems: list[System], item_count: int, *, standardised: bool = False
) -> Column:
    """The column of criteria that count together. Its scores are loaded only when a report asks for them."""
    first = criteria[0]
    pools = [criterion.pool.name for criterion in criteria]
    method = ""
    if standardised:
        method = _STANDARDISED
    elif is_race(first.pool):
        method = _FIND_BEST
    scores = _Scores(criteria, systems, item_count, method)
    return Column(
        name=HUMAN_PREFIX + name,
        title=name,
        kind="human",
        signature=_signature(first, pools, method),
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


def _signature(criterion: Criterion, pools: Sequence[str], method: str) -> str:
    parts = ["human", f"criterion:{criterion.name}", f"pool:{'+'.join(pools)}", f"scale:{criterion.scale_description}"]
    if method:
        parts.append(f"method:{method}")
    # Since version 2, Bradley-Terry has Firth's penalty, and a race's value is its plain mean.
    version = 2 if criterion.scale == Scale.COMPARISONS or method == _FIND_BEST else 1
    return "|".join([*parts, f"v:{version}"])


def _likely_scale(criterion: Criterion) -> str:
    """Ratings need not reach their scale's ends, but 1 to 5 is not 0 to 100, nor a penalty."""
    return f"{criterion.scale} {np.searchsorted(_USUAL_SCALE_TOPS, criterion.high)}"


def _ends(criterion: Criterion) -> tuple[float, float]:
    return (criterion.low, criterion.high) if criterion.scale == Scale.BOUNDED else (0, 100)


@dataclass
class _Scores:
    """The loaders that a Column calls."""

    criteria: Sequence[Criterion]
    systems: list[System]
    item_count: int
    method: str

    def _judgments(self, position: int | None = None, rows: Rows = None) -> Ratings | Preferences:
        """Where a score does not rest on other items' or systems' ratings, those are not fetched."""
        if self.criteria[0].scale == Scale.COMPARISONS:
            return judgments.load_preferences(self.criteria, position)
        if self.method == _STANDARDISED:
            return judgments.standardised(judgments.load_ratings(self.criteria))
        systems = None if rows is None or self.method else [self.systems[row] for row in rows]
        return judgments.load_ratings(self.criteria, position, systems)

    def _data(self, found: Ratings | Preferences) -> ColumnData:
        if isinstance(found, Preferences):
            return judgments.fitted_win_rates(found, self.systems, self.item_count)
        data = judgments.item_means(found, self.systems, self.item_count)
        if self.method != _FIND_BEST:
            return replace(data, ratings=judgments.observations(found, self.systems))

        def estimate(chosen: Flags | None) -> Estimates:
            return race_estimates(found if chosen is None else found.on_items(chosen), self.systems, self.item_count)

        return replace(data, sequential=estimate)

    def load(self, rows: Rows) -> ColumnData:
        return self._data(self._judgments(rows=rows)).of_rows(rows)

    def at(self, position: int) -> Floats:
        return self._data(self._judgments(position)).per_item[:, position]

    def halves(self, splits: int) -> list[tuple[ColumnData, ColumnData]]:
        dealt = deal_raters(self._judgments(), positions_by_id(self.criteria[0].pool.benchmark), splits)
        return [(self._data(first), self._data(second)) for first, second in dealt if len(first.score)]

    def ratings_per_item(self, rows: Sequence[int]) -> float:
        found = self._judgments(rows=rows)
        keys = [self.systems[row].pk for row in rows]
        sides = [found.first_system, found.second_system] if isinstance(found, Preferences) else [found.system]
        own = np.isin(sides, keys).any(axis=0)
        answers = (own & ~found.shared).sum()
        items = len(np.unique(found.position[own]))
        return float(answers / max(items, 1))
