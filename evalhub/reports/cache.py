"""Each piece of a report is computed once for each change of its data."""

import hashlib
import json
from collections.abc import Callable, Sequence
from typing import Any

from evalhub.benchmarks.columns import Column
from evalhub.benchmarks.models import Benchmark
from evalhub.reports.board import Board
from evalhub.reports.models import ReportPart

# Raise this when a report's method or layout changes.
_METHOD_VERSION = 4


def cached(board: Board, kind: str, subjects: Sequence[tuple[Column, ...]], compute: Callable[..., Any]) -> list[Any]:
    """`compute(board, *columns)` for each tuple of columns."""
    benchmark = board.access.benchmark
    systems = [benchmark.document_field, benchmark.fields_revision, *(system.pk for system in board.systems)]
    keys = [[kind, board.split, board.where, board.scope, *(column.name for column in columns)] for columns in subjects]
    inputs = [[systems, [(c.signature, c.revision, c.higher_is_better, c.description) for c in s]] for s in subjects]
    return cached_parts(benchmark, keys, inputs, lambda index: compute(board, *subjects[index]))


def cached_parts(
    benchmark: Benchmark, keys: Sequence[Any], inputs: Sequence[Any], compute: Callable[[int], Any]
) -> list[Any]:
    """`compute(index)` for each key whose inputs have changed, with one query for all that are stored."""
    names = list(map(json.dumps, keys))
    stored = {part.key: part for part in benchmark.report_parts.filter(key__in=names)}
    results, fresh = [], []
    for index, (name, given) in enumerate(zip(names, inputs, strict=True)):
        digest = hashlib.sha256(json.dumps([_METHOD_VERSION, given]).encode()).hexdigest()
        part = stored.get(name)
        if not part or part.inputs != digest:
            part = ReportPart(benchmark=benchmark, key=name, inputs=digest, data=compute(index))
            fresh.append(part)
        results.append(part.data)
    ReportPart.objects.bulk_create(
        fresh, update_conflicts=True, unique_fields=["benchmark", "key"], update_fields=["inputs", "data"]
    )
    return results
