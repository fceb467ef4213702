"""What a leaderboard holds: each system's cell in a column, and what the column's ranks rest on."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

from evalhub.benchmarks.columns import Column
from evalhub.common.figures import with_interval
from evalhub.common.wording import counted

Test = Literal["jackknife", "wilcoxon"]


@dataclass
class Cell:
    """One system in one column."""

    value: float | None
    low: float | None
    high: float | None
    rank: int | None
    # The best and the worst rank that the tests leave open. None where nothing could be tested.
    rank_range: list[int] | None
    cluster: int | None
    # Items scored. None for a score that was given for the whole system.
    n: int | None
    spread: float | None = None
    flags: dict[str, int] = field(default_factory=dict)
    # The figure that the ranks rest on, with its interval, where that is not `value`.
    adjusted: float | None = None
    adjusted_low: float | None = None
    adjusted_high: float | None = None
    # Why a score has no interval, and why it has no rank.
    no_interval: str = ""
    no_rank: str = ""

    @property
    def could_be_best(self) -> bool:
        """Whether it was tested, and no other system was found to be better."""
        return bool(self.rank_range and self.rank_range[0] == 1)

    @property
    def ranks(self) -> str:
        return "–".join(map(str, dict.fromkeys(self.rank_range or filter(None, [self.rank]))))

    @property
    def figure(self) -> float | None:
        """The one that it is ranked by."""
        return self.value if self.adjusted is None else self.adjusted

    @property
    def bounds(self) -> tuple[float | None, float | None]:
        """Of `figure`."""
        return (self.low, self.high) if self.adjusted is None else (self.adjusted_low, self.adjusted_high)

    def text(self, decimals: int) -> str:
        return with_interval(self.figure, *self.bounds, decimals)

    def document(self) -> dict[str, Any]:
        """As JSON, without the keys that do not apply to it."""
        absent = [key for key in ("no_interval", "no_rank") if not getattr(self, key)]
        if self.adjusted is None:
            absent += ["adjusted", "adjusted_low", "adjusted_high"]
        return {key: value for key, value in vars(self).items() if key not in absent}


@dataclass
class NewDocuments:
    """What a few documents allow one to say of others like them."""

    documents: int
    pairs_tested: int
    pairs_differing: int
    # How many systems could then be the best.
    contenders: int


@dataclass
class Standing:
    """All the systems in one column."""

    column: Column
    cells: list[Cell]
    # The systems met different items or raters, so the ranks rest on the cells' adjusted figures.
    adjusted: bool = False
    # How many documents the intervals rest on. None where they rest on items.
    documents: int | None = None
    # Where the conclusions are for these documents only.
    new_documents: NewDocuments | None = None
    covers_raters: bool = False
    # The pairs with no test, because nothing tells their raters' strictness from their quality.
    confounded_pairs: int = 0
    test: Test = "jackknife"

    @property
    def basis(self) -> str:
        """What the intervals and tests allow for."""
        if self.documents:
            units = counted(self.documents, "document")
        else:
            units = self.column.units
        return f"{units} and raters" if self.covers_raters else units

    @property
    def figure_title(self) -> str:
        """For an axis that has the cells' figures."""
        return self.column.directed_title + (", adjusted" if self.adjusted else "")

    def stored(self) -> dict[str, Any]:
        """As JSON, for `restored`."""
        fields = {key: value for key, value in vars(self).items() if key != "column"}
        nested = {
            "cells": list(map(vars, self.cells)),
            "new_documents": self.new_documents and vars(self.new_documents),
        }
        return fields | nested

    @classmethod
    def restored(cls, column: Column, stored: dict[str, Any]) -> "Standing":
        cells = [Cell(**cell) for cell in stored["cells"]]
        new_documents = stored["new_documents"] and NewDocuments(**stored["new_documents"])
        return replace(cls(column, **stored), cells=cells, new_documents=new_documents)
