"""Putting systems, and ratings without a common scale, in order."""

import numpy as np

from metrics.arrays import Flags, Floats, Ints
from metrics.stats.floats import divide_or_nan, merge_rounding, present


def largest_group(observed: Flags, evidence: Floats | Ints, merits: Floats | None = None) -> Flags:
    """The most systems that are linked; then those with the most evidence, and then with the highest merit.

    None where two groups tie in all of these, since only the order of the systems could choose between them.
    """
    links = observed
    while True:
        # The first round links systems through items; each later one doubles the length of the chains.
        weights = links.astype(np.float32)
        longer = weights @ weights.T > 0
        if np.array_equal(longer, links):
            break
        links = longer

    def size(group: Flags) -> tuple[int, float, list[float]]:
        best_first = [] if merits is None else sorted(merits[group].round(9), reverse=True)
        return int(group.sum()), round(float(evidence[group].sum()), 9), best_first

    distinct = {group.tobytes(): group for group in links}
    groups = sorted(distinct.values(), key=size, reverse=True)
    if not groups or (len(groups) > 1 and size(groups[0]) == size(groups[1])):
        return np.zeros(len(observed), bool)
    return np.asarray(groups[0])


def ranks(scores: Floats, *, higher_is_better: bool) -> list[int | None]:
    """Competition ranks (1, 2, 2, 4), with None for NaN. Scores that differ only by rounding error tie.

    A better rank does not mean a significant difference.

    Example:
        >>> ranks(np.array([30.0, 25.0, np.nan, 30.0]), higher_is_better=True)
        [1, 3, None, 1]
    """
    costs = merge_rounding(-scores if higher_is_better else scores)
    better = np.searchsorted(np.sort(costs), costs)
    return [None if np.isnan(cost) else int(count) + 1 for cost, count in zip(costs, better, strict=True)]


def percentile_ranks(scores: Floats, groups: Ints) -> Floats:
    """100 times the share of the other scores in its group that each score beats, ties counting half.

    For relative or unbounded ratings, whose mean one large number would decide. This is the statistic of Mann and
    Whitney (1947) for one score against the rest, so it depends on what the score was grouped with. It is NaN for a
    missing score and for one that is alone in its group.

    Example:
        >>> percentile_ranks(np.array([100.0, 150.0, 9000.0, 80.0]), groups=np.array([0, 0, 0, 1])).tolist()
        [0.0, 50.0, 100.0, nan]
    """
    rated = np.flatnonzero(~np.isnan(scores))
    order = rated[np.lexsort((scores[rated], groups[rated]))]
    new_group = _changes(groups[order])
    group_start, group_size = _stretches(new_group)
    tie_start, tie_size = _stretches(new_group | _changes(scores[order]))
    beaten = tie_start - group_start + (tie_size - 1) / 2
    percentiles = np.full(len(scores), np.nan)
    percentiles[order] = divide_or_nan(100 * beaten, group_size - 1)
    return percentiles


def _changes(values: Floats | Ints) -> Flags:
    changes = np.ones(len(values), dtype=bool)
    changes[1:] = values[1:] != values[:-1]
    return changes


def _stretches(begins: Flags) -> tuple[Ints, Ints]:
    """The start and the size of the stretch that each position lies in."""
    starts = np.flatnonzero(begins)
    sizes = np.diff(starts, append=len(begins))
    return np.repeat(starts, sizes), np.repeat(sizes, sizes)


def pareto_front(x: Floats, y: Floats) -> Flags:
    """The points that no other equals on both and beats on one, where higher is better.

    Example:
        >>> pareto_front(np.array([1.0, 2.0, 3.0]), np.array([5.0, 1.0, 2.0])).tolist()
        [True, False, True]
    """
    as_good = (x[:, None] >= x) & (y[:, None] >= y)
    dominates = as_good & ~as_good.T
    return np.asarray(present(x + y) & ~dominates.any(axis=0))
