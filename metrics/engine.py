"""Runs metrics over systems, batch by batch, on all cores."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, pairwise
from operator import length_hint
from typing import Any, NamedTuple

import numpy as np

from metrics.arrays import Flags, Floats, Ints, offsets_of
from metrics.base import Metric, Scores
from metrics.batch import Batch, Remarks, Run
from metrics.cores import usable_cores
from metrics.corpus import Corpus
from metrics.errors import InputError
from metrics.registry import create_metrics, default_metrics

# With fewer characters than this, starting a thread costs more than it saves.
_SMALLEST_SHARE = 20_000
_OUTPUT_TYPES = {str, np.str_, type(None)}
# Told the fraction done. It may raise to stop the work.
Progress = Callable[[float], None]


class _BatchPlan(NamedTuple):
    """One batch to be scored: its runs and items, and the metrics that share its tokens."""

    metrics: list[Metric[Any]]
    runs: slice
    items: slice


class _Result(NamedTuple):
    """What one metric made of some outputs."""

    # [run, item, width]
    statistics: Floats
    remarks: Remarks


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
    """Score each system's outputs. Give all systems in one call, since references are prepared once.

    Args:
        systems: By each system's name, an output for every item. None is a missing output.
        references: `references[i]` is item i's reference, or the list of its references. This is the other way round
            from sacrebleu.
        metrics: Names such as "bleu". Without them, the default metrics that the items allow.
        options: By a metric's name, the options to change.
        sources: The text that each item's outputs were made from.
        keywords: The words or phrases that each item's outputs should use.
        fields: Whatever else a metric may read of each item, by name.
        language: The outputs' language, such as "de". Without it, the references' script decides.

    Returns:
        The scores, by system and then by metric.

    Raises:
        InputError: If a metric or option is unknown, or the texts do not fit the items.

    Example:
        >>> outputs = ["the red fox jumps high", "cats nap all day long"]
        >>> references = ["the red fox jumps high", "we sail home at dawn"]
        >>> results = score({"mine": outputs}, references, ["bleu"], options={"bleu": {"lowercase": True}})
        >>> round(results["mine"]["bleu"].value, 2)
        50.0
    """
    if not isinstance(systems, Mapping) or not systems:
        raise InputError('Give the outputs by system name, such as {"baseline": ["first output", "second output"]}.')
    if references is None:
        first_outputs = next(iter(systems.values()))
        references = [()] * len(first_outputs)
    corpus = Corpus(references, sources=sources, keywords=keywords, fields=fields, language=language)
    if isinstance(metrics, str):
        metrics = [metrics]
    chosen = create_metrics(metrics or default_metrics(corpus.facts), options or {}, corpus.facts)
    return score_systems(chosen, corpus, {name: [outputs] for name, outputs in systems.items()})


def score_systems(
    metrics: Sequence[Metric[Any]],
    corpus: Corpus,
    systems: Mapping[str, Sequence[Run]],
    progress: Progress = lambda fraction: None,
) -> dict[str, dict[str, Scores]]:
    """Score systems that may each have several samples, with metrics that are already created.

    Args:
        metrics: Metrics that were created with `corpus.facts`.
        corpus: The items.
        systems: By each system's name, a list of outputs for each of its samples.
        progress: Is told the fraction done after each batch. It may raise to stop the work.

    Returns:
        The scores, by system and then by metric. Statistics are averaged over a system's samples.

    Example:
        >>> corpus = Corpus(["a cat sat"])
        >>> metrics = create_metrics(["length"], {}, corpus.facts)
        >>> scores = score_systems(metrics, corpus, {"mine": [["a cat"], ["a black cat sat"]]})["mine"]["length"]
        >>> scores.value, round(scores.spread, 2)
        (3.0, 1.41)
    """
    _check_shapes(corpus, systems)

    def outputs_of(name: str) -> Run:
        if name not in systems:
            raise InputError(f"There is no system {name!r}. The systems are {', '.join(systems)}.")
        return systems[name][0]

    for metric in metrics:
        metric.prepare(corpus, outputs_of)
    runs = list(chain.from_iterable(systems.values()))
    run_counts = [len(samples) for samples in systems.values()]
    results = _compute(metrics, corpus, runs, slice(0, len(corpus)), progress)

    scores: dict[str, dict[str, Scores]] = {name: {} for name in systems}
    for metric in metrics:
        # Taken out, so that the samples' statistics are freed once they are averaged.
        statistics, remarks = results.pop(metric)
        for name, summary in zip(systems, summarise_systems(metric, run_counts, statistics, remarks), strict=True):
            scores[name][metric.name] = summary
    return scores


def item_statistics(
    metric: Metric[Any], corpus: Corpus, runs: Sequence[Run], items: slice, progress: Progress
) -> tuple[Floats, Remarks]:
    """A prepared metric's [run, item, width] statistics of those items, and its remarks."""
    return _compute([metric], corpus, runs, items, progress)[metric]


def summarise_systems(metric: Metric[Any], run_counts: Sequence[int], rows: Floats, remarks: Remarks) -> list[Scores]:
    """Each system's scores, from the [run, item, width] statistics of all the items and each system's run count."""
    item_count = rows.shape[1]
    signature = metric.signature
    summaries = []
    for start, stop in pairwise(offsets_of(run_counts).tolist()):
        outputs = range(start * item_count, stop * item_count)
        own_remarks = _remarks_by_item(remarks, outputs, item_count)
        summaries.append(_summarise(metric, signature, rows[start:stop], own_remarks))
    return summaries


def _remarks_by_item(remarks: Remarks, outputs: range, item_count: int) -> Remarks:
    """The remarks on one system's outputs, with those on an item's samples joined."""

    def item_of(output: int) -> int | None:
        return output % item_count if output in outputs else None

    return Remarks().take(remarks, item_of)


def _check_shapes(corpus: Corpus, systems: Mapping[str, Sequence[Run]]) -> None:
    if not len(corpus):
        raise InputError("There are no items to score.")
    for name, runs in systems.items():
        for run in runs:
            if isinstance(run, str) or not set(map(type, run)) <= _OUTPUT_TYPES:
                raise InputError(f"The outputs of {name} must be a list of strings, with None for a missing one.")
            if len(run) != len(corpus):
                raise InputError(
                    f"{name} has {len(run)} outputs for {len(corpus)} items. "
                    "References go item by item: references[i] holds all the references of item i."
                )


def _compute(
    metrics: Sequence[Metric[Any]], corpus: Corpus, runs: Sequence[Run], items: slice, progress: Progress
) -> dict[Metric[Any], _Result]:
    """Each metric's statistics of those items, and its remarks by `run * len(corpus) + item`."""
    parallel, serial = _plan_batches(metrics, corpus, runs, items)
    if len(parallel) == 1:
        # One batch needs no thread.
        serial = parallel + serial
        parallel = []
    plans = parallel + serial

    def score_batch(plan: _BatchPlan) -> list[_Result]:
        batch = Batch(corpus, runs[plan.runs], plan.items)
        return [_batch_result(metric, batch) for metric in plan.metrics]

    results: dict[Metric[Any], _Result] = {}
    pool = ThreadPoolExecutor(usable_cores())
    try:
        batch_results = chain(pool.map(score_batch, parallel), map(score_batch, serial))
        for done, (plan, parts) in enumerate(zip(plans, batch_results, strict=True), 1):
            for metric, part in zip(plan.metrics, parts, strict=True):
                if metric not in results:
                    width = part.statistics.shape[-1]
                    results[metric] = _Result(np.empty((len(runs), items.stop - items.start, width)), Remarks())
                _insert(results[metric], part, plan, items.start, len(corpus))
            progress(done / len(plans))
    finally:
        pool.shutdown(cancel_futures=True)
    return results


def _batch_result(metric: Metric[Any], batch: Batch) -> _Result:
    scorable = metric.scorable(batch)
    statistics = np.where(scorable[..., None], metric.statistics(batch), np.nan)
    return _Result(statistics, batch.remarks[metric])


def _insert(whole: _Result, part: _Result, plan: _BatchPlan, first_item: int, corpus_size: int) -> None:
    """Copy one batch's result into the whole, whose statistics start at `first_item`."""

    def index_in_corpus(output: int) -> int:
        run, item = divmod(output, plan.items.stop - plan.items.start)
        return int((plan.runs.start + run) * corpus_size + plan.items.start + item)

    whole.statistics[plan.runs, _shifted(plan.items, -first_item)] = part.statistics
    whole.remarks.take(part.remarks, index_in_corpus)


def _shifted(span: slice, offset: int) -> slice:
    return slice(span.start + offset, span.stop + offset)


def _plan_batches(
    metrics: Sequence[Metric[Any]], corpus: Corpus, runs: Sequence[Run], items: slice
) -> tuple[list[_BatchPlan], list[_BatchPlan]]:
    """The batches that share the cores, and those that take them in turn, one model after another."""
    # Sizes are in characters, and at least 1. `length_hint` is `len`, except that it gives 0 for a missing output.
    output_sizes = np.stack([np.fromiter(map(length_hint, run[items]), np.int64) for run in runs]) + 1
    reference_sizes = [sum(map(len, texts)) for texts in corpus.references[items]]
    item_sizes = output_sizes.sum(axis=0) + reference_sizes
    run_sizes = output_sizes.sum(axis=1)
    all_runs = slice(0, len(runs))

    def batches_for(group: list[Metric[Any]], cores: int) -> list[_BatchPlan]:
        if not group:
            return []
        largest = min(metric.batch_characters for metric in group)
        if group[0].whole_corpus:
            return [_BatchPlan(group, part, items) for part in _divide(run_sizes, largest, cores)]
        parts = _divide(item_sizes, largest, cores)
        return [_BatchPlan(group, all_runs, _shifted(part, items.start)) for part in parts]

    without_models = [metric for metric in metrics if not metric.uses_models]
    item_by_item = [metric for metric in without_models if not metric.whole_corpus]
    whole_corpus = [metric for metric in without_models if metric.whole_corpus]
    parallel = batches_for(item_by_item, usable_cores()) + batches_for(whole_corpus, usable_cores())
    serial = []
    for metric in metrics:
        if metric.uses_models:
            serial += batches_for([metric], cores=1)
    return parallel, serial


def _divide(sizes: Ints, largest: int, cores: int) -> list[slice]:
    """Consecutive parts of about equal size, as many for each core."""
    ends = np.cumsum(sizes)
    total = ends[-1]
    parts_per_core = total // (largest * cores) + 1
    most_worth_making = total // min(largest, _SMALLEST_SHARE) + 1
    part_count = min(cores * parts_per_core, most_worth_making)
    even_cuts = np.linspace(0, total, part_count + 1)[1:-1]
    cuts = np.searchsorted(ends, even_cuts, side="right")
    bounds = sorted({0, *cuts.tolist(), len(sizes)})
    return [slice(start, stop) for start, stop in pairwise(bounds)]


def _summarise(metric: Metric[Any], signature: str, samples: Floats, remarks: Remarks) -> Scores:
    """One system's scores, from its [sample, item, width] statistics."""
    scored = ~np.isnan(samples[..., 0])
    scored_items = scored.any(axis=0)
    values = np.where(scored, metric.item_values(samples), np.nan)
    if len(samples) == 1:
        statistics = samples[0]
        per_item = values[0]
        spread = None
    else:
        sample_counts = np.where(scored_items, scored.sum(axis=0), np.nan)
        statistics = np.nansum(samples, axis=0) / sample_counts[:, None]
        per_item = np.nansum(values, axis=0) / sample_counts
        spread = _spread(metric, samples, scored)

    if not scored_items.any():
        value = np.nan
    elif scored_items.all():
        # Spares a copy.
        value = metric.corpus_value(statistics)
    else:
        value = metric.corpus_value(statistics[scored_items])
    return Scores(value, signature, per_item, statistics, spread, remarks)


def _spread(metric: Metric[Any], samples: Floats, scored: Flags) -> float | None:
    """The standard deviation of the samples' own corpus scores, if two or more have one."""
    values = [metric.corpus_value(rows[kept]) for rows, kept in zip(samples, scored, strict=True) if kept.any()]
    return float(np.std(values, ddof=1)) if len(values) > 1 else None
