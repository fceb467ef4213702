"""Two columns against each other."""

from collections.abc import Iterator
from typing import TypedDict

import numpy as np

from evalhub.common.plots import Mark, Plot
from evalhub.common.tables import Table
from evalhub.common.wording import in_words
from evalhub.reports.board import Board
from evalhub.reports.board_report import BoardReport
from evalhub.reports.cells import Cell
from evalhub.reports.options import systems as options
from evalhub.reports.report import Control, Record
from evalhub.reports.systems.standings import chosen_standing, row_order
from evalhub.reports.systems.verdict import adjustment_notes
from metrics.stats.ranking import pareto_front


class TradeOffDocument(TypedDict):
    """Two columns against each other, as JSON."""

    x: str
    y: str
    signatures: dict[str, str]
    # Each has "system", "on_front", and for each axis such keys as "x", "x_low", "x_high" and perhaps "x_adjusted".
    systems: list[Record]


class TradeOff(BoardReport[options.TradeOff]):
    """The systems that have both scores, and which of them no other beats on both."""

    has_plot = True

    def __init__(self, board: Board, options: options.TradeOff) -> None:
        super().__init__(board, options)
        self.y = chosen_standing(board, options.y)
        other = next(
            (column for column in [*board.metric_columns, *board.columns] if column is not self.y.column), self.y.column
        )
        self.x = chosen_standing(board, options.x or other.name)
        self.columns = [self.x.column, self.y.column]
        xs, ys = (
            standing.column.sign * np.array([cell.figure for cell in standing.cells], float)
            for standing in (self.x, self.y)
        )
        # With a column in which neither end is better, no system beats another.
        self.directed = all(column.higher_is_better is not None for column in self.columns)
        self.front = pareto_front(xs, ys) & self.directed
        self.rows = [row for row in row_order(board, self.y) if not np.isnan(xs[row] + ys[row])]

    def _points(self) -> Iterator[Record]:
        for row in self.rows:
            yield {
                "system": self.board.labels[row],
                **_on_axis("x", self.x.cells[row]),
                **_on_axis("y", self.y.cells[row]),
                "on_front": bool(self.front[row]),
            }

    def document(self) -> TradeOffDocument:
        return TradeOffDocument(
            x=self.x.column.name, y=self.y.column.name, signatures=self.signatures(), systems=list(self._points())
        )

    def records(self) -> Iterator[Record]:
        for point in self._points():
            yield {**point, "x_signature": self.x.column.signature, "y_signature": self.y.column.signature}

    def tables(self) -> list[Table]:
        rows = [
            [
                self.board.systems[row].label,
                *(side.cells[row].text(side.column.decimals) for side in (self.x, self.y)),
                "yes" if self.front[row] else "",
            ]
            for row in self.rows
        ]
        return [Table(["System", *(column.directed_title for column in self.columns), "On the front"], rows)]

    def findings(self) -> list[str]:
        if not self.directed:
            return ["Neither end of one of these columns is better, so there is no Pareto front."]
        front = [self.board.systems[row].label for row in self.rows if self.front[row]]
        return [
            f"On the Pareto front, where no other system is better on both columns: {in_words(front)}."
            if front
            else "No system has both scores."
        ]

    def notes(self) -> list[str]:
        note = "The front goes by these figures, with no test. A system whose intervals reach it could belong there."
        return [note, *adjustment_notes(self.x, self.y)]

    def plot(self) -> Plot | None:
        if not self.rows:
            return None
        marks = [self._mark(row) for row in self.rows]
        front = sorted((mark for mark in marks if mark.stands_out), key=lambda mark: mark.x)
        caption = "Bars are 95% intervals."
        if front:
            caption = f"Green diamonds are the Pareto front. {caption}"
        return Plot(self.x.figure_title, self.y.figure_title, marks, line=front, caption=caption)

    def _mark(self, row: int) -> Mark:
        label = self.board.labels[row]
        x = self.x.cells[row]
        y = self.y.cells[row]
        assert x.figure is not None and y.figure is not None
        title = f"{label}: {x.figure:.4g}, {y.figure:.4g}"
        on_front = bool(self.front[row])
        return Mark(x.figure, y.figure, title, label, x_bounds=x.bounds, y_bounds=y.bounds, stands_out=on_front)

    def controls(self) -> list[Control]:
        return [
            self.column_control("y", "Vertical", self.y.column),
            self.column_control("x", "Horizontal", self.x.column),
        ]


def _on_axis(axis: str, cell: Cell) -> dict[str, float | None]:
    figures = {axis: cell.value, f"{axis}_low": cell.low, f"{axis}_high": cell.high}
    if cell.adjusted is not None:
        figures[f"{axis}_adjusted"] = cell.adjusted
    return figures
