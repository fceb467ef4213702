"""Columns as they stand on a part of the items."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from evalhub.benchmarks.column_data import ColumnData, Rows
from evalhub.benchmarks.columns import Column
from metrics.arrays import Flags


def on_items(column: Column, chosen: Callable[[], Flags], name: str, family: str) -> Column:
    """`name` and `family` tell the part in the column's signature and family."""

    def load(rows: Rows) -> ColumnData:
        # People's scores may be fitted to all the systems together.
        if column.kind == "human":
            return column.load(None).on_items(chosen()).of_rows(rows)
        return column.load(rows).on_items(chosen())

    def halves(splits: int) -> list[tuple[ColumnData, ColumnData]]:
        whole = column.halves(splits) if column.halves else []
        return [(first.on_items(chosen()), second.on_items(chosen())) for first, second in whole]

    return replace(
        column,
        signature=f"{column.signature}|{name}",
        family=f"{column.family}|{family}",
        load=load,
        load_items=None,
        halves=column.halves and halves,
        at=lambda position: column.at(position) * (1 if chosen()[position] else np.nan),
    )
