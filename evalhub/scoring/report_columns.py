"""Stored scores in the shape that the reports take."""

import json
from dataclasses import dataclass
from functools import partial
from inspect import cleandoc
from typing import Any, NamedTuple

import numpy as np
from django.db.models import BinaryField, JSONField, QuerySet
from django.db.models.fields.json import KeyTextTransform
from django.db.models.functions import Cast, Substr

from evalhub.benchmarks.column_data import ColumnData, Flagged, Rows
from evalhub.benchmarks.columns import Column
from evalhub.benchmarks.models import Benchmark, System
from evalhub.common.wording import listed
from evalhub.scoring.imported import outdated_systems
from evalhub.scoring.models import STORED_FLOAT, MetricColumn, Score
from metrics.arrays import Floats, Ints
from metrics.base import Metric
from metrics.corpus import CorpusFacts
from metrics.errors import InputError
from metrics.registry import create_metric
from metrics.stats.jackknife import Aggregate, plain_mean

_EARLIER_REFERENCES = "for earlier references"
_OUTDATED = "Computed by an earlier version of the metric. `evalhub rescore` brings it up to date."


class _ScoreRecord(NamedTuple):
    """What a column needs to know of a stored score without loading it."""

    key: int
    # The versions of those that computed it, by name.
    libraries: dict[str, str]


@dataclass
class _StoredScores:
    """Loads one column's scores, for as many systems and items as a report asks for."""

    signature: str
    systems: list[System]
    item_count: int
    # The keys of the systems whose imported scores were for earlier references.
    outdated: set[int]

    def _rows(self, chosen: Rows = None) -> tuple[QuerySet[Score], dict[int, int]]:
        """The scores of the chosen systems, and each system's row in the result, by its key."""
        systems = self.systems if chosen is None else [self.systems[row] for row in chosen]
        rows = {system.pk: row for row, system in enumerate(systems)}
        return Score.objects.filter(system__in=list(rows), signature=self.signature), rows

    def load(self, aggregate: Aggregate, chosen: Rows) -> ColumnData:
        scores, rows = self._rows(chosen)
        values = np.full(len(rows), np.nan)
        spreads = np.full(len(rows), np.nan)
        per_item = np.full((len(rows), self.item_count), np.nan)
        statistics = None
        flags: list[Flagged] = [{} for _ in rows]
        for score in scores.defer("explanations"):
            row = rows[score.system_id]
            own_statistics = score.item_statistics()
            if statistics is None:
                # Only a stored score tells how many statistics an item has.
                statistics = np.full((*per_item.shape, own_statistics.shape[1]), np.nan)
            # None becomes NaN.
            values[row] = score.value
            spreads[row] = score.spread
            per_item[row] = score.item_values()
            statistics[row] = own_statistics
            flags[row] = dict(score.flags)
            if score.system_id in self.outdated:
                flags[row][_EARLIER_REFERENCES] = ()
        if statistics is None:
            return ColumnData(values, spreads, per_item, per_item[..., None])
        return ColumnData(values, spreads, per_item, statistics, aggregate, flags)

    def load_items(self, chosen: Rows) -> Floats:
        scores, rows = self._rows(chosen)
        values = np.full((len(rows), self.item_count), np.nan)
        for system, stored in scores.values_list("system", "per_item"):
            values[rows[system]] = np.frombuffer(stored, STORED_FLOAT)
        return values

    def at(self, position: int) -> Floats:
        scores, rows = self._rows()
        size = STORED_FLOAT.itemsize
        values = np.full(len(rows), np.nan)
        # The database cuts out the one value. SQL counts from 1.
        one_value = Substr("per_item", position * size + 1, size, output_field=BinaryField())
        for system, value in scores.values_list("system", one_value):
            values[rows[system]] = np.frombuffer(value, STORED_FLOAT)[0]
        return values

    def remarks_at(self, position: int) -> dict[int, tuple[list[str], str]]:
        scores, rows = self._rows()
        remark = KeyTextTransform(f"item{position}", Cast("explanations", JSONField()))
        remarks = {}
        for system, flags, explanation in scores.values_list("system", "flags", remark):
            own_flags = [flag for flag, positions in flags.items() if position in positions]
            remarks[rows[system]] = (own_flags, explanation or "")
        return remarks


def metric_columns(benchmark: Benchmark, systems: list[System]) -> list[Column]:
    """The computed and the imported columns, in the order in which they were added."""
    facts = benchmark.facts()
    by_signature: dict[str, list[_ScoreRecord]] = {}
    scores = Score.objects.filter(system__benchmark=benchmark).order_by("pk")
    for signature, pk, libraries in scores.values_list("signature", "pk", "libraries"):
        by_signature.setdefault(signature, []).append(_ScoreRecord(pk, libraries))
    columns = []
    for row in benchmark.columns.all():
        stored = _StoredScores(row.signature, systems, benchmark.item_count, outdated_systems(benchmark, row))
        columns.append(_column(row, stored, facts, by_signature.get(row.signature, [])))
    return columns


def _column(row: MetricColumn, stored: _StoredScores, facts: CorpusFacts, scores: list[_ScoreRecord]) -> Column:
    libraries = {f"{name} {version}" for score in scores for name, version in score.libraries.items()}
    # Nobody knows what imported scores were computed from, so they count as derived from the references.
    column = Column(
        name=row.name,
        title=row.name,
        kind="metric" if row.metric else "imported",
        signature=row.signature,
        description=_OUTDATED if row.metric else "Computed elsewhere, and imported.",
        higher_is_better=row.higher_is_better,
        from_references=True,
        decimals=3,
        libraries=sorted(libraries),
        revision=str([[score.key for score in scores], sorted(stored.outdated)]),
        load=partial(stored.load, _unknown_aggregate if row.metric else plain_mean),
        load_items=stored.load_items,
        at=stored.at,
        family=row.signature,
    )
    if outdated := sorted(system.label for system in stored.systems if system.pk in stored.outdated):
        column.caveat = (
            f"The {row.name} scores of {listed(outdated)} were imported before the references changed. "
            "Replace them with new ones, or edit the column to say that it does not use the references."
        )
    if metric := _current_metric(row, facts):
        column.title = metric.title if row.name == metric.name else row.name
        column.description = cleandoc(metric.__doc__ or "")
        column.decimals = metric.decimals
        column.from_references = metric.reveals_references
        # The tokenizer follows each benchmark's language, but the options and any models must agree.
        column.family = json.dumps([row.metric, metric.version, row.options, row.pins], sort_keys=True)
        column.ends = (-np.inf, metric.highest)
        column.remarks_at = stored.remarks_at
        column.load = partial(stored.load, metric.aggregate)
    return column


def _current_metric(row: MetricColumn, facts: CorpusFacts) -> Metric[Any] | None:
    """None where the scores were imported, or their metric is gone or has changed since."""
    if row.is_imported:
        return None
    try:
        metric = create_metric(row.metric, row.options, facts, row.pins)
        return metric if metric.signature == row.signature else None
    except InputError:
        return None


def _unknown_aggregate(means: Floats, items: Ints) -> Floats:
    """Today's formula may not fit an earlier version's statistics, so those get no intervals."""
    return np.full(means.shape[:-1], np.nan)
