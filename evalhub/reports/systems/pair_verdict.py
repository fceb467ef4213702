"""What the test of two systems says, as one record and as the sentences that follow from it."""

from dataclasses import dataclass

from evalhub.benchmarks.columns import Column
from evalhub.common.figures import p_value, with_interval
from evalhub.common.wording import counted
from evalhub.reports.board import Board
from evalhub.reports.cells import Standing
from evalhub.reports.conclusions import bounds_of_differences
from evalhub.reports.documents import only_for_these
from evalhub.reports.systems.shortfall import Shortfall, shortfall_of
from evalhub.reports.systems.standings import tests_of
from metrics.stats.floats import or_none
from metrics.stats.significance import LEVEL


@dataclass
class PairVerdict:
    """All that the sentences on two systems rest on."""

    labels: tuple[str, str]
    column: Column
    # The first system less the second, with its interval.
    difference: float | None
    low: float | None
    high: float | None
    p: float | None
    # Over all the column's pairs.
    p_corrected: float | None
    # The items that both have.
    n: int
    # Whether the difference is that of figures which allow for items and raters.
    adjusted: bool
    # The system that the leaderboard names as the best, if it names one.
    best: str | None
    # Whether the leaderboard has them the other way round, by items that only one of them has.
    against_the_ranks: bool
    # Whether some pairs have no test because of their raters.
    confounded: bool
    # Where the test holds only for the documents at hand, their number.
    these_documents: int | None
    shortfall: Shortfall | None

    @classmethod
    def of(cls, board: Board, standing: Standing, first: int, second: int) -> "PairVerdict":
        """For the systems in two rows of the board."""
        tests = tests_of(board, standing.column)
        difference = tests.pairs.differences[first, second]
        low, high = bounds_of_differences(standing.column, tests.pairs)[:, first, second]
        best = [board.systems[row].label for row, cell in enumerate(standing.cells) if cell.rank_range == [1, 1]]
        first_rank, second_rank = (standing.cells[row].rank for row in (first, second))
        places_ahead = second_rank - first_rank if first_rank and second_rank else 0
        return cls(
            labels=(board.systems[first].label, board.systems[second].label),
            column=standing.column,
            difference=or_none(difference),
            low=or_none(low),
            high=or_none(high),
            p=or_none(tests.pairs.p_values[first, second]),
            p_corrected=or_none(tests.corrected.over_all[first, second]),
            n=int(or_none(tests.pairs.items[first, second]) or 0),
            adjusted=standing.adjusted and standing.column.kind == "human",
            best=best[0] if best else None,
            against_the_ranks=bool(standing.column.sign * difference * places_ahead < 0),
            confounded=bool(standing.confounded_pairs),
            these_documents=standing.new_documents.documents if standing.new_documents else None,
            shortfall=shortfall_of(board, standing, tests, first, second),
        )

    def sentences(self) -> list[str]:
        """The lead, whether it is significant, and what it would take to show it."""
        both = " and ".join(self.labels)
        title = self.column.title
        if self.difference is None:
            if self.n:
                return [f"{both} cannot be compared on {title}, as nothing links their scores."]
            return [f"{both} have no item with {title} in common."]
        if not self.difference:
            return [f"{both} have the same {title}{self._basis}."]
        sentences = [f"{self._lead(self.difference)} {self._significance()}"]
        if self.against_the_ranks:
            sentences.append(f"{self._in_order[1]} ranks higher all the same, by the items that only one of them has.")
        if self.these_documents and self.p is not None and self.p < LEVEL:
            sentences.append(only_for_these(self.these_documents))
        return [*sentences, self.shortfall.sentence()] if self.shortfall else sentences

    @property
    def _basis(self) -> str:
        if self.adjusted:
            return ", allowing for the items and raters that each met"
        return f", over {counted(self.n, 'item')}" if self.n else ""

    @property
    def _in_order(self) -> tuple[str, str]:
        """The better first."""
        first, second = self.labels
        return (second, first) if self.column.sign * (self.difference or 0) < 0 else (first, second)

    def _lead(self, difference: float) -> str:
        low = self.low
        high = self.high
        # The sentence starts with the leader, so its interval is mirrored.
        if difference < 0 and low is not None and high is not None:
            low, high = -high, -low
        leader, other = self._in_order
        ahead = "is higher than" if self.column.higher_is_better is None else "leads"
        lead = with_interval(abs(difference), low, high, self.column.decimals)
        return f"{leader} {ahead} {other} by {lead} on {self.column.title}{self._basis}."

    def _significance(self) -> str:
        if self.p is None:
            if self.confounded and self.n > 1:
                return "That cannot be tested, since they had different raters and nothing shows how strict those are."
            if self.n or self.adjusted:
                return "That is too little to test."
            return "Scores of whole systems cannot be tested."
        p = f"p {p_value(self.p)}"
        if self.p >= LEVEL:
            return f"That could well be chance ({p})."
        if self.p_corrected is not None and self.p_corrected < LEVEL:
            return f"That is significant ({p}), also with all pairs allowed for."
        sentence = f"That is significant for this pair alone ({p}), but not once all pairs are allowed for."
        if self.best == self._in_order[0]:
            sentence += f" Since {self.best} beats every other system so, it is still the best with 95% confidence."
        return sentence
