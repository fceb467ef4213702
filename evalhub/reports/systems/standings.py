"""Each column's standing and the tests between its systems, computed once for each change of its data."""

import base64
from typing import NamedTuple, TypedDict

import numpy as np

from evalhub.benchmarks.columns import Column
from evalhub.common.figures import shown
from evalhub.common.plots import Mark, Plot
from evalhub.common.wording import counted
from evalhub.reports.board import Board
from evalhub.reports.cache import cached, cached_for_column
from evalhub.reports.cells import Standing, StoredStanding, Test
from evalhub.reports.conclusions import as_by_wilcoxon
from metrics.arrays import Floats
from metrics.errors import InputError
from metrics.stats.significance import PairedTests
from metrics.stats.step_down import Corrected, Dependence


class Tests(NamedTuple):
    """Between the systems of a column. Each array is [system, system]."""

    pairs: PairedTests
    corrected: Corrected
    # The part of each difference's variance that more items from the same raters would leave.
    variance_from_raters: Floats


class _StoredDependence(TypedDict, total=False):
    """Empty where the column has none."""

    tables: str
    units: int


def standings(board: Board, columns: list[Column] | None = None, test: Test = "jackknife") -> list[Standing]:
    """One for each of the columns, by default the board's. None at all where there are no systems."""
    if not board.systems:
        return []
    if columns is None:
        columns = board.columns

    def compute(column: Column) -> StoredStanding:
        conclusions = board.conclusions(column)
        standing = conclusions.standing()
        if test == "wilcoxon":
            standing = as_by_wilcoxon(standing, conclusions.wilcoxon())
        return standing.stored()

    parts = cached(board, f"standing {test}", [(column,) for column in columns], compute)
    return [Standing.restored(column, part) for column, part in zip(columns, parts, strict=True)]


def tests_of(board: Board, column: Column) -> Tests:
    """The test of every pair of systems. It is stored apart from the standing, which is far smaller."""

    def compute() -> str:
        conclusions = board.conclusions(column)
        analysis = conclusions.analysis
        return _encoded([*analysis.pairs, *conclusions.ranking.corrected, analysis.variance_from_raters])

    stored = cached_for_column(board, "tests", column, compute)
    *pairs, over_all, over_own, variance_from_raters = _decoded(board, stored)
    return Tests(PairedTests(*pairs), Corrected(over_all, over_own), variance_from_raters)


def dependence_of(board: Board, column: Column) -> Dependence | None:
    """How the systems' figures vary together, which a suite needs to correct for its many pairs."""

    def compute() -> _StoredDependence:
        found = board.conclusions(column).analysis.dependence
        if not found:
            return {}
        return {"tables": _encoded([found.covariance, found.described.astype(float)]), "units": found.units}

    stored = cached_for_column(board, "dependence", column, compute)
    if not stored:
        return None
    covariance, described = _decoded(board, stored["tables"])
    return Dependence(covariance, stored["units"], described > 0)


def _encoded(tables: list[Floats]) -> str:
    return base64.b64encode(np.array(tables, "<f8").tobytes()).decode()


def _decoded(board: Board, text: str) -> Floats:
    return np.frombuffer(base64.b64decode(text), "<f8").reshape(-1, len(board.systems), len(board.systems))


def leading(table: list[Standing]) -> Standing | None:
    """The column that orders a table: people's if they rank any systems, and else the first that ranks the most."""

    def precedence(standing: Standing) -> tuple[int, ...]:
        tested = sum(bool(cell.rank_range) for cell in standing.cells)
        ranked = sum(bool(cell.rank) for cell in standing.cells)
        return standing.column.leads, standing.column.kind == "human" and ranked > 1, tested, ranked

    return max(table, key=precedence, default=None)


def chosen_standing(board: Board, name: str, fewest_systems: int = 1) -> Standing:
    """That of the named column, or with an empty name the one that orders the leaderboard."""
    if len(board.systems) < fewest_systems or not board.columns:
        raise InputError(f"This needs at least {counted(fewest_systems, 'system')} and a column of scores.")
    standing = leading(standings(board, [board.column(name)] if name else None))
    assert standing
    return standing


def row_order(board: Board, standing: Standing | None, *, reverse: bool = False) -> list[int]:
    """Best first, or by name with no column. The baseline comes first either way, and systems without a score last."""
    rows = sorted(range(len(board.systems)), key=lambda row: board.labels[row].casefold())
    if not standing:
        return rows[::-1] if reverse else rows
    direction = -1 if reverse else 1

    def place(row: int) -> tuple[bool, bool, bool, float]:
        cell = standing.cells[row]
        is_baseline = board.kind.is_baseline(board.systems[row])
        # Among those with no rank, the highest score comes first.
        position = cell.rank if cell.rank else -(cell.value or 0)
        return not is_baseline, cell.value is None, cell.rank is None, direction * position

    return sorted(rows, key=place)


def interval_plot(board: Board, standing: Standing, part: str = "") -> Plot | None:
    """A row for each system, with its interval. `part` names the standing's table, where there are several."""
    marks = []
    for row in row_order(board, standing):
        cell = standing.cells[row]
        if cell.figure is not None:
            label = board.labels[row]
            title = f"{label}: {shown(cell.figure, standing.column.decimals)}"
            marks.append(Mark(cell.figure, 0, title, label, x_bounds=cell.bounds, stands_out=cell.could_be_best))
    if not marks:
        return None
    caption = (
        "Bars are 95% intervals. Two systems can differ though theirs overlap, because they share "
        f"{standing.conditions}. Green diamonds could be the best: their rank ranges begin at 1."
    )
    x_title = f"{standing.figure_title}. {part}" if part else standing.figure_title
    return Plot(x_title, "", marks, in_rows=True, caption=caption)
