"""How often a metric orders two outputs as people do, with higher being better on both sides.

Pairwise accuracy (Kocmi et al. 2021) wants a tie where people tie. A metric with continuous scores never ties, so acc23
(Deutsch, Foster and Freitag 2023) first calls its differences up to some threshold ties, and takes the best threshold.
That is chosen on the very data, so where most ratings tie even a useless metric scores high: compare with a baseline.
"""

import math
from typing import NamedTuple

import numpy as np

from metrics.arrays import Flags, Floats, Ints
from metrics.jit import kernel
from metrics.stats.floats import present, ratio

# A difference's bin is its exponent and ten more bits, for the 64 octaves below the largest difference.
_BINS, _SHIFT = 1 << 16, 42
_GAINED, _LOST, _LEAST, _MOST, _PAIRS = range(5)


class Blocks(NamedTuple):
    """Outputs that are compared within each row. Block b is [starts[b], starts[b + 1]), in order of the metric."""

    metric: Floats
    human: Floats
    starts: Ints
    # Where each output came from.
    rows: Ints
    columns: Ints

    @classmethod
    def of(cls, metric: Floats, human: Floats) -> "Blocks":
        both = present(metric) & present(human)
        rows, columns = np.nonzero(both & (both.sum(axis=1, keepdims=True) > 1))
        order = np.lexsort((metric[rows, columns], rows))
        rows, columns = rows[order], columns[order]
        starts = np.flatnonzero(np.diff(rows, prepend=-1, append=-2)) if len(rows) else np.zeros(1, int)
        return cls(metric[rows, columns].astype(float), human[rows, columns].astype(float), starts, rows, columns)

    def shares(self, threshold: float) -> Floats:
        """For each output, the share of its block's other outputs with which the metric orders it rightly."""
        sizes = np.diff(self.starts)
        return np.asarray(_hits(*self[:3], threshold) / np.repeat(sizes - 1, sizes))

    def best_threshold(self) -> float:
        """The smallest that maximises the blocks' mean accuracy. Exact, with no pair sampled and few held in memory.

        One pass tallies what each bin of differences would gain and lose by becoming ties. Only the bins within which
        the running total could pass the best bin's end are then looked at pair by pair.
        """
        top = int(np.float64(np.ptp(self.metric)).view(np.int64) >> _SHIFT)
        table = _tally(*self[:3], top)
        totals = np.cumsum(table[:, _GAINED] - table[:, _LOST])
        slack, best = 1e-10 * (len(self.starts) - 1), max(totals.max(), 0)
        doubtful = (
            (totals + table[:, _LOST] >= best - slack) & (table[:, _GAINED] > 0) & (table[:, _LEAST] < table[:, _MOST])
        )
        gaps, changes = _pairs_in(*self[:3], top, doubtful, int(table[doubtful, _PAIRS].sum()))
        settled = ~doubtful & (table[:, _PAIRS] > 0)
        gaps = np.concatenate([[0], gaps, table[settled, _MOST]])
        changes = np.concatenate([[0], changes, (table[:, _GAINED] - table[:, _LOST])[settled]])
        thresholds, levels = np.unique(gaps, return_inverse=True)
        gains = np.cumsum(np.bincount(levels, changes))
        return float(thresholds[np.argmax(gains >= gains.max() - slack)])


@kernel
def _bin(gap: float, top: int) -> int:
    return max(int(np.float64(gap).view(np.int64) >> _SHIFT) - top + _BINS - 1, 0)


@kernel
def _tally(metric: Floats, human: Floats, starts: Ints, top: int) -> Floats:
    table = np.zeros((_BINS, 5))
    table[:, _LEAST] = math.inf
    for block in range(len(starts) - 1):
        start, stop = starts[block], starts[block + 1]
        weight = 2 / ((stop - start) * (stop - start - 1))
        for high in range(start, stop):
            for low in range(start, high):
                gap = metric[high] - metric[low]
                # A pair that the metric ties already, or orders wrongly, is not changed by any threshold.
                if gap > 0 and human[high] >= human[low]:
                    at = _bin(gap, top)
                    table[at, _LOST if human[high] > human[low] else _GAINED] += weight
                    table[at, _LEAST], table[at, _MOST] = min(table[at, _LEAST], gap), max(table[at, _MOST], gap)
                    table[at, _PAIRS] += 1
    return table


@kernel
def _pairs_in(metric: Floats, human: Floats, starts: Ints, top: int, bins: Flags, count: int) -> tuple[Floats, Floats]:
    gaps, changes, found = np.empty(count), np.empty(count), 0
    for block in range(len(starts) - 1 if count else 0):
        start, stop = starts[block], starts[block + 1]
        weight = 2 / ((stop - start) * (stop - start - 1))
        for high in range(start, stop):
            for low in range(start, high):
                gap = metric[high] - metric[low]
                if bins[_bin(gap, top)] and gap > 0 and human[high] >= human[low]:
                    gaps[found], changes[found] = gap, -weight if human[high] > human[low] else weight
                    found += 1
    return gaps, changes


@kernel
def _hits(metric: Floats, human: Floats, starts: Ints, threshold: float) -> Floats:
    hits = np.zeros(len(metric))
    for block in range(len(starts) - 1):
        start = starts[block]
        for high in range(start, starts[block + 1]):
            x, y, own = metric[high], human[high], 0
            lower, rated, tally = metric[start:high], human[start:high], hits[start:high]
            for low in range(high - start):
                tied = x - lower[low] <= threshold
                right = (tied & (y == rated[low])) | (~tied & (y > rated[low]))
                tally[low] += right
                own += right
            hits[high] += own
    return hits


def agreements(metric: Floats, human: Floats, threshold: float) -> Flags:
    """[..., system, system]: whether the metric orders each pair as people do."""
    gaps, truths = (scores[..., :, None] - scores[..., None, :] for scores in (metric, human))
    return np.asarray(np.where(np.abs(gaps) <= threshold, 0, np.sign(gaps)) == np.sign(truths))


def soft_agreements(metric: Floats, human: Floats, weights: Floats) -> Floats:
    """[row of item weights, system, system]: one minus the gap between two p-values that the first system is better.

    Their mean over pairs is the soft pairwise accuracy (Thompson et al. 2024). Each p-value is that of the paired
    permutation test on the items that both systems have, by its normal limit, so no Monte Carlo error enters.
    """
    from scipy.special import ndtr

    both = (present(metric) & present(human)).astype(float)

    def p_values(scores: Floats, counts: Floats) -> Floats:
        weighted = scores * counts
        sums, squares = weighted @ both.T, (weighted * scores) @ both.T
        spread = np.sqrt((squares + squares.T - 2 * weighted @ scores.T).clip(0).round(12))
        return np.asarray(ndtr(np.nan_to_num(ratio(sums - sums.T, spread))))

    sides = []
    for scores in (metric, human):
        scores = np.where(both > 0, scores, 0)
        scores = (scores - scores.sum(axis=0) / both.sum(axis=0).clip(1)) * both
        sides.append(scores / (np.abs(scores).max(initial=0) or 1))
    soft = [1 - np.abs(p_values(sides[0], counts) - p_values(sides[1], counts)) for counts in weights]
    return np.where([(both * counts) @ both.T > 0 for counts in weights], soft, np.nan)
