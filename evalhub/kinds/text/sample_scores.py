"""Each sample's own scores. What is stored for an item is the mean over a system's samples."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from evalhub.benchmarks.models import Benchmark, System
from evalhub.benchmarks.texts import SystemFinder, load_corpus, load_runs
from evalhub.reports.cache import cached_parts
from evalhub.scoring.queueing import todays_metric
from metrics.arrays import Floats
from metrics.corpus import Corpus
from metrics.engine import item_statistics
from metrics.stats.floats import or_none


def metric_sample_scores(benchmark: Benchmark, name: str, systems: Sequence[System]) -> dict[int, Floats]:
    """A quick metric is run again, once. Nothing is given for a model's scores, or for imported ones."""
    column = benchmark.columns.exclude(metric="").filter(name=name).first()
    metric = todays_metric(benchmark, column) if column else None
    if not column or not metric or metric.uses_models or metric.signature != column.signature:
        return {}
    scored = set(column.scores().values_list("system", flat=True))
    systems = [system for system in systems if system.pk in scored]

    @cache
    def prepared_corpus() -> Corpus:
        corpus = load_corpus(benchmark)
        finder = SystemFinder(benchmark)
        metric.prepare(corpus, lambda label: load_runs(finder.labelled(label), len(corpus))[0])
        return corpus

    def compute(index: int) -> list[list[float | None]]:
        corpus = prepared_corpus()
        runs = load_runs(systems[index], len(corpus))
        statistics, _ = item_statistics(metric, corpus, runs, slice(0, len(corpus)), lambda fraction: None)
        is_scored = ~np.isnan(statistics[..., 0])
        values = np.full(is_scored.shape, np.nan)
        values[is_scored] = metric.item_values(statistics[is_scored])
        return [[or_none(value) for value in sample] for sample in values.tolist()]

    keys = [["sample-scores", column.pk, system.pk] for system in systems]
    found = cached_parts(benchmark, keys, [column.signature] * len(keys), compute)
    return {system.pk: np.array(values, float) for system, values in zip(systems, found, strict=True)}
