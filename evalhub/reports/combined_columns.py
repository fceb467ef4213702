"""Stored combinations as columns."""

import hashlib
import json
from collections.abc import Sequence

import numpy as np

from evalhub.benchmarks.column_data import ColumnData
from evalhub.benchmarks.columns import Column
from evalhub.benchmarks.models import Benchmark, System
from evalhub.reports.models import Combination
from metrics.arrays import Floats

_OUTDATED = "A metric that it was fitted on has changed or gone. Fit it again under Correlation."


def combined_columns(benchmark: Benchmark, systems: list[System], others: Sequence[Column]) -> list[Column]:
    by_signature = {column.signature: column for column in others}
    return [
        _column(stored, by_signature, len(systems), benchmark.item_count) for stored in benchmark.combinations.all()
    ]


def _column(stored: Combination, known: dict[str, Column], system_count: int, item_count: int) -> Column:
    terms = [(known[signature], weight) for _, signature, weight in stored.terms if signature in known]
    whole = len(terms) == len(stored.terms)

    def load(rows: Sequence[int] | None = None) -> ColumnData:
        total = np.full(
            (system_count if rows is None else len(rows), item_count), stored.intercept if whole else np.nan
        )
        for column, weight in terms:
            total += weight * column.load(rows).per_item
        return ColumnData.of_means(total)

    def at(position: int) -> Floats:
        start = np.full(system_count, stored.intercept if whole else np.nan)
        return np.asarray(start + sum(weight * column.at(position) for column, weight in terms))

    digest = hashlib.sha256(json.dumps([stored.terms, stored.intercept]).encode()).hexdigest()[:12]
    of = "+".join(name for name, _, _ in stored.terms)
    return Column(
        name=stored.column_name,
        title=f"Predicted {stored.criterion}",
        kind="fitted",
        signature=f"combined|criterion:{stored.criterion}|of:{of}|weights:{digest}|v:1",
        description=f"{stored.description} Its intervals leave out the error of the prediction."
        if whole
        else _OUTDATED,
        higher_is_better=stored.higher_is_better,
        from_references=any(column.from_references for column, _ in terms),
        decimals=2,
        revision=str([column.revision for column, _ in terms]),
        load=load,
        at=at,
    )
