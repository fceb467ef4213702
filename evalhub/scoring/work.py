"""The scoring job. A chunk is one column for a group of systems, and is stored as soon as it is done.

A small chunk is one piece. A large one is cut by items into several, and whoever does the last of them stores it.
"""

import json
import math
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import groupby, pairwise
from typing import Any, NamedTuple, TypedDict

import numpy as np
from django.db import transaction

from evalhub.benchmarks.models import System
from evalhub.benchmarks.own_models import with_own_folders
from evalhub.benchmarks.texts import SystemFinder, load_corpus, load_runs
from evalhub.common.arrays import pack, unpack
from evalhub.common.outages import is_outage
from evalhub.common.wording import counted
from evalhub.jobs.attempts import Attempt
from evalhub.jobs.failures import explain
from evalhub.jobs.pieces import Outdated, SplitJob
from evalhub.jobs.queues import DEFAULT_QUEUE, MODEL_QUEUE
from evalhub.scoring.models import MetricColumn, Score
from evalhub.scoring.queueing import queue_of, unscored_systems
from metrics.arrays import Floats
from metrics.base import Metric
from metrics.batch import Remarks, Run
from metrics.corpus import Corpus
from metrics.disk_cache import cache_key
from metrics.engine import item_statistics, summarise_systems
from metrics.errors import InputError
from metrics.registry import create_metric

# Systems in a group share the work of preparing the references, and their texts are in memory together. Models are
# slow, so their groups are small, and little is lost when a job is interrupted.
_GROUP_OUTPUTS = {DEFAULT_QUEUE: 100_000, MODEL_QUEUE: 1_000}
# A larger chunk is cut by items.
_PIECE_OUTPUTS = {DEFAULT_QUEUE: 200_000, MODEL_QUEUE: 500}
_SCORES_AT_ONCE = 20


class ScoringPiece(TypedDict):
    """The column and the systems are given by their keys."""

    column: int
    signature: str
    systems: list[int]
    # The position of the first item, and the position after the last.
    items: list[int]


class _Chunk(NamedTuple):
    group: int
    column: int
    systems: list[System]


class _Statistics(NamedTuple):
    """What a piece computes."""

    # [run, item, width]
    rows: Floats
    remarks: Remarks
    seconds: float

    def packed(self) -> bytes:
        flags = {flag: sorted(outputs) for flag, outputs in self.remarks.flags.items()}
        explanations = list(self.remarks.explanations.items())
        remarks = np.frombuffer(json.dumps([flags, explanations]).encode(), np.uint8)
        return pack(rows=self.rows, remarks=remarks, seconds=np.array([self.seconds]))

    @classmethod
    def unpacked(cls, data: bytes) -> "_Statistics":
        arrays = unpack(data)
        flags, explanations = json.loads(arrays["remarks"].tobytes())
        # A piece that was stored before an upgrade has no time.
        seconds = float(arrays["seconds"][0]) if "seconds" in arrays else 0.0
        return cls(arrays["rows"], Remarks(flags, dict(explanations)), seconds)

    @classmethod
    def joined(cls, by_first_item: dict[int, "_Statistics"]) -> "_Statistics":
        parts = [by_first_item[start] for start in sorted(by_first_item)]
        remarks = Remarks()
        for part in parts:
            # A piece's remarks already have their positions in the whole.
            remarks.take(part.remarks, lambda position: position)
        rows = np.concatenate([part.rows for part in parts], axis=1)
        return cls(rows, remarks, sum(part.seconds for part in parts))


class ScoringJob(SplitJob[ScoringPiece]):
    """Computes the scores that the job's columns lack. A column that fails leaves the others alone."""

    def __init__(self, attempt: Attempt) -> None:
        super().__init__(attempt)
        self._benchmark = attempt.job.benchmark
        self._queue = attempt.job.queue
        # Both by the column's key. The metrics are prepared.
        self._columns: dict[int, MetricColumn] = {}
        self._metrics: dict[int, Metric[Any]] = {}
        # By the system's key, for the group in hand.
        self._runs: dict[int, Sequence[Run]] = {}
        # What the plan comes to, in outputs times columns.
        self._planned_outputs = 0

    # Planning

    def plan(self) -> list[ScoringPiece]:
        self.attempt.report(0, "Loading the texts")
        unscored: dict[int, list[System]] = {}
        for column in self.attempt.job.columns.all():
            if queue_of(column.metric) == self._queue:
                with self._failing_only(column):
                    unscored[column.pk] = self._systems_to_score(column)
        chunks = self._chunks(unscored)
        self._planned_outputs = sum(self._output_count(chunk.systems) for chunk in chunks)
        return [piece for chunk in chunks for piece in self._cut(chunk)]

    def is_short(self, specs: Sequence[ScoringPiece]) -> bool:
        return super().is_short(specs) or self._planned_outputs <= _PIECE_OUTPUTS[self._queue]

    def _systems_to_score(self, column: MetricColumn) -> list[System]:
        """This prepares the column's metric, which can change a model's signature."""
        metric = self._create_metric(column)
        is_complete = not unscored_systems(self._benchmark, metric).exists()
        if is_complete and not metric.uses_models:
            return []
        signature_before = metric.signature
        try:
            self._prepare(column, metric)
        except InputError as error:
            if not is_complete:
                raise
            self.attempt.log(f"{column.name} is complete, but could not be checked against its model. {error}")
            return []
        # If the references or the options changed meanwhile, the column has moved on, and a later job settles it.
        unchanged = self._benchmark.columns.filter(pk=column.pk, signature=signature_before)
        unchanged.update(pins=metric.pins, signature=metric.signature)
        return list(unscored_systems(self._benchmark, metric))

    def _chunks(self, unscored: dict[int, list[System]]) -> list[_Chunk]:
        """In the order in which to do them, given the systems that each column lacks."""
        all_systems = {system for systems in unscored.values() for system in systems}
        group_of = {}
        outputs_before = 0
        for system in sorted(all_systems, key=lambda system: system.pk):
            group_of[system] = outputs_before // _GROUP_OUTPUTS[self._queue]
            outputs_before += self._output_count([system])

        chunks = []
        for column, systems in unscored.items():
            for group, members in groupby(systems, key=lambda system: group_of[system]):
                chunks.append(_Chunk(group, column, list(members)))
        # Loading texts is the cost to avoid for quick metrics, and loading a model for the others.
        if self._queue != MODEL_QUEUE:
            chunks.sort(key=lambda chunk: chunk.group)
        return chunks

    def _cut(self, chunk: _Chunk) -> list[ScoringPiece]:
        metric = self._metrics[chunk.column]
        item_count = self._benchmark.item_count
        if metric.whole_corpus:
            piece_count = 1
        else:
            piece_count = min(math.ceil(self._output_count(chunk.systems) / _PIECE_OUTPUTS[self._queue]), item_count)
        cuts = [item_count * number // piece_count for number in range(piece_count + 1)]
        systems = [system.pk for system in chunk.systems]
        return [
            ScoringPiece(column=chunk.column, signature=metric.signature, systems=systems, items=[start, stop])
            for start, stop in pairwise(cuts)
        ]

    def _output_count(self, systems: list[System]) -> int:
        return self._benchmark.item_count * sum(len(system.samples) for system in systems)

    # Doing a piece

    def do(self, spec: ScoringPiece) -> bytes:
        """Returns the piece's statistics if its chunk still lacks others', and else nothing."""
        column = self._column_of(spec)
        if _failure_key(column) in self.attempt.failures():
            return b""
        with self._failing_only(column):
            statistics = self._compute(spec)
            start, stop = spec["items"]
            if stop - start < self._benchmark.item_count:
                others = self._stored_statistics(spec, without=start)
                if others is None:
                    return statistics.packed()
                statistics = _Statistics.joined(others | {start: statistics})
            self._store(spec, statistics)
        return b""

    def _compute(self, spec: ScoringPiece) -> _Statistics:
        started = time.monotonic()
        pieces = self.attempt.job.pieces
        total = pieces.count()
        done = total - pieces.unfinished().count()
        systems = self._current_systems(spec)
        step = self._title(spec, systems)

        def report(fraction: float) -> None:
            # Only an attempt that has been superseded finds no pieces, and its report stops it.
            self.attempt.report((done + fraction) / max(total, 1), step)

        report(0)
        metric = self._metric_of(spec)
        rows, remarks = item_statistics(metric, self._corpus, self._runs_of(systems), slice(*spec["items"]), report)
        return _Statistics(rows, remarks, time.monotonic() - started)

    def _runs_of(self, systems: list[System]) -> list[Run]:
        if not any(system.pk in self._runs for system in systems):
            # The job has come to another group.
            self._runs.clear()
        for system in systems:
            if system.pk not in self._runs:
                self._runs[system.pk] = load_runs(system, self._benchmark.item_count)
        return [run for system in systems for run in self._runs[system.pk]]

    @cached_property
    def _pieces_by_chunk(self) -> dict[tuple[int, ...], dict[int, int]]:
        """For each chunk, the keys of its pieces by their first item."""
        chunks: dict[tuple[int, ...], dict[int, int]] = defaultdict(dict)
        for key, spec in self.attempt.job.pieces.values_list("pk", "spec"):
            chunks[_chunk_key(spec)][spec["items"][0]] = key
        return dict(chunks)

    def _stored_statistics(self, spec: ScoringPiece, without: int | None = None) -> dict[int, _Statistics] | None:
        """Those of the pieces of its chunk by their first item, but for the one at `without`. None if any lacks."""
        pieces = self._pieces_by_chunk.get(_chunk_key(spec), {})
        keys = [key for start, key in pieces.items() if start != without]
        stored = self.attempt.job.pieces.with_data().filter(pk__in=keys)
        if stored.count() < len(keys):
            return None
        results = stored.values_list("spec", "result")
        statistics = {piece["items"][0]: _Statistics.unpacked(bytes(result or b"")) for piece, result in results}
        # Once the job has moved on, its pieces may go at any time, and those just read need not be all.
        self.attempt.update_or_stop()
        return statistics

    def _store(self, spec: ScoringPiece, statistics: _Statistics) -> None:
        metric = self._metric_of(spec)
        systems = self._current_systems(spec)
        run_counts = [len(system.samples) for system in systems]
        results = summarise_systems(metric, run_counts, statistics.rows, statistics.remarks)
        libraries = metric.library_versions()
        scores = [Score.of(system, result, libraries) for system, result in zip(systems, results, strict=True)]
        with transaction.atomic():
            # Locked, so that none is deleted between this check and its score.
            self._current_systems(spec, locked=True)
            # Another job may have stored the same scores meanwhile.
            Score.objects.bulk_create(scores, ignore_conflicts=True, batch_size=_SCORES_AT_ONCE)
        self.attempt.log(f"{self._title(spec, systems)}: {statistics.seconds:.2f} s")

    def _title(self, spec: ScoringPiece, systems: list[System]) -> str:
        subject = systems[0].label if len(systems) == 1 else counted(len(systems), "system")
        return f"{self._column_of(spec).name} for {subject}"

    # Finishing

    def finish(self) -> None:
        self._store_left_over_chunks()
        failures = self.attempt.failures()
        reasons = []
        for column in self.attempt.job.columns.all():
            if reason := failures.get(_failure_key(column)):
                reasons.append(f"{column.name} failed. {reason.rstrip('.')}.")
        if reasons:
            raise InputError(f"{' '.join(reasons)} No other column is affected.")

    def _store_left_over_chunks(self) -> None:
        """Where two workers ended a chunk's last pieces together, neither saw the other's statistics."""
        specs = self.attempt.job.pieces.with_data().values_list("spec", flat=True)
        one_per_chunk = {_chunk_key(spec): spec for spec in specs}
        for spec in one_per_chunk.values():
            if parts := self._stored_statistics(spec):
                with self._failing_only(self._column_of(spec)):
                    self._store(spec, _Statistics.joined(parts))

    def close(self) -> None:
        for key, metric in self._metrics.items():
            if usage := metric.usage():
                self.attempt.log(f"{self._columns[key].name} used {usage}")

    @contextmanager
    def _failing_only(self, column: MetricColumn) -> Iterator[None]:
        """An error in the block fails this column, and the job goes on."""
        try:
            yield
        except Exception as error:
            if is_outage(error) or isinstance(error, Outdated):
                raise
            reason = explain(error)
            self.attempt.note_failure(_failure_key(column), reason)
            self.attempt.log(f"{column.name}: failed. {reason}")

    # What is loaded once, and whether it still holds

    @cached_property
    def _corpus(self) -> Corpus:
        return load_corpus(self._benchmark, with_fields=self._queue == MODEL_QUEUE)

    def _column_of(self, spec: ScoringPiece) -> MetricColumn:
        key = spec["column"]
        if key not in self._columns:
            column = self._benchmark.columns.filter(pk=key).first()
            if not column:
                raise Outdated("The column has been deleted meanwhile.")
            self._columns[key] = column
        return self._columns[key]

    def _metric_of(self, spec: ScoringPiece) -> Metric[Any]:
        column = self._column_of(spec)
        if column.pk not in self._metrics:
            self._prepare(column, self._create_metric(column))
        metric = self._metrics[column.pk]
        if metric.signature == spec["signature"]:
            return metric
        if not self._benchmark.columns.filter(pk=column.pk, signature=spec["signature"]).exists():
            raise Outdated("The column or the references have been changed meanwhile.")
        raise InputError(f"The workers differ: one has the signature {spec['signature']}, and one {metric.signature}.")

    def _create_metric(self, column: MetricColumn) -> Metric[Any]:
        options = with_own_folders(self._benchmark, column.options)
        return create_metric(column.metric, options, self._corpus.facts, column.pins)

    def _prepare(self, column: MetricColumn, metric: Metric[Any]) -> None:
        finder = SystemFinder(self._benchmark)

        def outputs_of(label: str) -> Run:
            return load_runs(finder.labelled(label), len(self._corpus))[0]

        metric.prepare(self._corpus, outputs_of)
        self._columns[column.pk] = column
        self._metrics[column.pk] = metric

    def _current_systems(self, spec: ScoringPiece, *, locked: bool = False) -> list[System]:
        """The piece's systems in its order, provided that they and its column are as they were."""
        rows = self._benchmark.systems.filter(pk__in=spec["systems"])
        if locked:
            rows = rows.select_for_update(no_key=True)
        by_key = {system.pk: system for system in rows}
        column = self._column_of(spec)
        options_now = self._benchmark.columns.filter(pk=column.pk).values_list("options", flat=True).first()
        if len(by_key) < len(spec["systems"]) or options_now != column.options:
            raise Outdated("A system or a column has been changed meanwhile.")
        return [by_key[key] for key in spec["systems"]]


def _chunk_key(spec: ScoringPiece) -> tuple[int, ...]:
    return spec["column"], *spec["systems"]


def _failure_key(column: MetricColumn) -> str:
    """It covers the options, so that a column which has been edited since it failed is not blamed."""
    return cache_key(column.pk, column.options).hex()
