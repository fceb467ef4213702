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
from metrics.stats.floats import divide_or_nan, present

# A difference's bin is its exponent and ten more bits, for the 64 octaves below the largest difference.
_BINS = 1 << 16
_SHIFT = 42
# The columns of a tally: the accuracy that a bin's pairs would gain and lose as ties, their least and greatest
# difference, and their number.
_COLUMNS = 5
_GAINED, _LOST, _LEAST, _MOST, _PAIRS = range(_COLUMNS)
# Two accuracies that differ by less are equal but for rounding.
ACCURACY_ROUNDING = 1e-10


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
        """From two arrays of one shape. Only the outputs with both scores count, in the rows that have two or more."""
        both = present(metric) & present(human)
        rows, columns = np.nonzero(both & (both.sum(axis=1, keepdims=True) > 1))
        order = np.lexsort((metric[rows, columns], rows))
        rows, columns = rows[order], columns[order]
        _, first_outputs = np.unique(rows, return_index=True)
        starts = np.append(first_outputs, len(rows))
        return cls(metric[rows, columns].astype(float), human[rows, columns].astype(float), starts, rows, columns)

    def shares(self, threshold: float) -> Floats:
        """For each output, the share of its block's other outputs with which the metric orders it rightly."""
        sizes = np.diff(self.starts)
        hits = _hits(self.metric, self.human, self.starts, threshold)
        return np.asarray(hits / np.repeat(sizes - 1, sizes))

    def best_threshold(self) -> float:
        """The smallest that maximises the blocks' mean accuracy. Exact, with no pair sampled and few held in memory.

        One pass tallies what each bin of differences would gain and lose by becoming ties. Only the bins within which
        the running total could pass the best bin's end are then looked at pair by pair.
        """
        top = int(np.float64(np.ptp(self.metric)).view(np.int64) >> _SHIFT)
        table = _tally(self.metric, self.human, self.starts, top)
        net_gains = table[:, _GAINED] - table[:, _LOST]
        totals = np.cumsum(net_gains)
        slack = ACCURACY_ROUNDING * (len(self.starts) - 1)
        best_at_an_end = max(totals.max(), 0)
        could_pass = totals + table[:, _LOST] >= best_at_an_end - slack
        doubtful = could_pass & (table[:, _GAINED] > 0) & (table[:, _LEAST] < table[:, _MOST])
        pair_count = int(table[doubtful, _PAIRS].sum())
        pair_gaps, pair_gains = _pairs_in(self.metric, self.human, self.starts, top, doubtful, pair_count)

        # Any other bin is taken whole, at its greatest difference.
        whole = ~doubtful & (table[:, _PAIRS] > 0)
        gaps = np.concatenate([[0], pair_gaps, table[whole, _MOST]])
        changes = np.concatenate([[0], pair_gains, net_gains[whole]])
        thresholds, levels = np.unique(gaps, return_inverse=True)
        gains = np.cumsum(np.bincount(levels, changes))
        return float(thresholds[np.argmax(gains >= gains.max() - slack)])


@kernel
def _bin(gap: float, top: int) -> int:
    """`top` has the leading bits of the largest difference, which falls into the last bin."""
    return max(int(np.float64(gap).view(np.int64) >> _SHIFT) - top + _BINS - 1, 0)


@kernel
def _tally(metric: Floats, human: Floats, starts: Ints, top: int) -> Floats:
    """[bin, column]. A pair's weight makes each block count alike."""
    table = np.zeros((_BINS, _COLUMNS))
    table[:, _LEAST] = math.inf
    for block in range(len(starts) - 1):
        start, stop = starts[block], starts[block + 1]
        weight = 2 / ((stop - start) * (stop - start - 1))
        for high in range(start, stop):
            for low in range(start, high):
                gap = metric[high] - metric[low]
                # A pair that the metric ties already, or orders wrongly, is not changed by any threshold.
                if gap > 0 and human[high] >= human[low]:
                    row = _bin(gap, top)
                    table[row, _LOST if human[high] > human[low] else _GAINED] += weight
                    table[row, _LEAST] = min(table[row, _LEAST], gap)
                    table[row, _MOST] = max(table[row, _MOST], gap)
                    table[row, _PAIRS] += 1
    return table


@kernel
def _pairs_in(metric: Floats, human: Floats, starts: Ints, top: int, bins: Flags, count: int) -> tuple[Floats, Floats]:
    """The difference of each of the `count` pairs in those bins, and what it would gain as a tie."""
    gaps = np.empty(count)
    changes = np.empty(count)
    if count == 0:
        return gaps, changes
    found = 0
    for block in range(len(starts) - 1):
        start, stop = starts[block], starts[block + 1]
        weight = 2 / ((stop - start) * (stop - start - 1))
        for high in range(start, stop):
            for low in range(start, high):
                gap = metric[high] - metric[low]
                if bins[_bin(gap, top)] and gap > 0 and human[high] >= human[low]:
                    gaps[found] = gap
                    changes[found] = -weight if human[high] > human[low] else weight
                    found += 1
    return gaps, changes


@kernel
def _hits(metric: Floats, human: Floats, starts: Ints, threshold: float) -> Floats:
    """For each output, the number of its pairs that the metric orders, or ties, as people do."""
    hits = np.zeros(len(metric))
    for block in range(len(starts) - 1):
        start = starts[block]
        for high in range(start, starts[block + 1]):
            score = metric[high]
            rating = human[high]
            own_hits = 0
            # With slices, and with no branch, the compiler can vectorise the loop.
            lower_scores = metric[start:high]
            lower_ratings = human[start:high]
            lower_hits = hits[start:high]
            for low in range(high - start):
                tied = score - lower_scores[low] <= threshold
                right = (tied & (rating == lower_ratings[low])) | (~tied & (rating > lower_ratings[low]))
                lower_hits[low] += right
                own_hits += right
            hits[high] += own_hits
    return hits


def signs_beyond(gaps: Floats, threshold: float) -> Floats:
    """Each gap's sign, with 0 for a tie, which is any gap up to the threshold."""
    return np.where(np.abs(gaps) <= threshold, 0, np.sign(gaps))


def agreements(metric: Floats, human: Floats, threshold: float) -> Flags:
    """[..., system, system]: whether the metric orders each pair as people do."""
    metric_gaps = metric[..., :, None] - metric[..., None, :]
    human_gaps = human[..., :, None] - human[..., None, :]
    return np.asarray(signs_beyond(metric_gaps, threshold) == np.sign(human_gaps))


def soft_agreements(metric: Floats, human: Floats, weights: Floats) -> Floats:
    """[row of item weights, system, system]: one minus the gap between two p-values that the first system is better.

    Their mean over pairs is the soft pairwise accuracy (Thompson et al. 2024). Each p-value is that of the paired
    permutation test on the items that both systems have, by its normal limit, so no Monte Carlo error enters.
    """
    from scipy.special import ndtr

    both = (present(metric) & present(human)).astype(float)

    def p_values(scores: Floats, counts: Floats) -> Floats:
        weighted = scores * counts
        sums = weighted @ both.T
        squares = (weighted * scores) @ both.T
        spread = np.sqrt((squares + squares.T - 2 * weighted @ scores.T).clip(0).round(12))
        return np.asarray(ndtr(np.nan_to_num(divide_or_nan(sums - sums.T, spread))))

    def normalised(scores: Floats) -> Floats:
        """Centred on each item's mean, and at most 1 in size. Neither changes a p-value, and both spare digits."""
        scores = np.where(both > 0, scores, 0)
        scores = (scores - scores.sum(axis=0) / both.sum(axis=0).clip(1)) * both
        return np.asarray(scores / (np.abs(scores).max(initial=0) or 1))

    metric = normalised(metric)
    human = normalised(human)
    soft = [1 - np.abs(p_values(metric, counts) - p_values(human, counts)) for counts in weights]
    share_an_item = [(both * counts) @ both.T > 0 for counts in weights]
    return np.where(share_an_item, soft, np.nan)
