"""How the statistics treat missing values and rounding error.

Where a module rounds to nine or more decimals, or compares with a number as small, it keeps rounding error from passing
for variation or from breaking a tie.
"""

import math

import numpy as np

from metrics.arrays import Flags, Floats, Ints

# A few hundred units in the last place: more than summing in another order changes, less than any real difference.
ROUNDING = 1e-13


def present(values: Floats) -> Flags:
    """Where there is a value. Infinities are refused: no mean survives one, and dropping it would hide a fault."""
    if np.isinf(values).any():
        raise ValueError("Scores must be finite, or NaN where they are missing.")
    return np.asarray(~np.isnan(values))


def divide_or_nan(numerator: Floats | Ints, denominator: Floats | Ints) -> Floats:
    """The quotient, or NaN where the denominator is zero."""
    return numerator / np.where(denominator == 0, np.nan, denominator)


def group_means(keys: Ints, scores: Floats) -> tuple[Ints, Floats]:
    """The distinct keys, and the mean of each one's scores.

    Example:
        >>> keys, means = group_means(np.array([7, 3, 7]), np.array([1.0, 5.0, 2.0]))
        >>> keys.tolist(), means.tolist()
        ([3, 7], [5.0, 1.5])
    """
    distinct, groups = np.unique(keys, return_inverse=True)
    # Added in sorted order, so that equal ratings give equal means, and tie, however the rows were ordered.
    order = np.lexsort((scores, groups))
    return distinct, np.bincount(groups[order], scores[order]) / np.bincount(groups)


def renumbered(labels: Ints | Floats) -> Ints:
    """Each label's position among the distinct labels, so that they run from 0 without a gap."""
    _, numbers = np.unique(labels, return_inverse=True)
    return numbers


def merge_rounding(scores: Floats, rounding: float = ROUNDING) -> Floats:
    """Make the scores along the last axis that differ only by rounding error exactly equal.

    Example:
        >>> merge_rounding(np.array([0.1 + 0.2, 0.3, 0.4])).tolist()
        [0.3, 0.3, 0.4]
    """
    if scores.size == 0:
        return scores
    order = np.argsort(scores, axis=-1)
    ascending = np.take_along_axis(scores, order, axis=-1)
    sizes = np.where(np.isfinite(ascending), np.abs(ascending), 0.0)
    # A score near zero carries the error of the larger terms that cancelled in it. The typical score stands for those.
    typical = np.quantile(sizes, 0.5, axis=-1, method="lower", keepdims=True)
    tolerance = rounding * np.maximum(sizes, typical)
    tied = np.zeros(scores.shape, dtype=bool)
    tied[..., 1:] = ascending[..., 1:] <= ascending[..., :-1] + tolerance[..., 1:]
    first_of_tie = np.maximum.accumulate(np.where(tied, 0, np.arange(scores.shape[-1])), axis=-1)
    merged = np.empty_like(scores)
    np.put_along_axis(merged, order, np.take_along_axis(ascending, first_of_tie, axis=-1), axis=-1)
    return merged


def or_none(number: float | None) -> float | None:
    """The number, or None for NaN: JSON and the database have null where the arrays have NaN."""
    return None if number is None or math.isnan(number) else float(number)
