"""The scoring job. A chunk is one column for a group of systems, and is stored as soon as it is done."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from typing import Any

from evalhub.benchmarks.models import Benchmark, System
from evalhub.benchmarks.texts import SystemFinder, load_corpus, load_runs
from evalhub.jobs.queues import DEFAULT_QUEUE, MODEL_QUEUE
from evalhub.jobs.runner import Attempt, explain, handlers
from evalhub.scoring.columns import queue_of
from evalhub.scoring.models import MetricColumn, Score
from evalhub.wording import counted
from metrics.base import Metric
from metrics.corpus import Corpus
from metrics.engine import score_systems
from metrics.errors import InputError
from metrics.registry import create_metric

# Systems in a group share the work of preparing the references, and their texts are in memory together. Models are
# slow, so their groups are small, and little is lost when a job is interrupted.
_GROUP_OUTPUTS = {DEFAULT_QUEUE: 100_000, MODEL_QUEUE: 1_000}


@dataclass
class _Chunk:
    column: str
    metric: Metric[Any]
    group: int
    systems: list[System]


def score_benchmark(attempt: Attempt) -> None:
    benchmark, queue = attempt.job.benchmark, attempt.job.queue
    if benchmark.is_graph:
        handlers["score-graphs"](attempt)
        return
    attempt.report(0, "Loading the texts")
    corpus = load_corpus(benchmark, with_fields=queue == MODEL_QUEUE)
    failures: dict[str, str] = {}
    wanted: dict[str, tuple[Metric[Any], list[System]]] = {}
    for column in benchmark.columns.exclude(metric=""):
        if queue_of(column.metric) == queue:
            try:
                wanted[column.name] = _prepare(benchmark, column, corpus)
            except Exception as error:
                failures[column.name] = explain(error)
    chunks = _chunks(benchmark, wanted, queue)
    runs_of = cache(lambda system: load_runs(system, benchmark.item_count))
    for index, chunk in enumerate(chunks):
        if index and chunk.group != chunks[index - 1].group:
            runs_of.cache_clear()
        if chunk.column in failures:
            continue
        whom = chunk.systems[0].label if len(chunk.systems) == 1 else counted(len(chunk.systems), "system")
        step, started = f"{chunk.column} for {whom}", time.monotonic()

        def report(fraction: float, index: int = index, step: str = step) -> None:
            attempt.report((index + fraction) / len(chunks), step)

        try:
            report(0)
            _score_chunk(chunk, corpus, runs_of, report)
        except Exception as error:
            failures[chunk.column] = explain(error)
            attempt.log(f"{step}: failed. {failures[chunk.column]}")
        else:
            attempt.log(f"{step}: {time.monotonic() - started:.2f} s")
    for name, (metric, _) in wanted.items():
        if usage := metric.usage():
            attempt.log(f"{name} used {usage}")
    if failures:
        reasons = " ".join(f"{column} failed. {reason.rstrip('.')}." for column, reason in failures.items())
        raise InputError(f"{reasons} Any other columns are complete.")


def _prepare(benchmark: Benchmark, column: MetricColumn, corpus: Corpus) -> tuple[Metric[Any], list[System]]:
    """The column's metric, ready to run, and the systems that lack its score."""
    metric = create_metric(column.metric, column.options, corpus.facts, column.pins)

    def lacking() -> list[System]:
        systems = benchmark.systems.filter(withdrawn=False).exclude(scores__signature=metric.signature)
        # A reference set would be compared with itself.
        return list(systems.filter(is_reference=False) if metric.needs == "references" else systems)

    if not lacking():
        return metric, []
    before = metric.signature
    metric.prepare(corpus, lambda label: load_runs(SystemFinder(benchmark).labelled(label), len(corpus))[0])
    # If the references changed meanwhile, the column has moved on, and a later job settles it.
    benchmark.columns.filter(pk=column.pk, signature=before).update(pins=metric.pins, signature=metric.signature)
    return metric, lacking()


def _chunks(benchmark: Benchmark, wanted: dict[str, tuple[Metric[Any], list[System]]], queue: str) -> list[_Chunk]:
    groups, outputs = {}, 0
    for system in sorted(
        {system for _, systems in wanted.values() for system in systems}, key=lambda system: system.pk
    ):
        groups[system] = outputs // _GROUP_OUTPUTS[queue]
        outputs += benchmark.item_count * len(system.samples)
    chunks = [
        _Chunk(name, metric, group, list(members))
        for name, (metric, systems) in wanted.items()
        for group, members in groupby(systems, groups.__getitem__)
    ]
    # Loading texts is the cost to avoid for quick metrics, and loading a model for the others.
    return chunks if queue == MODEL_QUEUE else sorted(chunks, key=lambda chunk: chunk.group)


def _score_chunk(
    chunk: _Chunk, corpus: Corpus, runs_of: Callable[[System], Any], report: Callable[[float], None]
) -> None:
    metric = chunk.metric
    results = score_systems(
        [metric], corpus, {system.label: runs_of(system) for system in chunk.systems}, report, prepared=True
    )
    libraries = metric.library_versions()
    scores = [Score.of(system, results[system.label][metric.name], libraries) for system in chunk.systems]
    # Another job may have stored the same scores meanwhile.
    Score.objects.bulk_create(scores, ignore_conflicts=True, batch_size=20)
