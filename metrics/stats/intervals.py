"""95% intervals that also hold where a score rests on rare events, or lies near an end of its scale.

Student's interval fails there: a test set that happens to miss the rare bad outputs looks both better and steadier than
the system is. So, as in Wilson's (1927) interval, each bound is judged by the variance that the score would have at
that bound. With symmetric scores in the middle of their scale, or with many items, this comes to Student's interval.

The constants that shape it were chosen on test sets drawn from real ratings. tests/speed/coverage.py checks them
on others.
"""

from typing import Protocol, runtime_checkable

import numpy as np

from metrics.arrays import Flags, Floats, Ints
from metrics.stats.floats import divide_or_nan
from metrics.stats.jackknife import Sample, t_quantile

# The lowest and the highest score of a scale. Either may be infinite.
Ends = tuple[float, float]

# The observed skewness is noisy, so only this share of it counts.
_TRUST_IN_SKEW = 0.5
# With fewer items or documents than this, none of it does.
_FEWEST_FOR_SKEW = 20
# The slope's part of a margin is worked out with at least so many degrees of freedom.
_FEWEST_FOR_SLOPE = 4
# A rare event that the test set missed is taken to reach this share of the way to the scale's far end.
_UNSEEN_REACH = 0.2
# That way is at most this many times the distance to the near end, so a scale need not have a far one.
_LONGEST_TAIL = 40
# A few scores can be equal by luck, which would pass for certainty.
_ENOUGH_TO_BE_CONSTANT = 30
# Models work in single precision. A standard error below this share of the score is their rounding.
_NO_VARIATION = 2e-7
# What a 95% interval leaves out at each end.
_TAIL = 0.025


@runtime_checkable
class RestsOnRareEvents(Protocol):
    """An aggregate that counts events which a whole test set can miss, so that leaving items out shows no variation."""

    def unseen_margins(self, means: Floats, items: Ints) -> Floats:
        """[end, system]: how far such events could lower and raise the scores of [system, width] mean statistics."""


def score_bounds(sample: Sample, ends: Ends, *, values: Floats | None = None) -> Floats:
    """The intervals of any metric's scores, from the jackknife of its items or documents.

    Args:
        sample: The systems' statistics on each item.
        ends: The lowest and the highest score of the scale.
        values: The scores as they will be shown, which may differ from the sample's own by rounding.

    Returns:
        95% intervals as [end, system], with NaN where one is withheld.

    Example:
        >>> all_right = np.full((1, 10, 1), 100.0)
        >>> score_bounds(Sample(all_right), ends=(0, 100)).round(1).tolist()
        [[69.2], [100.0]]
    """
    whole = sample.whole
    values = whole.values if values is None else values
    ends = apparent_ends(sample.statistics, ends)
    return interval_bounds(values, whole.influence, whole.degrees_of_freedom, ends, further=unseen_margins(sample))


def apparent_ends(scores: Floats, ends: Ends) -> Ends:
    """The scale's ends, with 0 as one of them where no score crosses it, as with counts of errors or penalties."""
    lowest, highest = ends
    if not (scores < 0).any():
        return max(lowest, 0), highest
    if not (scores > 0).any() and np.isinf(highest):
        return lowest, 0
    return ends


def interval_bounds(
    values: Floats, influence: Floats, degrees_of_freedom: Floats, ends: Ends, *, further: Floats | float = 0
) -> Floats:
    """95% intervals from each term's influence on the scores.

    Args:
        values: Each system's score.
        influence: [system, any], terms whose squares add up to the variance. Their cubes give the skewness, so a term
            is positive where its item raises the score.
        degrees_of_freedom: Those of each system's variance.
        ends: The lowest and the highest score of the scale.
        further: Margins from other sources of chance, such as raters, by system or as [end, system].

    Returns:
        The bounds as [end, system], within the scale's ends. They are withheld, as NaN, without a degree of freedom,
        and for a few equal scores on a scale that lacks an end.
    """
    variances = (influence**2).sum(axis=1)
    room = np.stack([values - ends[0], ends[1] - values]).clip(min=0)
    slopes = _variance_slopes(influence, variances, degrees_of_freedom, room)
    # Each margin solves margin² = t² (variance + slope × margin).
    t = t_quantile(degrees_of_freedom)
    # With two or three items t is vast already, and its square would throw a bound far beyond any score.
    shifts = t_quantile(np.maximum(degrees_of_freedom, _FEWEST_FOR_SLOPE)) ** 2 * slopes / 2
    margins = shifts + np.sqrt(shifts**2 + t**2 * variances)

    constant: Flags = np.sqrt(variances) <= _NO_VARIATION * np.abs(values)
    margins = np.where(constant, np.maximum(margins, _margins_of_equal_scores(room, degrees_of_freedom + 1)), margins)
    # Independent margins add as standard errors do (Zou and Donner 2008).
    margins = np.hypot(margins, further)
    # Clipping to the ends must not leave out a score that rounding or an adjustment has put beyond one.
    low = np.minimum(np.maximum(values - margins[0], ends[0]), values)
    high = np.maximum(np.minimum(values + margins[1], ends[1]), values)
    return np.stack([low, high])


def _variance_slopes(influence: Floats, variances: Floats, degrees_of_freedom: Floats, room: Floats) -> Floats:
    """[end, system]: how fast the score's variance grows as its true value moves towards that end."""
    # In an exponential family this slope is the third cumulant over the second.
    upwards = _TRUST_IN_SKEW * np.nan_to_num(divide_or_nan((influence**3).sum(axis=1), variances))
    observed = np.where(degrees_of_freedom + 1 >= _FEWEST_FOR_SKEW, np.stack([-upwards, upwards]), 0)

    unseen = _slope_of_unseen_tail(variances, degrees_of_freedom, room)
    towards_far_end = np.maximum(observed, unseen)
    # The tail is a guess, so it may bring the other bound in by half a standard error at most.
    steepest = np.sqrt(variances) / t_quantile(degrees_of_freedom) ** 2
    towards_near_end = np.minimum(observed, -np.minimum(unseen, steepest))
    is_far_end = room > room[::-1]
    is_near_end = is_far_end[::-1]
    return np.select([is_far_end, is_near_end], [towards_far_end, towards_near_end], observed)


def _slope_of_unseen_tail(variances: Floats, degrees_of_freedom: Floats, room: Floats) -> Floats:
    """A test set may lack the long tail. How near the score is to an end still tells how long that could be."""
    near = np.maximum(room.min(axis=0), np.sqrt(variances))
    near[np.isinf(near)] = np.nan
    # Scores that vary by as much as their distance from the end are mostly at it, with rare large exceptions.
    rarity = np.minimum(divide_or_nan(variances * degrees_of_freedom, near**2), 1)
    tail = np.minimum(room.max(axis=0) - near, _LONGEST_TAIL * rarity**2 * near).clip(min=0)
    return np.asarray(np.nan_to_num(_UNSEEN_REACH * rarity * tail / (degrees_of_freedom + 1)))


def _margins_of_equal_scores(room: Floats, groups: Floats) -> Floats:
    """Clopper and Pearson's (1934) bound on the share of other scores, all of which could lie at an end."""
    unseen_share = 1 - _TAIL ** (1 / groups)
    bounded = np.isfinite(room).all(axis=0) & room.any(axis=0)
    otherwise = np.where(groups >= _ENOUGH_TO_BE_CONSTANT, 0, np.nan)
    return np.where(bounded, unseen_share * room, otherwise)


def unseen_margins(sample: Sample) -> Floats:
    """[end, system]: as in `RestsOnRareEvents`, and 0 for any other metric."""
    if not isinstance(sample.aggregate, RestsOnRareEvents):
        return np.zeros((2, len(sample.statistics)))
    totals = sample.statistics.sum(axis=1, where=sample.covered[..., None])
    items = np.maximum(sample.whole.items, 1)
    return sample.aggregate.unseen_margins(totals / items[:, None], items)


def why_no_interval(items: int, degrees_of_freedom: float) -> str:
    """The reason to give for a score whose interval is withheld."""
    if not items:
        return "it was given for the whole system"
    if not degrees_of_freedom:
        return f"it rests on one {'item' if items == 1 else 'document'}"
    return "it is the same on a few items, which may be luck"
