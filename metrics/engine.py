"""Runs metrics over systems, batch by batch, on all cores."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, pairwise
from operator import length_hint
from typing import Any

import numpy as np

from metrics.arrays import Floats
from metrics.base import Metric, Scores
from metrics.batch import Batch, Run
from metrics.cores import usable_cores
from metrics.corpus import Corpus
from metrics.errors import InputError
from metrics.registry import create_metrics, default_metrics

# Below this, starting a thread costs more than it saves.
_SMALLEST_SHARE = 20_000
# Told the fraction done. It may raise to stop the work.
Progress = Callable[[float], None]
_Piece = tuple[slice, slice]


def score(
    systems: Mapping[str, Run],
    references: Sequence[str | Sequence[str | None]] | None = None,
    metrics: Sequence[str] | None = None,
    *,
    options: Mapping[str, Mapping[str, Any]] | None = None,
    keywords: Sequence[Sequence[str]] | None = None,
    language: str | None = None,
) -> dict[str, dict[str, Scores]]:
    """Score each system's outputs. `references[i]` is item i's reference, or the list of its references."""
    if not isinstance(systems, Mapping) or not systems:
        raise InputError('Give the outputs by system name, such as {"baseline": ["first output", "second output"]}.')
    if references is None:
        references = [()] * len(next(iter(systems.values())))
    corpus = Corpus(references, keywords=keywords, language=language)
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
    runs = list(chain.from_iterable(systems.values()))
    statistics = _statistics(metrics, corpus, runs, progress)
    bounds = list(pairwise(np.cumsum([0, *map(len, systems.values())])))
    results: dict[str, dict[str, Scores]] = {name: {} for name in systems}
    for metric in metrics:
        rows, signature = statistics.pop(metric), metric.signature
        for name, (start, stop) in zip(systems, bounds, strict=True):
            results[name][metric.name] = _summarise(metric, signature, rows[start:stop])
    return results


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
    metrics: Sequence[Metric[Any]], corpus: Corpus, runs: Sequence[Run], progress: Progress
) -> dict[Metric[Any], Floats]:
    cores = usable_cores()
    sizes = np.stack([np.fromiter(map(length_hint, run), np.int64, len(run)) for run in runs]) + 1
    reference_sizes = np.array([sum(map(len, texts)) for texts in corpus.references])
    work: list[tuple[list[Metric[Any]], _Piece]] = []
    if local := [metric for metric in metrics if not metric.whole_corpus]:
        parts = _divide(sizes.sum(axis=0) + reference_sizes, min(m.batch_characters for m in local), cores)
        work += [(local, (slice(None), items)) for items in parts]
    if whole := [metric for metric in metrics if metric.whole_corpus]:
        parts = _divide(sizes.sum(axis=1), min(m.batch_characters for m in whole), cores)
        work += [(whole, (some_runs, slice(None))) for some_runs in parts]

    def compute(task: tuple[list[Metric[Any]], _Piece]) -> list[Floats]:
        group, (some_runs, items) = task
        batch = Batch(corpus, runs[some_runs], items)
        return [np.where(metric.scorable(batch)[..., None], metric.statistics(batch), np.nan) for metric in group]

    results: dict[Metric[Any], Floats] = {}
    pool = ThreadPoolExecutor(cores)
    try:
        computed = pool.map(compute, work) if len(work) > 1 else map(compute, work)
        for done, ((group, piece), arrays) in enumerate(zip(work, computed, strict=True), 1):
            for metric, array in zip(group, arrays, strict=True):
                if metric not in results:
                    results[metric] = np.empty((len(runs), len(corpus), array.shape[-1]))
                results[metric][piece] = array
            progress(done / len(work))
    finally:
        pool.shutdown(cancel_futures=True)
    return results


def _divide(sizes: Any, largest: int, cores: int) -> list[slice]:
    """Consecutive parts of about equal size, as many for each core."""
    ends = np.cumsum(sizes)
    parts = min(cores * (ends[-1] // (largest * cores) + 1), ends[-1] // _SMALLEST_SHARE + 1)
    cuts = np.searchsorted(ends, np.linspace(0, ends[-1], parts + 1)[1:-1], side="right")
    return [slice(start, stop) for start, stop in pairwise(sorted({0, *cuts.tolist(), len(sizes)}))]


def _summarise(metric: Metric[Any], signature: str, samples: Floats) -> Scores:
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
    return Scores(value, signature, per_item, statistics, spread)
