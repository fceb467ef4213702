"""Statistics that are means over independent units, such as items: their intervals, and a test between two."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from metrics.arrays import Floats, Ints
from metrics.stats.bootstrap import interval
from metrics.stats.floats import divide_or_nan
from metrics.stats.jackknife import jackknife_df, t_quantile
from metrics.stats.resampling_tests import coin_flips

TRIALS = 1000
# Statistics from -1 to 1 that differ by less are equal but for rounding.
STATISTIC_ROUNDING = 1e-12


@dataclass
class UnitMean:
    """A statistic as a sum over independent units, which is what a test can swap between metrics."""

    value: float
    # For each unit: its share of the whole, and its influence on the value.
    shares: Floats
    influence: Floats
    # The value in bootstrap draws, where the units' influence does not cover all that varies.
    draws: Floats | None = None

    @classmethod
    def of(cls, scores: Floats, units: Ints, count: int, *, of_pairs: bool = False) -> "UnitMean":
        """The mean of the scores. `units` has each score's unit, of `count` in all.

        In a mean over pairs, each point counts from both ends (Hoeffding 1948).
        """
        ends = 2 if of_pairs else 1
        influence = (scores - scores.mean()) * ends / len(scores)
        return cls(
            value=float(scores.mean()),
            shares=np.bincount(units, minlength=count) / len(scores),
            influence=np.bincount(units, influence, count).astype(float),
        )

    def bounds(self, lowest: float) -> tuple[float, float]:
        """95%, for a statistic that runs from `lowest` to 1. NaN where the units do not vary."""
        if self.draws is not None:
            low, high = interval(self.draws[:, None].clip(lowest, 1))
            return float(low[0]), float(high[0])
        # Dividing by the other units' share makes it the jackknife, which few or unequal documents need.
        influence = divide_or_nan(self.influence, (1 - self.shares).round(12))
        used = int((self.shares > 0).sum())
        error = math.sqrt((influence**2).sum() * (used - 1) / used)
        margin = float(t_quantile(jackknife_df(self.shares))) * error
        if not margin > STATISTIC_ROUNDING:
            return math.nan, math.nan
        return max(self.value - margin, lowest), min(self.value + margin, 1.0)


class Difference(NamedTuple):
    """On the outputs or systems that both metrics score. The p-values are two-sided, and NaN where undefined."""

    difference: float = math.nan
    permutation: float = math.nan
    williams: float = math.nan
    # How many systems, items or documents the permutation test swapped.
    units: int = 0


def swap_units(first: UnitMean, second: UnitMean) -> Difference:
    """A permutation test that swaps what each unit contributes to the two means."""
    gaps = first.influence + first.value * first.shares - second.influence - second.value * second.shares
    gaps = gaps[first.shares + second.shares > 0]
    trials = np.concatenate([(1 - 2 * swaps) @ gaps for swaps in coin_flips(len(gaps), TRIALS, seed=0)])
    reached = int((np.abs(trials) >= abs(gaps.sum()) - STATISTIC_ROUNDING).sum())
    return Difference(first.value - second.value, (1 + reached) / (1 + TRIALS), units=len(gaps))
