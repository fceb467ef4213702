"""Columns as they stand on a part of the items."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from evalhub.benchmarks.column_data import ColumnData, Rows
from evalhub.benchmarks.columns import Column
from metrics.arrays import Flags, Floats


def on_items(column: Column, chosen: Callable[[], Flags], *, name: str, family: str) -> Column:
    """The column with no scores on the other items. `name` and `family` go into its signature and its family.

    `chosen` is called only once scores are loaded, so a report that comes from the cache never reads the items.
    """

    def load(rows: Rows) -> ColumnData:
        # People's scores may be fitted to all the systems together.
        if column.kind == "human":
            return column.load(None).on_items(chosen()).of_rows(rows)
        return column.load(rows).on_items(chosen())

    def halves(splits: int) -> list[tuple[ColumnData, ColumnData]]:
        whole = column.halves(splits) if column.halves else []
        return [(first.on_items(chosen()), second.on_items(chosen())) for first, second in whole]

    def at(position: int) -> Floats:
        scores = column.at(position)
        return scores if chosen()[position] else np.full(len(scores), np.nan)

    return replace(
        column,
        signature=f"{column.signature}|{name}",
        family=f"{column.family}|{family}",
        load=load,
        load_items=None,
        halves=halves if column.halves else None,
        at=at,
    )
