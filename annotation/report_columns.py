"""Ratings in the shape that the reports take: a human score is the mean of per-output means."""

from dataclasses import dataclass

import numpy as np

from annotation.models import Criterion, Rating, Scale
from evalhub.benchmarks.models import Benchmark, System
from evalhub.reports.columns import HUMAN_PREFIX, Column, ColumnData
from metrics.arrays import Floats, Ints
from metrics.stats.ranking import percentile_ranks

_MEANING = {
    Scale.BOUNDED: "The mean of each output's mean rating",
    Scale.RELATIVE: "The percentage of a rater's other ratings of the same item that a rating beats, averaged",
    Scale.UNBOUNDED: "The percentage of a rater's other ratings that a rating beats, averaged",
}


def human_columns(benchmark: Benchmark, systems: list[System]) -> list[Column]:
    rated = Criterion.objects.filter(pool__benchmark=benchmark, first_rated__isnull=False)
    groups: dict[tuple[str, int, str, bool], list[Criterion]] = {}
    for criterion in rated.select_related("pool").order_by("first_rated", "pk"):
        # Merged pools share a column only while their scales still agree.
        pool = criterion.pool.merged_into_id or criterion.pool_id
        groups.setdefault((criterion.name, pool, criterion.scale_name, criterion.higher_is_better), []).append(
            criterion
        )
    columns, named = [], set()
    for criteria in groups.values():
        first, pools = criteria[0], [criterion.pool.name for criterion in criteria]
        name = f"{first.name}@{pools[0]}" if first.name in named else first.name
        named.add(first.name)
        ratings = _Ratings(criteria, systems, benchmark.item_count)
        columns.append(
            Column(
                name=HUMAN_PREFIX + name,
                title=name,
                kind="human",
                signature=f"human|criterion:{first.name}|pool:{'+'.join(pools)}|scale:{first.scale_description}|v:1",
                description=f"{_MEANING[Scale(first.scale)]}. Scale: {first.scale_description}. "
                f"Raters: {', '.join(pools)}.",
                higher_is_better=first.higher_is_better,
                from_references=False,
                decimals=2,
                revision=str([(criterion.pk, criterion.revision) for criterion in criteria]),
                load=ratings.load,
                at=ratings.at,
            )
        )
    return columns


def _means(keys: Ints, scores: Floats) -> tuple[Ints, Floats]:
    distinct, groups = np.unique(keys, return_inverse=True)
    # Added in sorted order, so that equal ratings give equal means, and tie, however the rows were ordered.
    order = np.lexsort((scores, groups))
    return distinct, np.bincount(groups[order], scores[order]) / np.bincount(groups)


@dataclass
class _Ratings:
    criteria: list[Criterion]
    systems: list[System]
    item_count: int

    def load(self, position: int | None = None) -> ColumnData:
        ratings = Rating.objects.filter(criterion__in=self.criteria)
        if position is not None and self.criteria[0].scale != Scale.UNBOUNDED:
            ratings = ratings.filter(output__position=position)
        fields = ratings.values_list("output__system", "output__position", "output__sample", "rater", "score")
        table = np.array(list(fields), float).reshape(-1, 5)
        (system_ids, positions, samples, raters), scores = table[:, :4].T.astype(np.int64), table[:, 4]
        if (scale := self.criteria[0].scale) != Scale.BOUNDED:
            scores = percentile_ranks(scores, raters * self.item_count + positions * (scale == Scale.RELATIVE))
        values, spreads = np.full((2, len(self.systems)), np.nan)
        per_item = np.full((len(self.systems), self.item_count), np.nan)
        for row, system in enumerate(self.systems):
            own, width = (system_ids == system.pk) & ~np.isnan(scores), len(system.samples)
            if own.any():
                outputs, output_means = _means(positions[own] * width + samples[own], scores[own])
                items, item_means = _means(outputs // width, output_means)
                per_item[row, items], values[row] = item_means, item_means.mean()
                sample_means = _means(outputs % width, output_means)[1]
                spreads[row] = sample_means.std(ddof=1) if len(sample_means) > 1 else np.nan
        return ColumnData(values, spreads, per_item, per_item[..., None])

    def at(self, position: int) -> Floats:
        return self.load(position).per_item[:, position]
