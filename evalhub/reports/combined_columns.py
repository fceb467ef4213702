"""Stored combinations as columns."""

import hashlib
import json
from collections.abc import Sequence

import numpy as np

from evalhub.benchmarks.column_data import ColumnData, Rows
from evalhub.benchmarks.columns import Column
from evalhub.benchmarks.models import Benchmark, System
from evalhub.reports.models import Combination
from metrics.arrays import Floats

_OUTDATED = "A metric that it was fitted on has changed or gone. Fit it again under Correlation."


def combined_columns(benchmark: Benchmark, systems: list[System], others: Sequence[Column]) -> list[Column]:
    """A column for each stored combination. `others` are those in which it looks for its metrics."""
    by_signature = {column.signature: column for column in others}
    return [
        _column(stored, by_signature, len(systems), benchmark.item_count) for stored in benchmark.combinations.all()
    ]


def _column(stored: Combination, known: dict[str, Column], system_count: int, item_count: int) -> Column:
    terms = [(known[term.signature], term.weight) for term in stored.named_terms if term.signature in known]
    if len(terms) == len(stored.terms):
        intercept = stored.intercept
        description = f"{stored.description} Its intervals leave out the error of the prediction."
    else:
        # This blanks every score.
        intercept = np.nan
        description = _OUTDATED

    def load(rows: Rows = None) -> ColumnData:
        row_count = system_count if rows is None else len(rows)
        total = np.full((row_count, item_count), intercept)
        for column, weight in terms:
            total += weight * column.load(rows).per_item
        return ColumnData.of_means(total)

    def at(position: int) -> Floats:
        weighted = sum(weight * column.at(position) for column, weight in terms)
        return np.asarray(np.full(system_count, intercept) + weighted)

    digest = hashlib.sha256(json.dumps([stored.terms, stored.intercept]).encode()).hexdigest()[:12]
    metrics = "+".join(term.name for term in stored.named_terms)
    return Column(
        name=stored.column_name,
        title=f"Predicted {stored.criterion}",
        kind="fitted",
        signature=f"combined|criterion:{stored.criterion}|of:{metrics}|weights:{digest}|v:1",
        description=description,
        higher_is_better=stored.higher_is_better,
        from_references=any(column.from_references for column, _ in terms),
        decimals=2,
        revision=str([column.revision for column, _ in terms]),
        load=load,
        at=at,
    )
