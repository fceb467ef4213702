"""What it would take to tell two systems apart."""

import math
from dataclasses import dataclass
from typing import TypedDict

from evalhub.common.wording import counted
from evalhub.reports.board import Board
from evalhub.reports.cells import Standing
from evalhub.reports.systems.standings import Tests
from metrics.stats.significance import LEVEL, groups_needed

# Times as many items as there are.
_HOPELESS = 100
# Of a difference's variance.
_NOTABLE_RATER_SHARE = 0.1


class StoredShortfall(TypedDict, total=False):
    """A `Shortfall` in the cache. Empty where there is none."""

    items: int
    more_items: int
    more_documents: int | None
    more_ratings: int | None
    needs_new_raters: bool
    further_items: int | None


@dataclass
class Shortfall:
    """How much more would show the observed lead four times in five, in a test of that pair alone."""

    items: int
    more_items: int
    more_documents: int | None
    more_ratings: int | None
    needs_new_raters: bool
    # The benchmark's items that the two have not both been scored on. None on a part of the items.
    further_items: int | None

    def sentence(self, lead: str = "the lead") -> str:
        """`lead` names the difference, where the sentence before does not."""
        if self.more_items > _HOPELESS * self.items:
            return f"Showing {lead}, if it is really this small, would take over {_HOPELESS} times as many items."
        more = counted(self.more_items, "more item")
        if self.more_documents:
            more += f" in {counted(self.more_documents, 'more document')}"
        if self.more_ratings:
            raters = " by new raters" if self.needs_new_raters else ""
            more = f"{counted(self.more_ratings, 'more rating')}{raters}, on {more},"
        sentence = f"If {lead} is really this large, about {more} would show it four times in five."
        if self.further_items is not None and self.more_items > self.further_items:
            further = counted(self.further_items, "further item") if self.further_items else "no further items"
            sentence += f" The benchmark has {further}."
        return sentence


def shortfall_of(board: Board, standing: Standing, tests: Tests, first: int, second: int) -> Shortfall | None:
    """None for a pair that differs significantly, or that has no lead or no test."""
    difference, error, degrees_of_freedom, shared_items, p_value = (
        float(table[first, second]) for table in tests.pairs
    )
    if not (p_value >= LEVEL and degrees_of_freedom > 0):
        return None
    # Unequal documents are worth fewer equal ones, so what is needed is worked out as a factor.
    groups = round(degrees_of_freedom) + 1
    needed = groups_needed(difference, error, groups)
    if not needed:
        return None

    def grown(count: int) -> int:
        # A rounding error must not add a whole item.
        return math.ceil(round(count * (needed / groups - 1), 6))

    column = standing.column
    items = int(shared_items) or min(standing.cells[row].n or 0 for row in (first, second))
    more_ratings = None
    if column.ratings_per_item:
        more_ratings = round(grown(items) * column.ratings_per_item([first, second]))
    return Shortfall(
        items=items,
        more_items=grown(items),
        more_documents=grown(standing.documents) if standing.documents else None,
        more_ratings=more_ratings,
        needs_new_raters=bool(tests.variance_from_raters[first, second] > _NOTABLE_RATER_SHARE),
        further_items=board.item_count - items if board.item_count == board.access.benchmark.item_count else None,
    )
