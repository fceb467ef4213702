from collections import Counter
from collections.abc import Iterator
from typing import Any

from evalhub.common.figures import p_value, shown, with_interval
from evalhub.common.plots import Mark, Plot
from evalhub.common.tables import Table
from evalhub.common.wording import counted
from evalhub.reports.board import Board
from evalhub.reports.board_report import BoardReport
from evalhub.reports.conclusions import bounds_of_differences
from evalhub.reports.options import systems as options
from evalhub.reports.report import Control
from evalhub.reports.systems.standings import chosen_standing, tests_of
from evalhub.reports.systems.verdict import adjustment_notes
from metrics.stats.floats import or_none


class History(BoardReport[options.History]):
    has_plot = True

    def __init__(self, board: Board, options: options.History) -> None:
        super().__init__(board, options)
        self.standing = chosen_standing(board, options.column)
        self.column, self.columns = self.standing.column, [self.standing.column]
        self.names = Counter(system.name for system in board.systems)
        uploaded = {system.name for system in board.systems if not system.is_reference}
        named = options.system or max(sorted(self.names), key=lambda name: (name in uploaded, self.names[name]))
        self.name = named if named in self.names else board.systems[board.row(named)].name
        self.rows = [row for row, system in enumerate(board.systems) if system.name == self.name]
        self.rows.sort(key=lambda row: board.systems[row].version)
        self.cells = [self.standing.cells[row] for row in self.rows]
        self.versions = list(self._versions())

    def _versions(self) -> Iterator[dict[str, Any]]:
        pairs = tests_of(self.board, self.column).pairs
        lows, highs = bounds_of_differences(self.column, pairs)
        for before, row in zip([None, *self.rows], self.rows, strict=False):
            system, cell, at = self.board.systems[row], self.standing.cells[row], (row, before or 0)
            change = {
                "change": pairs.differences[at],
                "change_low": lows[at],
                "change_high": highs[at],
                "p": pairs.p_values[at],
            }
            about = {
                "version": system.version,
                "created": system.created.date().isoformat(),
                "description": self.board.access.description_of(system),
            }
            yield (
                about
                | {"value": cell.value, "low": cell.low, "high": cell.high}
                | {
                    key: getattr(cell, key)
                    for key in ("adjusted", "adjusted_low", "adjusted_high")
                    if self.standing.adjusted
                }
                | {key: None if before is None else or_none(figure) for key, figure in change.items()}
            )

    def document(self) -> dict[str, Any]:
        return {
            "system": self.name,
            "column": self.column.name,
            "signature": self.column.signature,
            "versions": self.versions,
        }

    def records(self) -> Iterator[dict[str, Any]]:
        return ({"system": self.name} | version | {"signature": self.column.signature} for version in self.versions)

    def tables(self) -> list[Table]:
        decimals = self.column.decimals
        rows = [
            [
                f"v{v['version']}",
                v["description"],
                v["created"],
                cell.text(decimals) + ("" if cell.figure == cell.value else f", plain {shown(cell.value, decimals)}"),
                with_interval(v["change"], v["change_low"], v["change_high"], decimals),
                p_value(v["p"]),
            ]
            for v, cell in zip(self.versions, self.cells, strict=True)
        ]
        return [Table(["Version", "Description", "Added", self.column.directed_title, "Change", "p"], rows, labels=2)]

    def findings(self) -> list[str]:
        hint = " Upload other outputs under its name as a new version, and they appear here." * (
            len(self.versions) == 1
        )
        return [f"{self.name} has {counted(len(self.versions), 'version')}.{hint}"]

    def notes(self) -> list[str]:
        note = "Each change is from the version before, with its 95% interval and an uncorrected paired test."
        return [f"{note} They are over {self.standing.basis}.", *adjustment_notes(self.standing)]

    def plot(self) -> Plot | None:
        marks = [
            Mark(v["version"], cell.figure, f"v{v['version']}: {cell.figure:.4g}", y_bounds=cell.bounds)
            for v, cell in zip(self.versions, self.cells, strict=True)
            if cell.figure is not None
        ]
        return (
            Plot(f"Version of {self.name}", self.standing.figure_title, marks, marks, whole_x=True) if marks else None
        )

    def controls(self) -> list[Control]:
        names = sorted(self.names, key=str.casefold)
        return [
            Control("system", "System", self.name, list(zip(names, names, strict=True))),
            self.column_control("column", "Column", self.column),
        ]
