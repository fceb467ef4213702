"""One system through its versions."""

from collections import Counter
from collections.abc import Iterator
from typing import NotRequired, TypedDict

from evalhub.common.figures import p_value, with_interval
from evalhub.common.plots import Mark, Plot
from evalhub.common.tables import Table
from evalhub.common.wording import counted
from evalhub.reports.board import Board
from evalhub.reports.board_report import BoardReport
from evalhub.reports.conclusions import bounds_of_differences
from evalhub.reports.options import systems as options
from evalhub.reports.report import Control, Record, plain_choices
from evalhub.reports.systems.standings import chosen_standing, tests_of
from evalhub.reports.systems.verdict import adjustment_notes
from metrics.arrays import Floats
from metrics.stats.floats import or_none


class VersionDocument(TypedDict):
    """One version's score, and its change from the version before."""

    version: int
    created: str
    description: str
    value: float | None
    low: float | None
    high: float | None
    adjusted: NotRequired[float | None]
    adjusted_low: NotRequired[float | None]
    adjusted_high: NotRequired[float | None]
    change: float | None
    change_low: float | None
    change_high: float | None
    p: float | None


class _AdjustedFigures(TypedDict, total=False):
    adjusted: float | None
    adjusted_low: float | None
    adjusted_high: float | None


class HistoryDocument(TypedDict):
    """A system's versions as JSON, the oldest first."""

    system: str
    column: str
    signature: str
    versions: list[VersionDocument]


class History(BoardReport[options.History]):
    """By default, of the uploaded system that has the most versions."""

    has_plot = True

    def __init__(self, board: Board, options: options.History) -> None:
        super().__init__(board, options)
        self.standing = chosen_standing(board, options.column)
        self.column = self.standing.column
        self.columns = [self.column]
        self.names = Counter(system.name for system in board.systems)
        uploaded = {system.name for system in board.systems if not system.is_reference}
        named = options.system or max(sorted(self.names), key=lambda name: (name in uploaded, self.names[name]))
        self.name = named if named in self.names else board.systems[board.row(named)].name
        self.rows = [row for row, system in enumerate(board.systems) if system.name == self.name]
        self.rows.sort(key=lambda row: board.systems[row].version)
        self.cells = [self.standing.cells[row] for row in self.rows]
        self.versions = list(self._versions())

    def _versions(self) -> Iterator[VersionDocument]:
        pairs = tests_of(self.board, self.column).pairs
        lows, highs = bounds_of_differences(self.column, pairs)
        previous = dict(zip(self.rows[1:], self.rows, strict=False))

        def against_previous(table: Floats, row: int) -> float | None:
            return or_none(table[row, previous[row]]) if row in previous else None

        for row, cell in zip(self.rows, self.cells, strict=True):
            system = self.board.systems[row]
            adjusted = _AdjustedFigures()
            if self.standing.adjusted:
                adjusted = _AdjustedFigures(
                    adjusted=cell.adjusted, adjusted_low=cell.adjusted_low, adjusted_high=cell.adjusted_high
                )
            yield {
                "version": system.version,
                "created": system.created.date().isoformat(),
                "description": self.board.access.description_of(system),
                "value": cell.value,
                "low": cell.low,
                "high": cell.high,
                **adjusted,
                "change": against_previous(pairs.differences, row),
                "change_low": against_previous(lows, row),
                "change_high": against_previous(highs, row),
                "p": against_previous(pairs.p_values, row),
            }

    def document(self) -> HistoryDocument:
        return HistoryDocument(
            system=self.name, column=self.column.name, signature=self.column.signature, versions=self.versions
        )

    def records(self) -> Iterator[Record]:
        return ({"system": self.name, **version, "signature": self.column.signature} for version in self.versions)

    def tables(self) -> list[Table]:
        decimals = self.column.decimals
        rows = [
            [
                f"v{version['version']}",
                version["description"],
                version["created"],
                cell.text(decimals) + cell.plain_remark(decimals),
                with_interval(version["change"], version["change_low"], version["change_high"], decimals),
                p_value(version["p"]),
            ]
            for version, cell in zip(self.versions, self.cells, strict=True)
        ]
        return [Table(["Version", "Description", "Added", self.column.directed_title, "Change", "p"], rows, labels=2)]

    def findings(self) -> list[str]:
        finding = f"{self.name} has {counted(len(self.versions), 'version')}."
        if len(self.versions) == 1:
            finding += " Upload other outputs under its name as a new version, and they appear here."
        return [finding]

    def notes(self) -> list[str]:
        note = "Each change is from the version before, with its 95% interval and an uncorrected paired test."
        return [f"{note} They are over {self.standing.basis}.", *adjustment_notes(self.standing)]

    def plot(self) -> Plot | None:
        marks = []
        for version, cell in zip(self.versions, self.cells, strict=True):
            if cell.figure is not None:
                number = version["version"]
                marks.append(Mark(number, cell.figure, f"v{number}: {cell.figure:.4g}", y_bounds=cell.bounds))
        if not marks:
            return None
        return Plot(f"Version of {self.name}", self.standing.figure_title, marks, line=marks, whole_x=True)

    def controls(self) -> list[Control]:
        names = sorted(self.names, key=str.casefold)
        return [
            Control("system", "System", self.name, plain_choices(names)),
            self.column_control("column", "Column", self.column),
        ]
