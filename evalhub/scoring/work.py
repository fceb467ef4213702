"""The scoring job. A chunk is one column for a group of systems, and is stored as soon as it is done."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

from evalhub.benchmarks.models import Benchmark, System
from evalhub.benchmarks.texts import load_corpus, load_runs
from evalhub.jobs.runner import Attempt, explain
from evalhub.scoring.models import Score
from evalhub.wording import counted
from metrics.base import Metric
from metrics.corpus import Corpus
from metrics.engine import score_systems
from metrics.errors import InputError
from metrics.registry import create_metric

# Systems in a group share the work of preparing the references; the group's texts are in memory together.
_GROUP_OUTPUTS = 100_000


@dataclass
class _Chunk:
    column: str
    metric: Metric[Any]
    group: int
    systems: list[System]


def score_benchmark(attempt: Attempt) -> None:
    benchmark = attempt.job.benchmark
    attempt.report(0, "Loading the texts")
    corpus = load_corpus(benchmark)
    failures: dict[str, str] = {}
    chunks = _missing_chunks(benchmark, corpus, failures)
    runs_of = cache(lambda system: load_runs(system, benchmark.item_count))
    for index, chunk in enumerate(chunks):
        if index and chunk.group != chunks[index - 1].group:
            runs_of.cache_clear()
        if chunk.column in failures:
            continue
        step, started = f"{chunk.column} for {counted(len(chunk.systems), 'system')}", time.monotonic()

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
    if failures:
        reasons = " ".join(f"{column} failed. {reason.rstrip('.')}." for column, reason in failures.items())
        raise InputError(f"{reasons} Any other columns are complete.")


def _missing_chunks(benchmark: Benchmark, corpus: Corpus, failures: dict[str, str]) -> list[_Chunk]:
    metrics = {}
    for column in benchmark.columns.exclude(metric=""):
        try:
            metrics[column.name] = create_metric(column.metric, column.options, corpus.facts)
        except Exception as error:
            failures[column.name] = explain(error)
    signatures = {name: metric.signature for name, metric in metrics.items()}
    stored = set(Score.objects.filter(system__benchmark=benchmark).values_list("system", "signature"))
    chunks: dict[tuple[int, str], _Chunk] = {}
    outputs = 0
    for system in benchmark.systems.filter(withdrawn=False):
        missing = [
            name
            for name, metric in metrics.items()
            # A reference set would be compared with itself.
            if (system.pk, signatures[name]) not in stored
            and not (system.is_reference and metric.needs == "references")
        ]
        group = outputs // _GROUP_OUTPUTS
        for name in missing:
            chunks.setdefault((group, name), _Chunk(name, metrics[name], group, [])).systems.append(system)
        outputs += benchmark.item_count * len(system.samples) if missing else 0
    return list(chunks.values())


def _score_chunk(
    chunk: _Chunk, corpus: Corpus, runs_of: Callable[[System], Any], report: Callable[[float], None]
) -> None:
    metric = chunk.metric
    results = score_systems([metric], corpus, {system.label: runs_of(system) for system in chunk.systems}, report)
    libraries = metric.library_versions()
    scores = [Score.of(system, results[system.label][metric.name], libraries) for system in chunk.systems]
    # Another job may have stored the same scores meanwhile.
    Score.objects.bulk_create(scores, ignore_conflicts=True, batch_size=20)
