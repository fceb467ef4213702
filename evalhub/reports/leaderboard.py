"""Each system's score, interval and rank in each column."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from evalhub.figures import or_none
from evalhub.reports.cache import cached
from evalhub.reports.columns import Board, Column
from metrics.stats.bootstrap import interval
from metrics.stats.ranking import item_adjusted_means, ranks


@dataclass
class Cell:
    value: float | None
    low: float | None
    high: float | None
    rank: int | None
    # Items scored. None for a score that was given for the whole system.
    n: int | None
    spread: float | None
    flags: dict[str, int]


@dataclass
class Standing:
    column: Column
    cells: list[Cell]
    # The systems cover different items, so the ranks come from a model and may disagree with the values.
    adjusted: bool


def standings(board: Board) -> list[Standing]:
    parts = cached(board, "standing", [(column,) for column in board.columns], _compute) if board.systems else []
    return [
        Standing(column, [Cell(**cell) for cell in part["cells"]], part["adjusted"])
        for column, part in zip(board.columns, parts, strict=False)
    ]


def _compute(board: Board, column: Column) -> dict[str, Any]:
    data = board.data(column)
    scored = ~np.isnan(data.values)
    # One item resamples to itself, which would pass for certainty.
    ends = np.where(
        scored & (data.counts > 1), interval(data.replicates) if data.bounds is None else data.bounds, np.nan
    )
    # Rounding must not put a score that never varies outside its own interval.
    low, high = np.where(np.isclose(ends, data.values, rtol=1e-12, atol=0), data.values, ends)
    covered = ~np.isnan(data.statistics[scored, :, 0])
    adjusted = bool(covered.any(axis=1).all() and not np.isnan(data.per_item).all() and (covered != covered[:1]).any())
    adjusted &= not data.fit and data.bounds is None
    merits = item_adjusted_means(data.per_item) if adjusted else data.values
    direction = column.higher_is_better
    places = [None] * len(scored) if direction is None else ranks(merits, higher_is_better=direction)
    cells = [
        Cell(
            or_none(data.values[row]),
            or_none(low[row]),
            or_none(high[row]),
            places[row],
            None if scored[row] and not data.counts[row] else int(data.counts[row]),
            or_none(data.spreads[row]),
            data.flags[row] if data.flags else {},
        )
        for row in range(len(scored))
    ]
    return {"cells": [asdict(cell) for cell in cells], "adjusted": adjusted}


def leaderboard_document(board: Board) -> dict[str, Any]:
    table = standings(board)
    return {
        "systems": {
            board.systems[row].label: {
                standing.column.name: asdict(standing.cells[row]) | {"signature": standing.column.signature}
                for standing in table
            }
            for row in row_order(board, leading(table))
        },
        "columns": {
            standing.column.name: {
                **{
                    key: getattr(standing.column, key)
                    for key in ("title", "kind", "signature", "higher_is_better", "libraries")
                },
                "item_adjusted_ranks": standing.adjusted,
            }
            for standing in table
        },
        "item_count": board.access.benchmark.item_count,
    }


def leading(table: list[Standing]) -> Standing | None:
    """The first of the columns that rank the most systems."""
    return max(table, key=lambda standing: sum(cell.rank is not None for cell in standing.cells), default=None)


def row_order(board: Board, standing: Standing | None, *, reverse: bool = False) -> list[int]:
    """Best first, or by name with no column. Systems without a score come last either way."""
    rows = sorted(range(len(board.systems)), key=lambda row: board.systems[row].label.casefold())
    if not standing:
        return rows[::-1] if reverse else rows
    cells, sign = standing.cells, -1 if reverse else 1
    return sorted(
        rows,
        key=lambda row: (
            cells[row].value is None,
            cells[row].rank is None,
            sign * (cells[row].rank or -(cells[row].value or 0)),
        ),
    )
