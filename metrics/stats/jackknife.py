"""Standard errors and intervals by leaving out one group of items at a time: an item, or a whole document.

With Student's t this keeps its coverage down to a handful of documents of unequal size, where the percentile bootstrap
does not (MacKinnon, Nielsen and Webb 2023). It measures what the choice of items does to a score. It says nothing about
training seeds or raters.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from metrics.arrays import Flags, Floats, Ints
from metrics.stats.bootstrap import RESAMPLES, draw_counts
from metrics.stats.floats import divide_or_nan

# From the means of [..., width] statistics over so many items, to scores.
Aggregate = Callable[[Floats, Ints], Floats]
# That of a 95% interval.
_NORMAL_QUANTILE = 1.96


def plain_mean(means: Floats, items: Ints) -> Floats:
    """The aggregate of a score that is the mean of its items' scores."""
    return means[..., 0]


def t_quantile(degrees_of_freedom: Floats | Ints | float, share: Floats | float = 0.975) -> Floats:
    """The quantile of Student's t, by default that of a 95% interval. NaN without a degree of freedom."""
    from scipy.special import stdtrit

    usable = np.where(np.asarray(degrees_of_freedom) > 0, degrees_of_freedom, np.nan).astype(float)
    return np.asarray(stdtrit(usable, share))


def jackknife_df(sizes: Floats | Ints) -> Floats:
    """From groups' sizes along the last axis: their number less one, or fewer where they are unequal.

    These are Bell and McCaffrey's (2002), worked out for the jackknife of a mean.
    """
    own = sizes > 0
    groups = own.sum(axis=-1)
    shares = divide_or_nan(sizes, sizes.sum(axis=-1, keepdims=True))
    leverage = divide_or_nan(shares, (1 - shares).round(14))
    diagonal = np.where(own, divide_or_nan(leverage**2, shares), 0)
    centred = np.where(own, leverage - divide_or_nan(leverage.sum(axis=-1), groups)[..., None], 0) ** 2
    total = diagonal.sum(axis=-1)
    squares = (diagonal**2).sum(axis=-1)
    imbalance = centred.sum(axis=-1)
    # The variance's estimate is a quadratic form. These are the trace of its matrix, and that of the matrix squared.
    trace = total - divide_or_nan(total, groups) - imbalance
    trace_of_square = (
        squares
        - 2 * divide_or_nan(squares, groups)
        + divide_or_nan(total, groups) ** 2
        - 2 * (diagonal * centred).sum(axis=-1)
        + imbalance**2
    )
    return np.where(groups > 2, divide_or_nan(trace**2, trace_of_square).round(4), np.maximum(groups - 1, 0))


class Jackknife(NamedTuple):
    """Each system's score, and how it changes without each group of items."""

    values: Floats
    # [system, group]: each group's influence on the score. The squares add up to its variance.
    # NaN with under two groups.
    influence: Floats
    # How many groups and items each system has.
    groups: Ints
    items: Ints
    degrees_of_freedom: Floats

    @property
    def errors(self) -> Floats:
        """Each score's standard error."""
        return np.asarray(np.sqrt((self.influence**2).sum(axis=1)))

    def replicates(self, seed: int = 0) -> Floats:
        """[resample, system]: a linear bootstrap, spread as widely as the intervals."""
        influence = np.nan_to_num(self.influence.T * t_quantile(self.degrees_of_freedom) / _NORMAL_QUANTILE)
        shifts: Floats = np.concatenate([counts @ influence for counts in draw_counts(len(influence), RESAMPLES, seed)])
        return self.values + shifts


@dataclass
class Sample:
    """Systems' scores on items, in the form that can be recomputed on any part of the items.

    Attributes:
        statistics: [system, item, width], NaN where a system lacks the item.
        aggregate: Turns mean statistics into scores, as a metric's `aggregate` does.
        documents: Each item's document, numbered from 0. With None, each item stands alone.

    Example:
        >>> scores = np.array([[1.0, 3.0, np.nan]])
        >>> whole = Sample(scores[..., None]).whole
        >>> whole.values.tolist(), whole.errors.round(2).tolist(), whole.items.tolist()
        ([2.0], [1.0], [2])
    """

    statistics: Floats
    aggregate: Aggregate = plain_mean
    documents: Ints | None = None

    @cached_property
    def covered(self) -> Flags:
        """[system, item]: whether the system has the item."""
        return np.asarray(~np.isnan(self.statistics[..., 0]))

    @cached_property
    def whole(self) -> Jackknife:
        """The jackknife of all the systems, each on all of its items."""
        return self.jackknife(range(len(self.statistics)))

    @property
    def units(self) -> Ints:
        """Each item's document, or else its own number."""
        return np.arange(self.statistics.shape[1]) if self.documents is None else self.documents

    def pseudo_values(self) -> Floats:
        """[system, item]: what each item adds to the score, so that the score is their mean (Tukey 1958)."""
        by_item = self.whole if self.documents is None else Sample(self.statistics, self.aggregate).whole
        scales = np.sqrt(by_item.items * np.maximum(by_item.items - 1, 0))
        return np.where(
            self.covered, by_item.values[:, None] + np.nan_to_num(by_item.influence) * scales[:, None], np.nan
        )

    def group_sums(self, rows: Sequence[int], items: Ints) -> tuple[Floats, Floats]:
        """Over those items: the statistics' sums, [system, group, width], and the items that they hold."""
        sizes = self.covered[np.ix_(np.array(rows), items)].astype(float)
        sums = self.statistics[np.ix_(np.array(rows), items)]
        sums[sizes == 0] = 0
        if self.documents is None or not len(items):
            return sums, sizes
        order = np.argsort(self.documents[items], kind="stable")
        starts = np.flatnonzero(np.diff(self.documents[items][order], prepend=-1))
        return np.add.reduceat(sums[:, order], starts, axis=1), np.add.reduceat(sizes[:, order], starts, axis=1)

    def jackknife(self, rows: Sequence[int], items: Ints | None = None) -> Jackknife:
        """The jackknife of those systems, on those items or else on all."""
        items = np.arange(self.statistics.shape[1]) if items is None else items
        values = np.empty(len(rows))
        left_out = []
        group_sizes = []
        # One system at a time, to hold little in memory.
        for index, row in enumerate(rows):
            sums, sizes = self.group_sums([row], items)
            values[index], scores = self._leave_each_out(sums[0], sizes[0])
            left_out.append(scores)
            group_sizes.append(sizes[0])
        shape = (len(rows), -1)
        return _jackknife_of(values, np.reshape(left_out, shape), np.reshape(group_sizes, shape))

    def _leave_each_out(self, sums: Floats, sizes: Floats) -> tuple[float, Floats]:
        """One system's score, and its score without each group. NaN where no item is left, or the group has none."""
        scores = np.full(len(sizes), np.nan)
        count = np.array([int(sizes.sum())])
        if not count[0]:
            return np.nan, scores
        total = sums.sum(axis=0)
        value = self.aggregate(total[None] / count, count)[0]
        own = sizes > 0
        if own.sum() > 1:
            # Indexing would make a copy, which is seldom needed.
            own_sums = sums if own.all() else sums[own]
            rest = count - sizes[own].astype(int)
            scores[own] = self.aggregate((total - own_sums) / rest[:, None], rest)
        return value, scores


def _jackknife_of(values: Floats, left_out: Floats, sizes: Floats) -> Jackknife:
    own = sizes > 0
    groups = own.sum(axis=1)
    centres = divide_or_nan(np.where(own, left_out, 0).sum(axis=1), groups)[:, None]
    influence = (
        np.where(own, centres - left_out, 0) * np.sqrt(divide_or_nan(np.maximum(groups - 1, 0), groups))[:, None]
    )
    # Rounding is no variation.
    influence[np.abs(influence) < 1e-14 * np.abs(centres)] = 0
    return Jackknife(values, influence, groups, sizes.sum(axis=1).astype(int), jackknife_df(sizes))
