"""The one shape in which reports get their numbers, whether from a metric, a file or people."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from evalhub.benchmarks.column_data import ColumnData, Rows
from metrics.arrays import Floats

HUMAN_PREFIX = "human:"


@dataclass(eq=False)
class Column:
    """A kind of benchmark makes one for each of its scores. Its data is loaded only when a report asks for it."""

    name: str
    title: str
    # Where its scores come from: "metric", "imported", "human", "fitted", "run", or the name of a kind of benchmark.
    kind: str
    signature: str
    description: str
    higher_is_better: bool | None
    # Whether its per-item values can give the references away.
    from_references: bool
    decimals: int
    # Changes whenever the column's data does.
    revision: str
    # For those rows of the systems, or for all.
    load: Callable[[Rows], ColumnData]
    # The systems' values for the item at a position.
    at: Callable[[int], Floats]
    libraries: list[str] = field(default_factory=list)
    # The flags and the explanation for the item at a position, by row.
    remarks_at: Callable[[int], dict[int, tuple[list[str], str]]] = lambda position: {}
    # No score lies outside them.
    ends: tuple[float, float] = (-math.inf, math.inf)
    # Equal for columns of different benchmarks whose scores can be averaged.
    family: str = ""
    # For people's columns: so many random splits of each output's raters into two halves.
    halves: Callable[[int], list[tuple[ColumnData, ColumnData]]] | None = None
    # And how many ratings an item has taken, for the systems in those rows together.
    ratings_per_item: Callable[[Sequence[int]], float] | None = None
    # A quicker way to `load(rows).per_item`.
    load_items: Callable[[Rows], Floats] | None = None
    # The columns without which it would mislead.
    beside: tuple[str, ...] = ()
    # Whether it orders the leaderboard, though it has no tests.
    leads: bool = False
    # What every report that rests on it must say.
    caveat: str = ""
    # What its intervals and tests rest on.
    units: str = "items"
    # The name under which its field knows the jackknife's test, if that is another.
    test_title: str = ""
    # Whether systems are compared on it unless another column is chosen, though it does not order the leaderboard.
    is_tested_first: bool = False
    # Set where a system has one figure that rests on no units.
    why_no_test: str = ""

    @property
    def is_over_items(self) -> bool:
        """Then a missing interval or rank is the fault of too few items, and more would help."""
        return self.units == "items"

    @property
    def heading(self) -> tuple[str, str]:
        """In two short lines: where the scores come from, and what they are."""
        if self.kind != "human":
            return self.kind, self.title
        criterion, _, pool = self.title.partition("@")
        return pool or self.kind, criterion

    @property
    def criterion(self) -> str:
        """The name without the prefix of people's columns."""
        return self.name.removeprefix(HUMAN_PREFIX)

    @property
    def sign(self) -> int:
        """Times this, higher is better. A column with no direction keeps its values."""
        return -1 if self.higher_is_better is False else 1

    @property
    def directed_title(self) -> str:
        """With an arrow towards the better end, if it has one."""
        if self.higher_is_better is None:
            return self.title
        return f"{self.title} ↑" if self.higher_is_better else f"{self.title} ↓"
