"""Each column's standing and the tests between its systems, computed once for each change of its data."""

import base64
from typing import Any, NamedTuple

import numpy as np

from evalhub.benchmarks.columns import Column
from evalhub.common.figures import shown
from evalhub.common.plots import Mark, Plot
from evalhub.common.wording import counted
from evalhub.reports.board import Board
from evalhub.reports.cache import cached
from evalhub.reports.cells import Cell, Standing, Test
from evalhub.reports.conclusions import as_by_wilcoxon
from metrics.arrays import Floats
from metrics.errors import InputError
from metrics.stats.significance import Pairs
from metrics.stats.step_down import Corrected, Dependence


class Tests(NamedTuple):
    """Between the systems of a column. Each array is [system, system]."""

    pairs: Pairs
    corrected: Corrected
    # The part of each difference's variance that more items from the same raters would leave.
    variance_from_raters: Floats


def standings(board: Board, columns: list[Column] | None = None, test: Test = "jackknife") -> list[Standing]:
    columns = board.columns if columns is None else columns
    if not board.systems:
        return []

    def compute(board: Board, column: Column) -> dict[str, Any]:
        conclusions = board.conclusions(column)
        standing = conclusions.standing()
        return (as_by_wilcoxon(standing, conclusions.wilcoxon()) if test == "wilcoxon" else standing).stored()

    parts = cached(board, f"standing {test}", [(column,) for column in columns], compute)
    return [Standing.restored(column, part) for column, part in zip(columns, parts, strict=True)]


def tests_of(board: Board, column: Column) -> Tests:
    def compute(board: Board, column: Column) -> str:
        conclusions = board.conclusions(column)
        analysis = conclusions.analysis
        return _encoded([*analysis.pairs, *conclusions.ranking.corrected, analysis.variance_from_raters])

    *pairs, over_all, over_own, variance_from_raters = _decoded(board, cached(board, "tests", [(column,)], compute)[0])
    return Tests(Pairs(*pairs), Corrected(over_all, over_own), variance_from_raters)


def dependence_of(board: Board, column: Column) -> Dependence | None:
    def compute(board: Board, column: Column) -> dict[str, Any]:
        found = board.conclusions(column).analysis.dependence
        if not found:
            return {}
        return {"tables": _encoded([found.covariance, found.described.astype(float)]), "units": found.units}

    stored = cached(board, "dependence", [(column,)], compute)[0]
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
    if len(board.systems) < fewest_systems or not board.columns:
        raise InputError(f"This needs at least {counted(fewest_systems, 'system')} and a column of scores.")
    standing = leading(standings(board, [board.column(name)] if name else None))
    assert standing
    return standing


def row_order(board: Board, standing: Standing | None, *, reverse: bool = False) -> list[int]:
    """Best first, or by name with no column. Systems without a score come last either way."""
    rows = sorted(range(len(board.systems)), key=lambda row: board.systems[row].label.casefold())
    if not standing:
        return rows[::-1] if reverse else rows
    cells, sign = standing.cells, -1 if reverse else 1
    return sorted(
        rows,
        key=lambda row: (
            not board.kind.is_baseline(board.systems[row]),
            cells[row].value is None,
            cells[row].rank is None,
            sign * (cells[row].rank or -(cells[row].value or 0)),
        ),
    )


def interval_plot(board: Board, standing: Standing, part: str = "") -> Plot | None:
    """`part` names the table that the standing is from, where there are several."""

    def mark(cell: Cell, figure: float, label: str) -> Mark:
        title = f"{label}: {shown(figure, standing.column.decimals)}"
        return Mark(figure, 0, title, label, "", cell.bounds, stands_out=cell.could_be_best)

    cells = [(standing.cells[row], board.systems[row].label) for row in row_order(board, standing)]
    marks = [mark(cell, cell.figure, label) for cell, label in cells if cell.figure is not None]
    shared = "items and raters" if standing.covers_raters else "items"
    caption = (
        f"Bars are 95% intervals. Two systems can differ though theirs overlap, because they share {shared}. "
        "Green diamonds could be the best: their rank ranges begin at 1."
    )
    title = f"{standing.figure_title}. {part}" if part else standing.figure_title
    return Plot(title, "", marks, in_rows=True, caption=caption) if marks else None
