"""Each piece of a report is computed once for each change of its data."""

import hashlib
import json
from collections.abc import Callable, Sequence
from typing import TypeVar

from evalhub.benchmarks.columns import Column
from evalhub.benchmarks.models import Benchmark
from evalhub.reports.board import Board
from evalhub.reports.models import ReportPart

# Raise this when a report's method or layout changes.
_METHOD_VERSION = 5


# What `compute` returns. It is stored as JSON, so a tuple in it may come back as a list.
PartT = TypeVar("PartT")


def cached(
    board: Board, kind: str, subjects: Sequence[tuple[Column, ...]], compute: Callable[..., PartT]
) -> list[PartT]:
    """`compute(*columns)` for each tuple of columns. `kind` tells it from all else that is computed from them."""
    benchmark = board.access.benchmark
    shared_inputs = [benchmark.document_field, benchmark.fields_revision, *(system.pk for system in board.systems)]
    keys = []
    inputs = []
    for columns in subjects:
        names = [column.name for column in columns]
        states = [(each.signature, each.revision, each.higher_is_better, each.description) for each in columns]
        keys.append([kind, board.split, board.where, board.scope, *names])
        inputs.append([shared_inputs, states])
    return cached_parts(benchmark, keys, inputs, lambda index: compute(*subjects[index]))


def cached_for_column(board: Board, kind: str, column: Column, compute: Callable[[], PartT]) -> PartT:
    """One piece that rests on one column."""
    (part,) = cached(board, kind, [(column,)], lambda _: compute())
    return part


def cached_parts(
    benchmark: Benchmark, keys: Sequence[object], inputs: Sequence[object], compute: Callable[[int], PartT]
) -> list[PartT]:
    """`compute(index)` for each key whose inputs have changed, with one query for all that are stored.

    A key and its inputs are anything that JSON can spell.
    """
    names = [json.dumps(key) for key in keys]
    stored = {part.key: part for part in benchmark.report_parts.filter(key__in=names)}
    results = []
    fresh = []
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
