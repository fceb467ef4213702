"""The scoring job. A chunk is one column for a group of systems, and is stored as soon as it is done."""

import json
import time
from collections import defaultdict
from collections.abc import Callable
from functools import cache, cached_property
from itertools import groupby, pairwise
from typing import Any, TypedDict

import numpy as np

from evalhub.arrays import pack, unpack
from evalhub.benchmarks.models import Benchmark, System
from evalhub.benchmarks.texts import SystemFinder, load_corpus, load_runs
from evalhub.jobs.attempts import Attempt
from evalhub.jobs.failures import explain, is_outage
from evalhub.jobs.queues import DEFAULT_QUEUE, MODEL_QUEUE
from evalhub.jobs.runner import handlers
from evalhub.jobs.sharing import share
from evalhub.scoring.columns import queue_of
from evalhub.scoring.models import MetricColumn, Score
from evalhub.scoring.own_models import with_own_folders
from evalhub.wording import counted
from metrics.arrays import Floats
from metrics.base import Metric
from metrics.batch import Remarks
from metrics.corpus import Corpus
from metrics.engine import item_statistics, summarise_systems
from metrics.errors import InputError
from metrics.registry import create_metric

# Systems in a group share the work of preparing the references, and their texts are in memory together. Models are
# slow, so their groups are small, and little is lost when a job is interrupted.
_GROUP_OUTPUTS = {DEFAULT_QUEUE: 100_000, MODEL_QUEUE: 1_000}
# A larger chunk is cut by items.
_PIECE_OUTPUTS = {DEFAULT_QUEUE: 200_000, MODEL_QUEUE: 500}


class _Piece(TypedDict):
    column: str
    signature: str
    systems: list[int]
    items: list[int]


class Scorer:
    """Does pieces, for the job's own worker or for one that helps."""

    def __init__(self, attempt: Attempt) -> None:
        self.attempt, self.benchmark = attempt, attempt.job.benchmark
        self.metrics: dict[str, Metric[Any]] = {}
        self.report: Callable[[float], None] = lambda fraction: attempt.report(fraction, "")
        self._runs_of, self._loaded = cache(lambda system: load_runs(system, self.benchmark.item_count)), set[int]()

    @cached_property
    def corpus(self) -> Corpus:
        return load_corpus(self.benchmark, with_fields=self.attempt.job.queue == MODEL_QUEUE)

    def create(self, column: MetricColumn) -> Metric[Any]:
        return create_metric(
            column.metric, with_own_folders(self.benchmark, column.options), self.corpus.facts, column.pins
        )

    def prepare(self, name: str, metric: Metric[Any]) -> None:
        finder = SystemFinder(self.benchmark)
        metric.prepare(self.corpus, lambda label: load_runs(finder.labelled(label), len(self.corpus))[0])
        self.metrics[name] = metric

    def systems(self, piece: _Piece) -> list[System]:
        return list(self.benchmark.systems.filter(pk__in=piece["systems"]))

    def __call__(self, piece: _Piece) -> bytes:
        """A whole chunk is stored at once. A part of one is returned."""
        if (name := piece["column"]) not in self.metrics:
            self.prepare(name, self.create(self.benchmark.columns.get(name=name)))
        metric, systems = self.metrics[name], self.systems(piece)
        if metric.signature != piece["signature"]:
            raise InputError(f"Here the signature is {metric.signature}.")
        if len(systems) < len(piece["systems"]):
            raise InputError("A system was deleted meanwhile. Retry.")
        if self._loaded.isdisjoint(piece["systems"]):
            self._runs_of.cache_clear()
            self._loaded.clear()
        self._loaded.update(piece["systems"])
        runs = [run for system in systems for run in self._runs_of(system)]
        rows, remarks = item_statistics(metric, self.corpus, runs, slice(*piece["items"]), self.report)
        if rows.shape[1] == len(self.corpus):
            self.store(piece, rows, remarks)
            return b""
        said = json.dumps(
            [{flag: sorted(places) for flag, places in remarks.flags.items()}, [*remarks.explanations.items()]]
        )
        return pack(rows=rows, remarks=np.frombuffer(said.encode(), np.uint8))

    def join(self, piece: _Piece, parts: dict[int, bytes]) -> None:
        arrays, remarks = [unpack(parts[start]) for start in sorted(parts)], Remarks()
        for flags, explanations in (json.loads(each["remarks"].tobytes()) for each in arrays):
            remarks.take(Remarks(flags, dict(explanations)), lambda place: place)
        self.store(piece, np.concatenate([each["rows"] for each in arrays], 1), remarks)

    def store(self, piece: _Piece, rows: Floats, remarks: Remarks) -> None:
        metric, systems = self.metrics[piece["column"]], self.systems(piece)
        results = summarise_systems(metric, [len(system.samples) for system in systems], rows, remarks)
        libraries = metric.library_versions()
        scores = [Score.of(system, own, libraries) for system, own in zip(systems, results, strict=True)]
        # Another job may have stored the same scores meanwhile.
        Score.objects.bulk_create(scores, ignore_conflicts=True, batch_size=20)


def score_benchmark(attempt: Attempt) -> None:
    benchmark, scorer = attempt.job.benchmark, Scorer(attempt)
    if benchmark.is_graph:
        handlers["score-graphs"](attempt)
        return
    attempt.report(0, "Loading the texts")
    failures: dict[str, str] = {}
    lacking: dict[str, list[System]] = {}

    def fail(column: str, error: Exception) -> None:
        if is_outage(error):
            raise error
        failures[column] = explain(error)
        attempt.log(f"{column}: failed. {failures[column]}")

    for column in benchmark.columns.exclude(metric=""):
        if queue_of(column.metric) == attempt.job.queue:
            try:
                lacking[column.name] = _prepare(scorer, column)
            except Exception as error:
                fail(column.name, error)
    pieces, done, seconds = _pieces(benchmark, scorer.metrics, lacking, attempt.job.queue), 0, 0.0
    labels = {system.pk: system.label for systems in lacking.values() for system in systems}

    def step_of(piece: _Piece) -> str:
        own = piece["systems"]
        return f"{piece['column']} for {labels[own[0]] if len(own) == 1 else counted(len(own), 'system')}"

    def work(piece: _Piece) -> bytes:
        nonlocal seconds
        scorer.report = lambda fraction: attempt.report((done + fraction) / len(pieces), step_of(piece))
        if piece["column"] not in failures:
            try:
                started = time.monotonic()
                scorer.report(0)
                result = scorer(piece)
                seconds += time.monotonic() - started
                return result
            except Exception as error:
                fail(piece["column"], error)
        return b""

    def waiting() -> None:
        attempt.report(done / len(pieces), "Waiting for other workers")

    parts: dict[Any, dict[int, bytes]] = defaultdict(dict)
    covered: dict[Any, int] = defaultdict(int)
    for piece, result in share(attempt, pieces, work, waiting):
        chunk, (start, stop), done = (piece["column"], *piece["systems"]), piece["items"], done + 1
        parts[chunk][start], covered[chunk] = result, covered[chunk] + stop - start
        if covered[chunk] == benchmark.item_count and piece["column"] not in failures:
            if len(own := parts.pop(chunk)) > 1:
                scorer.join(piece, own)
            attempt.log(f"{step_of(piece)}: {f'{seconds:.2f} s' if seconds else 'done elsewhere'}")
            seconds = 0
    for name, metric in scorer.metrics.items():
        if usage := metric.usage():
            attempt.log(f"{name} used {usage}")
    if failures:
        reasons = " ".join(f"{column} failed. {reason.rstrip('.')}." for column, reason in failures.items())
        raise InputError(f"{reasons} Any other columns are complete.")


def _prepare(scorer: Scorer, column: MetricColumn) -> list[System]:
    """The systems that lack the column's score. If there are any, its metric is made ready."""
    benchmark, metric = scorer.benchmark, scorer.create(column)

    def lacking() -> list[System]:
        systems = benchmark.systems.filter(withdrawn=False).exclude(scores__signature=metric.signature)
        # A reference set would be compared with itself.
        return list(systems.filter(is_reference=False) if metric.needs == "references" else systems)

    if not lacking():
        return []
    before = metric.signature
    scorer.prepare(column.name, metric)
    # If the references changed meanwhile, the column has moved on, and a later job settles it.
    benchmark.columns.filter(pk=column.pk, signature=before).update(pins=metric.pins, signature=metric.signature)
    return lacking()


def _pieces(
    benchmark: Benchmark, metrics: dict[str, Metric[Any]], lacking: dict[str, list[System]], queue: str
) -> list[_Piece]:
    groups, outputs, items = {}, 0, benchmark.item_count
    for system in sorted({system for systems in lacking.values() for system in systems}, key=lambda system: system.pk):
        groups[system] = outputs // _GROUP_OUTPUTS[queue]
        outputs += items * len(system.samples)
    chunks = [
        (group, name, list(own))
        for name, systems in lacking.items()
        for group, own in groupby(systems, groups.__getitem__)
    ]
    # Loading texts is the cost to avoid for quick metrics, and loading a model for the others.
    pieces = []
    for _, name, systems in chunks if queue == MODEL_QUEUE else sorted(chunks, key=lambda chunk: chunk[0]):
        size = items * sum(len(system.samples) for system in systems)
        count = 1 if metrics[name].whole_corpus else min(-(-size // _PIECE_OUTPUTS[queue]), items)
        pieces += [
            _Piece(
                column=name, signature=metrics[name].signature, systems=[each.pk for each in systems], items=list(ends)
            )
            for ends in pairwise(items * at // count for at in range(count + 1))
        ]
    return pieces
