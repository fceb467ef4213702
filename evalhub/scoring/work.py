"""The scoring job. A chunk is one column for a group of systems, and is stored as soon as it is done."""

import json
import time
from collections import defaultdict
from collections.abc import Callable
from functools import cache, cached_property
from itertools import groupby, pairwise
from typing import Any, TypedDict

import numpy as np
from django.db import transaction

from evalhub.benchmarks.models import Benchmark, System
from evalhub.benchmarks.own_models import with_own_folders
from evalhub.benchmarks.texts import SystemFinder, load_corpus, load_runs
from evalhub.common.arrays import pack, unpack
from evalhub.common.outages import is_outage
from evalhub.common.wording import counted
from evalhub.jobs.attempts import Attempt
from evalhub.jobs.failures import explain
from evalhub.jobs.queues import DEFAULT_QUEUE, MODEL_QUEUE
from evalhub.jobs.sharing import share
from evalhub.scoring.models import MetricColumn, Score
from evalhub.scoring.queueing import queue_of, unscored_systems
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
    column: int
    signature: str
    systems: list[int]
    items: list[int]


class _Outdated(InputError):
    """A column or a system that the job had planned on has been edited or deleted."""


class Scorer:
    """Does pieces, for the job's own worker or for one that helps."""

    def __init__(self, attempt: Attempt) -> None:
        self.attempt, self.benchmark = attempt, attempt.job.benchmark
        # Both by the column's key.
        self.columns: dict[int, MetricColumn] = {}
        self.metrics: dict[int, Metric[Any]] = {}
        self.report: Callable[[float], None] = lambda fraction: attempt.report(fraction, "")
        self._runs_of, self._loaded = cache(lambda system: load_runs(system, self.benchmark.item_count)), set[int]()

    @cached_property
    def corpus(self) -> Corpus:
        return load_corpus(self.benchmark, with_fields=self.attempt.job.queue == MODEL_QUEUE)

    def create(self, column: MetricColumn) -> Metric[Any]:
        return create_metric(
            column.metric, with_own_folders(self.benchmark, column.options), self.corpus.facts, column.pins
        )

    def prepare(self, column: MetricColumn, metric: Metric[Any]) -> None:
        finder = SystemFinder(self.benchmark)
        metric.prepare(self.corpus, lambda label: load_runs(finder.labelled(label), len(self.corpus))[0])
        self.columns[column.pk] = column
        self.metrics[column.pk] = metric

    def is_current(self, column: MetricColumn) -> bool:
        options = self.benchmark.columns.filter(pk=column.pk).values_list("options", flat=True).first()
        return bool(options == column.options)

    def systems(self, piece: _Piece, *, locked: bool = False) -> list[System]:
        rows = self.benchmark.systems.filter(pk__in=piece["systems"])
        systems = list(rows.select_for_update(no_key=True) if locked else rows)
        if len(systems) < len(piece["systems"]) or not self.is_current(self.columns[piece["column"]]):
            raise _Outdated("A system or a column has been changed meanwhile.")
        return systems

    def __call__(self, piece: _Piece) -> bytes:
        """A whole chunk is stored at once. A part of one is returned."""
        if piece["column"] not in self.metrics:
            column = self.benchmark.columns.filter(pk=piece["column"]).first()
            if not column:
                raise _Outdated("The column has been deleted meanwhile.")
            self.prepare(column, self.create(column))
        metric = self.metrics[piece["column"]]
        systems = self.systems(piece)
        if metric.signature != piece["signature"]:
            raise InputError(f"Here the signature is {metric.signature}.")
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
        with transaction.atomic():
            # Locked, so that none is deleted between this check and its score.
            self.systems(piece, locked=True)
            # Another job may have stored the same scores meanwhile.
            Score.objects.bulk_create(scores, ignore_conflicts=True, batch_size=20)


def score_benchmark(attempt: Attempt) -> None:
    while True:
        scorer = Scorer(attempt)
        try:
            _score_columns(scorer)
            return
        except _Outdated as change:
            attempt.log(f"{change} Going on with what is stored now.")
        finally:
            for key, metric in scorer.metrics.items():
                if usage := metric.usage():
                    attempt.log(f"{scorer.columns[key].name} used {usage}")


def _score_columns(scorer: Scorer) -> None:
    attempt = scorer.attempt
    benchmark = scorer.benchmark
    attempt.report(0, "Loading the texts")
    failures: dict[MetricColumn, str] = {}
    lacking: dict[int, list[System]] = {}

    def fail(column: MetricColumn, error: Exception) -> None:
        if is_outage(error) or isinstance(error, _Outdated):
            raise error
        failures[column] = explain(error)
        attempt.log(f"{column.name}: failed. {failures[column]}")

    for column in attempt.job.columns.all():
        if queue_of(column.metric) == attempt.job.queue:
            try:
                lacking[column.pk] = _prepare(scorer, column)
            except Exception as error:
                fail(column, error)

    pieces = _pieces(benchmark, scorer.metrics, lacking, attempt.job.queue)
    labels = {system.pk: system.label for systems in lacking.values() for system in systems}
    done = 0
    seconds = 0.0

    def step_of(piece: _Piece) -> str:
        own = piece["systems"]
        systems = labels[own[0]] if len(own) == 1 else counted(len(own), "system")
        return f"{scorer.columns[piece['column']].name} for {systems}"

    def work(piece: _Piece) -> bytes:
        nonlocal seconds
        column = scorer.columns[piece["column"]]
        scorer.report = lambda fraction: attempt.report((done + fraction) / len(pieces), step_of(piece))
        if column not in failures:
            try:
                started = time.monotonic()
                scorer.report(0)
                result = scorer(piece)
                seconds += time.monotonic() - started
                return result
            except Exception as error:
                fail(column, error)
        return b""

    def waiting() -> None:
        attempt.report(done / len(pieces), "Waiting for other workers")

    parts: dict[tuple[int, ...], dict[int, bytes]] = defaultdict(dict)
    covered: dict[tuple[int, ...], int] = defaultdict(int)
    for piece, result in share(attempt, pieces, work, waiting):
        chunk = (piece["column"], *piece["systems"])
        start, stop = piece["items"]
        done += 1
        parts[chunk][start] = result
        covered[chunk] += stop - start
        if covered[chunk] == benchmark.item_count and scorer.columns[piece["column"]] not in failures:
            if len(own := parts.pop(chunk)) > 1:
                scorer.join(piece, own)
            attempt.log(f"{step_of(piece)}: {f'{seconds:.2f} s' if seconds else 'done elsewhere'}")
            seconds = 0

    reasons = [
        f"{column.name} failed. {reason.rstrip('.')}."
        for column, reason in failures.items()
        if scorer.is_current(column)
    ]
    if reasons:
        raise InputError(f"{' '.join(reasons)} No other column is affected.")


def _prepare(scorer: Scorer, column: MetricColumn) -> list[System]:
    """Make the column's metric ready, which can change a model's signature. Returns the systems that lack its score."""
    benchmark = scorer.benchmark
    metric = scorer.create(column)
    is_complete = not unscored_systems(benchmark, metric).exists()
    if is_complete and not metric.uses_models:
        return []
    before = metric.signature
    try:
        scorer.prepare(column, metric)
    except InputError as error:
        if not is_complete:
            raise
        scorer.attempt.log(f"{column.name} is complete, but could not be checked against its model. {error}")
        return []
    # If the references or the options changed meanwhile, the column has moved on, and a later job settles it.
    benchmark.columns.filter(pk=column.pk, signature=before).update(pins=metric.pins, signature=metric.signature)
    return list(unscored_systems(benchmark, metric))


def _pieces(
    benchmark: Benchmark, metrics: dict[int, Metric[Any]], lacking: dict[int, list[System]], queue: str
) -> list[_Piece]:
    groups, outputs, items = {}, 0, benchmark.item_count
    for system in sorted({system for systems in lacking.values() for system in systems}, key=lambda system: system.pk):
        groups[system] = outputs // _GROUP_OUTPUTS[queue]
        outputs += items * len(system.samples)
    chunks = [
        (group, column, list(own))
        for column, systems in lacking.items()
        for group, own in groupby(systems, groups.__getitem__)
    ]
    # Loading texts is the cost to avoid for quick metrics, and loading a model for the others.
    pieces = []
    for _, column, systems in chunks if queue == MODEL_QUEUE else sorted(chunks, key=lambda chunk: chunk[0]):
        size = items * sum(len(system.samples) for system in systems)
        count = 1 if metrics[column].whole_corpus else min(-(-size // _PIECE_OUTPUTS[queue]), items)
        pieces += [
            _Piece(
                column=column,
                signature=metrics[column].signature,
                systems=[each.pk for each in systems],
                items=list(ends),
            )
            for ends in pairwise(items * at // count for at in range(count + 1))
        ]
    return pieces
