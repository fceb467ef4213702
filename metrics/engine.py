"""Runs metrics over systems, batch by batch, on all cores."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain, pairwise
from operator import length_hint
from typing import Any, NamedTuple

import numpy as np

from metrics.arrays import Floats
from metrics.base import Metric, Scores
from metrics.batch import Batch, Remarks, Run
from metrics.cores import usable_cores
from metrics.corpus import Corpus
from metrics.errors import InputError
from metrics.registry import create_metrics, default_metrics

# Below this, starting a thread costs more than it saves.
_SMALLEST_SHARE = 20_000
# Told the fraction done. It may raise to stop the work.
Progress = Callable[[float], None]


class _Task(NamedTuple):
    metrics: list[Metric[Any]]
    runs: slice
    items: slice


def score(
    systems: Mapping[str, Run],
    references: Sequence[str | Sequence[str | None]] | None = None,
    metrics: Sequence[str] | None = None,
    *,
    options: Mapping[str, Mapping[str, Any]] | None = None,
    sources: Sequence[str] | None = None,
    keywords: Sequence[Sequence[str]] | None = None,
    fields: Sequence[Mapping[str, Any]] | None = None,
    language: str | None = None,
) -> dict[str, dict[str, Scores]]:
    """Score each system's outputs. `references[i]` is item i's reference, or the list of its references."""
    if not isinstance(systems, Mapping) or not systems:
        raise InputError('Give the outputs by system name, such as {"baseline": ["first output", "second output"]}.')
    if references is None:
        references = [()] * len(next(iter(systems.values())))
    corpus = Corpus(references, sources=sources, keywords=keywords, fields=fields, language=language)
    names = [metrics] if isinstance(metrics, str) else metrics or default_metrics(corpus.facts)
    chosen = create_metrics(names, options or {}, corpus.facts)
    return score_systems(chosen, corpus, {name: [outputs] for name, outputs in systems.items()})


def score_systems(
    metrics: Sequence[Metric[Any]],
    corpus: Corpus,
    systems: Mapping[str, Sequence[Run]],
    progress: Progress = lambda fraction: None,
) -> dict[str, dict[str, Scores]]:
    """Score systems that each have one run per sample."""
    _check_shapes(corpus, systems)

    def outputs_of(name: str) -> Run:
        if name not in systems:
            raise InputError(f"There is no system {name!r}. The systems are {', '.join(systems)}.")
        return systems[name][0]

    for metric in metrics:
        metric.prepare(corpus, outputs_of)
    runs, counts = list(chain.from_iterable(systems.values())), list(map(len, systems.values()))
    statistics, remarks = _statistics(metrics, corpus, runs, slice(0, len(corpus)), progress)
    results = {
        metric.name: summarise_systems(metric, counts, statistics.pop(metric), remarks[metric]) for metric in metrics
    }
    return {name: {metric: own[at] for metric, own in results.items()} for at, name in enumerate(systems)}


def item_statistics(
    metric: Metric[Any], corpus: Corpus, runs: Sequence[Run], items: slice, progress: Progress
) -> tuple[Floats, Remarks]:
    """A prepared metric's [run, item, width] statistics of those items, and its remarks."""
    statistics, remarks = _statistics([metric], corpus, runs, items, progress)
    return statistics[metric], remarks[metric]


def summarise_systems(metric: Metric[Any], run_counts: Sequence[int], rows: Floats, remarks: Remarks) -> list[Scores]:
    """From the statistics of all the items, for systems with so many runs each."""
    items, signature = rows.shape[1], metric.signature
    return [
        _summarise(metric, signature, rows[start:stop], own)
        for start, stop in pairwise(np.cumsum([0, *run_counts]).tolist())
        for own in [Remarks().take(remarks, partial(_item_of, range(start * items, stop * items), items))]
    ]


def _item_of(outputs: range, items: int, output: int) -> int | None:
    return output % items if output in outputs else None


def _check_shapes(corpus: Corpus, systems: Mapping[str, Sequence[Run]]) -> None:
    if not len(corpus):
        raise InputError("There are no items to score.")
    for name, runs in systems.items():
        for run in runs:
            if isinstance(run, str) or not set(map(type, run)) <= {str, np.str_, type(None)}:
                raise InputError(f"The outputs of {name} must be a list of strings, with None for a missing one.")
            if len(run) != len(corpus):
                raise InputError(
                    f"{name} has {len(run)} outputs for {len(corpus)} items. "
                    "References go item by item: references[i] holds all the references of item i."
                )


def _statistics(
    metrics: Sequence[Metric[Any]], corpus: Corpus, runs: Sequence[Run], items: slice, progress: Progress
) -> tuple[dict[Metric[Any], Floats], dict[Metric[Any], Remarks]]:
    """Each metric's [run, item, width] statistics, and its remarks by `run * items + item`."""
    threaded, in_turn = _plan(metrics, corpus, runs, items)

    def compute(task: _Task) -> list[tuple[Floats, Remarks]]:
        batch = Batch(corpus, runs[task.runs], task.items)
        return [
            (np.where(metric.scorable(batch)[..., None], metric.statistics(batch), np.nan), batch.remarks[metric])
            for metric in task.metrics
        ]

    def place(task: _Task, output: int) -> int:
        run, item = divmod(output, task.items.stop - task.items.start)
        return int((task.runs.start + run) * len(corpus) + task.items.start + item)

    statistics: dict[Metric[Any], Floats] = {}
    remarks = {metric: Remarks() for metric in metrics}
    pool, tasks = ThreadPoolExecutor(usable_cores()), threaded + in_turn
    try:
        computed = chain((pool.map if len(threaded) > 1 else map)(compute, threaded), map(compute, in_turn))
        for done, (task, results) in enumerate(zip(tasks, computed, strict=True), 1):
            for metric, (array, said) in zip(task.metrics, results, strict=True):
                if metric not in statistics:
                    statistics[metric] = np.empty((len(runs), items.stop - items.start, array.shape[-1]))
                statistics[metric][task.runs, task.items.start - items.start : task.items.stop - items.start] = array
                remarks[metric].take(said, partial(place, task))
            progress(done / len(tasks))
    finally:
        pool.shutdown(cancel_futures=True)
    return statistics, remarks


def _plan(
    metrics: Sequence[Metric[Any]], corpus: Corpus, runs: Sequence[Run], items: slice
) -> tuple[list[_Task], list[_Task]]:
    """The tasks that share the cores, and those that take them in turn, one model after another."""
    sizes = np.stack([np.fromiter(map(length_hint, run[items]), np.int64) for run in runs]) + 1
    item_sizes = sizes.sum(axis=0) + [sum(map(len, texts)) for texts in corpus.references[items]]

    def tasks(group: list[Metric[Any]], cores: int) -> list[_Task]:
        if not group:
            return []
        largest = min(metric.batch_characters for metric in group)
        if group[0].whole_corpus:
            return [_Task(group, part, items) for part in _divide(sizes.sum(axis=1), largest, cores)]
        parts = (
            slice(items.start + part.start, items.start + part.stop) for part in _divide(item_sizes, largest, cores)
        )
        return [_Task(group, slice(0, len(runs)), part) for part in parts]

    plain = [metric for metric in metrics if not metric.uses_models]
    groups = [[metric for metric in plain if metric.whole_corpus == whole] for whole in (False, True)]
    threaded = [task for group in groups for task in tasks(group, usable_cores())]
    return threaded, [task for metric in metrics if metric.uses_models for task in tasks([metric], 1)]


def _divide(sizes: Any, largest: int, cores: int) -> list[slice]:
    """Consecutive parts of about equal size, as many for each core."""
    ends = np.cumsum(sizes)
    parts = min(cores * (ends[-1] // (largest * cores) + 1), ends[-1] // min(largest, _SMALLEST_SHARE) + 1)
    cuts = np.searchsorted(ends, np.linspace(0, ends[-1], parts + 1)[1:-1], side="right")
    return [slice(start, stop) for start, stop in pairwise(sorted({0, *cuts.tolist(), len(sizes)}))]


def _summarise(metric: Metric[Any], signature: str, samples: Floats, remarks: Remarks) -> Scores:
    scored = ~np.isnan(samples[..., 0])
    values = np.where(scored, metric.item_values(samples), np.nan)
    spread = None
    if len(samples) == 1:
        statistics, per_item = samples[0], values[0]
    else:
        counts = np.where(scored.any(axis=0), scored.sum(axis=0), np.nan)
        statistics, per_item = np.nansum(samples, axis=0) / counts[:, None], np.nansum(values, axis=0) / counts
        own = [metric.corpus_value(rows[kept]) for rows, kept in zip(samples, scored, strict=True) if kept.any()]
        spread = float(np.std(own, ddof=1)) if len(own) > 1 else None
    kept = scored.any(axis=0)
    value = metric.corpus_value(statistics if kept.all() else statistics[kept]) if kept.any() else np.nan
    return Scores(value, signature, per_item, statistics, spread, remarks)
