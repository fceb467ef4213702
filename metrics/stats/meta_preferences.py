"""The statistics of `meta` where people gave preferences. Each counts only the pairs that they compared."""

import numpy as np

from metrics.arrays import Floats, Ints
from metrics.stats.bootstrap import RESAMPLES, affordable_item_draws, draw_systems, paired_item_draws
from metrics.stats.compared_pairs import ComparedPairs, Meetings, credits, tie_threshold
from metrics.stats.correlation import FEWEST_PAIRS
from metrics.stats.floats import divide_or_nan, present
from metrics.stats.unit_means import UnitMean

# These need a score for each point, which only systems have: the share of their pairs that they won.
NEED_SCORES = ("pearson", "spearman")
NO_SCORES = "a preference gives no score to a single output"
_ALL_TIED = "people called every pair a tie"
# The draws of the items times the meetings.
_MOST_DRAW_CELLS = 2e6


def count_points(level: str, pairs: ComparedPairs, statistic: str = "accuracy") -> int:
    """The systems, pairs or items that a statistic at the level rests on."""
    if level == "system":
        return len(np.union1d(pairs.first, pairs.second))
    items = pairs.item[present(credits(statistic, pairs.gaps, pairs.choices))]
    return len(items) if level == "pooled" else len(np.unique(items))


def why_too_few(level: str, pairs: ComparedPairs) -> str | None:
    """The reason why the level has no statistics, or None if it has."""
    if level == "item":
        return None if len(pairs.item) else "no compared pair has both scores"
    if count_points(level, pairs) < FEWEST_PAIRS:
        return f"fewer than {FEWEST_PAIRS} {'systems' if level == 'system' else 'compared pairs'}"
    return None


def mean_over_outputs(level: str, statistic: str, pairs: ComparedPairs, units: Ints) -> UnitMean | str:
    """Pooled, each pair counts once. At item level each item does, with the mean of its pairs."""
    threshold = 0.0
    if statistic == "acc23":
        weights = np.ones(len(pairs.item)) if level == "pooled" else 1 / np.bincount(pairs.item)[pairs.item]
        threshold = tie_threshold(pairs.gaps, pairs.choices, weights)
    earned = credits(statistic, pairs.gaps, pairs.choices, threshold)
    counted = present(earned)
    if not counted.any():
        return _ALL_TIED
    earned = earned[counted]
    items = pairs.item[counted]
    if level == "item":
        items, owners = np.unique(items, return_inverse=True)
        earned = np.bincount(owners, earned) / np.bincount(owners)
    return UnitMean.of(earned, units[items], units.max() + 1)


def resampled_meetings(pairs: ComparedPairs, units: Ints) -> Meetings:
    """Where many systems met, a few draws of the items serve all the draws of the systems."""
    meetings = min(len(pairs.item), count_points("system", pairs) ** 2 / 2)
    return Meetings.of(pairs, units, affordable_item_draws(_MOST_DRAW_CELLS / meetings))


def item_draws(meetings: Meetings) -> Ints:
    """For each draw of the systems, the draw of the items that goes with it."""
    return paired_item_draws(len(meetings.games))


def mean_over_meetings(statistic: str, meetings: Meetings, systems: int) -> UnitMean | str:
    """Over the pairs of systems that met. It has draws if the meetings do."""
    earned = meetings.credits(statistic)
    counted = present(earned[0])
    if not counted.any():
        return "people put no system ahead of one that it met"
    ends = np.concatenate([meetings.first[counted], meetings.second[counted]])
    mean = UnitMean.of(np.tile(earned[0, counted], 2), ends, systems, of_pairs=True)
    if len(earned) > 1:
        # Drawing the items adds noise to tallies that have their own, which lowers agreement. That shift is undone.
        resampled = earned[1:][present(earned[1:])]
        shift = mean.value - resampled.mean() if len(resampled) else 0.0
        mean.draws = _resampled_mean(meetings, earned) + shift
    return mean


def _resampled_mean(meetings: Meetings, earned: Floats) -> Floats:
    """A meeting counts as often as its two systems' copies can be paired."""
    rows, ends = np.unique([meetings.first, meetings.second], return_inverse=True)
    first, second = ends.reshape(2, -1)
    copies = draw_systems(len(rows))
    turns = item_draws(meetings)
    draws = np.empty(RESAMPLES)
    for turn in np.unique(turns):
        own = copies[turns == turn]
        weights = own[:, first] * own[:, second]
        draws[turns == turn] = divide_or_nan(weights @ np.nan_to_num(earned[turn]), weights @ present(earned[turn]))
    return draws
