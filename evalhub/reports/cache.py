"""Each piece of a report is computed once for each change of its data."""

import hashlib
import json
from collections.abc import Callable, Sequence
from typing import Any

from evalhub.reports.columns import Board, Column
from evalhub.reports.models import ReportPart

# Raise this when a report's method or layout changes.
_METHOD_VERSION = 1


def cached(board: Board, kind: str, subjects: Sequence[tuple[Column, ...]], compute: Callable[..., Any]) -> list[Any]:
    """`compute(board, *columns)` for each tuple of columns, with one query for all that are stored."""
    benchmark, systems = board.access.benchmark, [system.pk for system in board.systems]
    keys = [json.dumps([kind, *(column.name for column in columns)]) for columns in subjects]
    stored = {part.key: part for part in benchmark.report_parts.filter(key__in=keys)}
    results, fresh = [], []
    for key, columns in zip(keys, subjects, strict=True):
        states = [(c.signature, c.revision, c.higher_is_better, c.description) for c in columns]
        inputs = hashlib.sha256(json.dumps([_METHOD_VERSION, systems, states]).encode()).hexdigest()
        part = stored.get(key)
        if not part or part.inputs != inputs:
            part = ReportPart(benchmark=benchmark, key=key, inputs=inputs, data=compute(board, *columns))
            fresh.append(part)
        results.append(part.data)
    ReportPart.objects.bulk_create(
        fresh, update_conflicts=True, unique_fields=["benchmark", "key"], update_fields=["inputs", "data"]
    )
    return results
