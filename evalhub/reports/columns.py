"""The one shape in which reports get their numbers, whether from a metric, a file or people."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Literal

import numpy as np

from evalhub import extensions
from evalhub.accounts.access import Access
from metrics.arrays import Floats, Ints
from metrics.stats.bootstrap import RESAMPLES, draw_counts, resampled_means

HUMAN_PREFIX = "human:"


def plain_mean(means: Floats, items: Ints) -> Floats:
    return means[..., 0]


@dataclass
class ColumnData:
    """One row for each system. NaN is missing."""

    values: Floats
    # Of the samples' own scores.
    spreads: Floats
    # [system, item]
    per_item: Floats
    # [system, item, width]. `aggregate` turns their means over some number of items into a score.
    statistics: Floats
    aggregate: Callable[[Floats, Ints], Floats] = plain_mean
    # For each system, how many items each flag applies to. Empty where there are no flags.
    flags: list[dict[str, int]] = field(default_factory=list)
    # Where the systems' scores are fitted together: from rows of item weights to rows of scores.
    fit: Callable[[Floats], Floats] | None = None
    # Where resampling would be wrong, because the ratings decided what was rated: the 95% intervals, [end, system].
    bounds: Floats | None = None

    @cached_property
    def counts(self) -> Ints:
        return np.asarray((~np.isnan(self.statistics[..., 0])).sum(axis=1))

    @cached_property
    def replicates(self) -> Floats:
        """[resample, system]. Every column draws the same items."""
        if self.fit:
            return np.concatenate([self.fit(counts) for counts in draw_counts(self.per_item.shape[1], RESAMPLES, 0)])
        means = resampled_means(self.statistics)
        return np.where(np.isnan(means[..., 0]), np.nan, self.aggregate(np.nan_to_num(means), self.counts))


@dataclass(eq=False)
class Column:
    name: str
    title: str
    kind: Literal["metric", "imported", "human"]
    signature: str
    description: str
    higher_is_better: bool | None
    # Whether its per-item values can give the references away.
    from_references: bool
    decimals: int
    # Changes whenever the column's data does.
    revision: str
    load: Callable[[], ColumnData]
    # The systems' values for the item at a position.
    at: Callable[[int], Floats]
    libraries: list[str] = field(default_factory=list)
    # The flags and the explanation for the item at a position, by row.
    remarks_at: Callable[[int], dict[int, tuple[list[str], str]]] = lambda position: {}

    @property
    def heading(self) -> tuple[str, str]:
        """In two short lines: where the scores come from, and what they are."""
        title, _, pool = self.title.partition("@") if self.kind == "human" else (self.title, "", "")
        return pool or self.kind, title

    @property
    def criterion(self) -> str:
        return self.name.removeprefix(HUMAN_PREFIX)


class Board:
    """A benchmark's systems and columns, for one viewer."""

    def __init__(self, access: Access) -> None:
        self.access = access
        self.systems = list(access.benchmark.systems.filter(withdrawn=False))
        columns = [column for source in extensions.column_sources for column in source(access.benchmark, self.systems)]
        self.human_columns = [column for column in columns if column.kind == "human"]
        self.metric_columns = [column for column in columns if column.kind != "human"]
        self.columns = self.human_columns + self.metric_columns
        # Reports work through a pair at a time, and a column can be large.
        self.data: Callable[[Column], ColumnData] = lru_cache(len(self.human_columns) + 1)(lambda column: column.load())

    def sees_items_of(self, *columns: Column) -> bool:
        return all(self.access.sees_item_scores(from_references=column.from_references) for column in columns)
