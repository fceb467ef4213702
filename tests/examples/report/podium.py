"""The second file of a new report: its class."""

from typing import TypedDict

from evalhub.common.figures import shown
from evalhub.common.tables import Table
from evalhub.reports.board import Board
from evalhub.reports.board_report import BoardReport
from evalhub.reports.systems.standings import chosen_standing, row_order
from tests.examples.report.options import PodiumOptions


class Winner(TypedDict):
    """A system on the podium."""

    system: str
    score: float | None


class PodiumDocument(TypedDict):
    """The podium as JSON, the best first."""

    winners: list[Winner]


class Podium(BoardReport[PodiumOptions]):
    """The first few systems of the leaderboard."""

    def __init__(self, board: Board, options: PodiumOptions) -> None:
        super().__init__(board, options)
        standing = chosen_standing(board, options.column)
        self.column = standing.column
        self.columns = [self.column]
        rows = row_order(board, standing)[: options.places]
        self.winners = [Winner(system=board.labels[row], score=standing.cells[row].figure) for row in rows]

    def document(self) -> PodiumDocument:
        return PodiumDocument(winners=self.winners)

    def records(self) -> list[Winner]:
        return self.winners

    def tables(self) -> list[Table]:
        rows = [[winner["system"], shown(winner["score"], self.column.decimals)] for winner in self.winners]
        return [Table(["System", self.column.directed_title], rows)]
