"""Scores that were computed elsewhere."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from evalhub.benchmarks.models import Benchmark, System
from evalhub.benchmarks.plans import Plan
from evalhub.benchmarks.readers import ScoreRow, read_scores
from evalhub.benchmarks.texts import SystemFinder, item_ids
from evalhub.console import comma_separated
from evalhub.scoring.models import MetricColumn, Score
from evalhub.wording import counted, listed
from metrics.base import Scores
from metrics.errors import InputError
from metrics.registry import metric_class, metric_names


def plan_scores(benchmark: Benchmark, file: Path, *, lower_is_better: str = "", replace: bool = False) -> Plan:
    """`lower_is_better` names such metrics, comma-separated."""
    read = read_scores(file, item_ids(benchmark))
    finder = SystemFinder(benchmark)
    by_metric: dict[str, dict[System, list[ScoreRow]]] = {}
    for row in read.rows:
        system = finder.find(row.system, f"{file.name}, line {row.line}: ")
        by_metric.setdefault(row.metric, {}).setdefault(system, []).append(row)
    lower = comma_separated(lower_is_better)
    for name in set(lower) - by_metric.keys():
        raise InputError(f"{file.name} has no metric {name!r}. Its metrics are {listed(list(by_metric))}.")

    columns, scores, preview = [], [], []
    for metric, systems in by_metric.items():
        column = _column_for(benchmark, metric)
        if column.pk is None or (metric in lower and column.higher_is_better):
            column.higher_is_better = column.higher_is_better and metric not in lower
            columns.append(column)
        stored = {
            score.system_id: score for score in Score.objects.filter(system__in=systems, signature=column.signature)
        }
        for system, rows in systems.items():
            score, old = (
                Score.of(system, _scores(rows, benchmark.item_count, column.signature), {}),
                stored.get(system.pk),
            )
            if old and old.value == score.value and bytes(old.per_item) == score.per_item:
                continue
            if old and not replace:
                raise InputError(
                    f"{file.name}, line {rows[0].line}: {system.label} already has other {metric} scores. "
                    "Give the metric another name, or choose to replace them (--replace)."
                )
            scores.append(score)
        values = [row.score for rows in systems.values() for row in rows]
        level = "item" if any(row.position is not None for rows in systems.values() for row in rows) else "system"
        direction = {True: "higher", False: "lower", None: "neither"}[column.higher_is_better]
        preview.append([column.name, level, str(len(systems)), f"{min(values):g} to {max(values):g}", direction])

    def store() -> Benchmark:
        for column in columns:
            column.save()
        for score in scores:
            score.system.scores.filter(signature=score.signature).delete()
            score.save()
        return benchmark

    header = ["Column", "Level", "Systems", "Range", "Better"]
    if not columns and not scores:
        return Plan("These scores are already stored. Nothing changes.", None, header, preview, read.notes)
    summary = f"{counted(len(read.rows), 'score')} in {counted(len(by_metric), 'column')}."
    return Plan(summary, store, header, preview, read.notes)


def _column_for(benchmark: Benchmark, metric: str) -> MetricColumn:
    signature = f"imported|name:{metric}"
    if existing := benchmark.columns.filter(signature=signature).first():
        return existing
    # An imported "bleu" must not pass for ours, nor anything for a human column.
    is_ours = metric.lower() in map(str.lower, metric_names())
    taken = is_ours or ":" in metric or benchmark.columns.filter(name=metric).exists()
    return MetricColumn(
        benchmark=benchmark,
        name=f"imported:{metric}" if taken else metric,
        signature=signature,
        higher_is_better=metric_class(metric).higher_is_better if is_ours else True,
    )


def _scores(rows: Sequence[ScoreRow], item_count: int, signature: str) -> Scores:
    per_item, value = np.full(item_count, np.nan), None
    for row in rows:
        if row.position is None:
            value = row.score
        else:
            per_item[row.position] = row.score
    if value is None:
        return Scores(float(np.nanmean(per_item)), signature, per_item, per_item[:, None], None)
    # A stated system score need not be the items' mean, so resampling them says nothing about it.
    return Scores(value, signature, per_item, np.full((item_count, 1), np.nan), None)
