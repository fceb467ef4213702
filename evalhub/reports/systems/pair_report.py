"""What the reports on two systems share."""

import hashlib
from functools import cached_property
from typing import TypeVar

from evalhub.reports.board import Board
from evalhub.reports.board_report import BoardReport
from evalhub.reports.options import systems as options
from evalhub.reports.report import Control
from evalhub.reports.systems.standings import chosen_standing, leading, row_order, standings
from metrics.arrays import Flags, Ints
from metrics.errors import InputError

PairOptions = TypeVar("PairOptions", bound=options.TwoSystems)


class PairReport(BoardReport[PairOptions]):
    """A report on the two systems that were named. For one that was not, the best other is taken."""

    def __init__(self, board: Board, options: PairOptions) -> None:
        super().__init__(board, options)
        self.standing = chosen_standing(board, options.column, fewest_systems=2)
        named = [board.row(label) if label else None for label in (options.a, options.b)]
        if options.a and named[0] == named[1]:
            raise InputError("Choose two different systems.")
        if not options.column:
            # People may have rated only some of the systems.
            scoring = [
                standing
                for standing in standings(board)
                if all(standing.cells[row].value is not None for row in named if row is not None)
            ]
            self.standing = leading(scoring) or self.standing
        self.column = self.standing.column
        others = (row for row in row_order(board, self.standing) if row not in named)
        self.rows = [next(others) if row is None else row for row in named]
        self.systems = [board.systems[row] for row in self.rows]
        self.labels = [system.label for system in self.systems]
        self.sees_outputs = all(board.access.sees_outputs_of(system) for system in self.systems)

    @cached_property
    def hidden_items(self) -> Flags:
        """Where the viewer may not see the output of one of the two, or did not ask for the item."""
        first, second = (self.board.access.hidden_items(system) for system in self.systems)
        return first | second | ~self.board.chosen_items

    @property
    def hidden_digest(self) -> str:
        """What is cached for one viewer must not show another what they may not see."""
        return hashlib.sha256(self.hidden_items.tobytes()).hexdigest()

    def visible_positions(self) -> Ints:
        """In the order of the items' ids."""
        by_id = self.board.draw_order.positions
        return by_id[~self.hidden_items[by_id]]

    def controls(self) -> list[Control]:
        return [self.system_control("a", "A", self.labels[0]), self.system_control("b", "B", self.labels[1])]
