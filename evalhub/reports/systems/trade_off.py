from collections.abc import Iterator
from typing import Any

import numpy as np

from evalhub.common.plots import Mark, Plot
from evalhub.common.tables import Table
from evalhub.common.wording import in_words
from evalhub.reports.board import Board
from evalhub.reports.board_report import BoardReport
from evalhub.reports.options import systems as options
from evalhub.reports.report import Control
from evalhub.reports.systems.standings import chosen_standing, row_order
from evalhub.reports.systems.verdict import adjustment_notes
from metrics.stats.ranking import pareto_front


class TradeOff(BoardReport[options.TradeOff]):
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

    def _points(self) -> Iterator[dict[str, Any]]:
        for row in self.rows:
            cells = {"x": self.x.cells[row], "y": self.y.cells[row]}
            figures: dict[str, float | None] = {}
            for axis, cell in cells.items():
                figures |= {axis: cell.value, f"{axis}_low": cell.low, f"{axis}_high": cell.high}
                if cell.adjusted is not None:
                    figures[f"{axis}_adjusted"] = cell.adjusted
            yield {"system": self.board.systems[row].label, **figures, "on_front": bool(self.front[row])}

    def document(self) -> dict[str, Any]:
        return {
            "x": self.x.column.name,
            "y": self.y.column.name,
            "signatures": self.signatures(),
            "systems": list(self._points()),
        }

    def records(self) -> Iterator[dict[str, Any]]:
        return (
            point | {"x_signature": self.x.column.signature, "y_signature": self.y.column.signature}
            for point in self._points()
        )

    def tables(self) -> list[Table]:
        rows = [
            [
                self.board.systems[row].label,
                *(side.cells[row].text(side.column.decimals) for side in (self.x, self.y)),
                "yes" * int(self.front[row]),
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
        marks = []
        for row in self.rows:
            label, x, y = self.board.systems[row].label, self.x.cells[row], self.y.cells[row]
            assert x.figure is not None and y.figure is not None
            title = f"{label}: {x.figure:.4g}, {y.figure:.4g}"
            marks.append(Mark(x.figure, y.figure, title, label, "", x.bounds, y.bounds, bool(self.front[row])))
        line = sorted((mark for mark in marks if mark.stands_out), key=lambda mark: mark.x)
        titles = [self.x.figure_title, self.y.figure_title]
        return (
            Plot(
                titles[0],
                titles[1],
                marks,
                line,
                caption="Green diamonds are the Pareto front. " * bool(line) + "Bars are 95% intervals.",
            )
            if marks
            else None
        )

    def controls(self) -> list[Control]:
        return [
            self.column_control("y", "Vertical", self.y.column),
            self.column_control("x", "Horizontal", self.x.column),
        ]
