"""The part of a leaderboard that a paper shows, as figures."""

from collections.abc import Sequence
from dataclasses import dataclass

from evalhub.common.figures import shown, with_interval
from evalhub.common.typeset.paper_table import Figure
from evalhub.reports.cells import Cell, Standing

UNTESTED_MARK = "†"


def was_tested(cell: Cell) -> bool:
    """A system can have a range of ranks although no test could narrow it, as when its raters rated no other."""
    return cell.rank_range is not None and cell.has_tested_pair


def is_bold(cell: Cell) -> bool:
    """Whether it was tested, and is in the best group."""
    return was_tested(cell) and cell.could_be_best


def has_tests(standing: Standing) -> bool:
    """Whether any of its systems was tested, shown or not."""
    return any(was_tested(cell) for cell in standing.cells)


def lacks_its_test(standing: Standing, cell: Cell) -> bool:
    """Whether a reader would wrongly take it for beaten, because it is not bold."""
    return cell.value is not None and not was_tested(cell) and has_tests(standing)


def by_shown_figure(standing: Standing, rows: Sequence[int]) -> list[int]:
    """Best first, or with no direction the highest. Systems without the figure come last."""

    def place(row: int) -> tuple[bool, float]:
        cell = standing.cells[row]
        figure = cell.adjusted if standing.adjusted else cell.value
        return figure is None, -standing.column.sign * (figure or 0)

    return sorted(rows, key=place)


@dataclass
class Selection:
    """What the table and its caption are both made from."""

    standings: Sequence[Standing]
    # The one among them that orders the rows.
    sorter: Standing
    # The rows of the board that are shown, in their order.
    rows: Sequence[int]
    intervals: bool
    ranks: bool

    def cells(self, standing: Standing) -> list[Cell]:
        """Those that are shown."""
        return [standing.cells[row] for row in self.rows]

    @property
    def shows_ranks(self) -> bool:
        """A column with no better end has none."""
        return self.ranks and any(cell.rank for cell in self.cells(self.sorter))

    def header(self) -> list[str]:
        """With the heading of the names first."""
        header = ["System", "Rank"] if self.shows_ranks else ["System"]
        for standing in self.standings:
            title = standing.column.directed_title
            header += [f"{title} adjusted", f"{title} plain"] if standing.adjusted else [title]
        return header

    def figures(self) -> list[list[Figure]]:
        """For each row, all that follows its name."""
        return [self._row(row) for row in self.rows]

    def shown_interval(self, standing: Standing, cell: Cell) -> str:
        """That of the figure which the ranks rest on, if it has one and intervals are wanted."""
        if not self.intervals:
            return ""
        low, high = (cell.adjusted_low, cell.adjusted_high) if standing.adjusted else (cell.low, cell.high)
        _, _, interval = with_interval(None, low, high, standing.column.decimals).partition(" ")
        return interval

    def _row(self, row: int) -> list[Figure]:
        figures = []
        if self.shows_ranks:
            cell = self.sorter.cells[row]
            untested_among_tested = has_tests(self.sorter) and not was_tested(cell)
            figures.append(Figure("–" if untested_among_tested else cell.ranks or "–"))
        for standing in self.standings:
            figures += self._of_cell(standing, standing.cells[row])
        return figures

    def _of_cell(self, standing: Standing, cell: Cell) -> list[Figure]:
        decimals = standing.column.decimals
        ends = self.shown_interval(standing, cell)
        plain = shown(cell.value, decimals)
        if lacks_its_test(standing, cell):
            plain += UNTESTED_MARK
        if standing.adjusted:
            return [Figure(shown(cell.adjusted, decimals), ends, is_bold(cell)), Figure(plain)]
        return [Figure(plain, ends, is_bold(cell))]
