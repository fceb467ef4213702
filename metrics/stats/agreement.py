"""How far raters agree with each other.

A unit is one thing that is rated. Only units with two or more raters count, and a missing rating is simply absent.
Chance-corrected figures are low when nearly all ratings are alike, however well raters agree: read them with the raw
agreement.

A preference is the share that the first of two outputs won, and which is first is arbitrary. So each pair is counted
in both orders. Otherwise raters who always chose the first would seem not to vary, and their agreement to be chance.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from metrics.arrays import Floats, Ints
from metrics.stats.bootstrap import interval, resampled_means
from metrics.stats.floats import divide_or_nan, group_means, renumbered
from metrics.stats.ordering import group_hashes, positions_in

# With more distinct values, the figures that only ask whether two are equal get no interval.
_MOST_LEVELS = 300
# Two raters need so many units in common for their kappa to count.
_FEWEST_SHARED = 10
# Split-half reliability is averaged over as many splits as deal out about so many ratings, within these limits.
_RATINGS_TO_SPLIT = 2_000_000
_MOST_SPLITS = 100
_FEWEST_SPLITS = 5
# See `_sums_by_item`.
_FIXED_SUMS = 10


class Judged(NamedTuple):
    """One entry a rating. Units belong to items, which are what the intervals resample."""

    item: Ints
    unit: Ints
    rater: Ints
    value: Floats

    def where(self, chosen: np.ndarray) -> "Judged":
        """The entries that a mask or a list of indices picks."""
        return Judged(*(column[chosen] for column in self))


@dataclass
class Agreement:
    """Each figure and its 95% interval, by name, or else the `reason` why there are none."""

    # Units with two or more raters.
    n: int
    # NaN is undefined.
    values: dict[str, float] = field(default_factory=dict)
    intervals: dict[str, tuple[float, float]] = field(default_factory=dict)
    reason: str | None = None


def pairable(judged: Judged, *, preferences: bool = False) -> Judged:
    """Each rater's mean rating of a unit, where there are several raters. Sorted by unit and rater, and renumbered."""
    answers = renumbered(judged.unit) * (len(judged.rater) + 1) + renumbered(judged.rater)
    # Centred, a preference in the other order is exactly its negative.
    values = judged.value - 0.5 if preferences else judged.value
    _, means = group_means(answers, values)
    _, first_entries = np.unique(answers, return_index=True)
    once = judged.where(first_entries)._replace(value=means)
    units = renumbered(once.unit)
    kept = once.where(np.bincount(units)[units] > 1)
    kept = Judged(renumbered(kept.item), renumbered(kept.unit), kept.rater, kept.value)
    return _in_both_orders(kept) if preferences else kept


def _in_both_orders(judged: Judged) -> Judged:
    mirrored = judged._replace(unit=judged.unit + judged.unit.max(initial=0) + 1, value=-judged.value)
    return Judged._make(np.concatenate(columns) for columns in zip(judged, mirrored, strict=True))


def agreement(judged: Judged, *, preferences: bool = False, seed: int = 0) -> Agreement:
    """Krippendorff's (2011) alpha, the kappas of Fleiss (1971) and Cohen (1960), and split-half reliability.

    Args:
        judged: The ratings.
        preferences: Whether each value is the share that the first of two outputs won.
        seed: For the resamples and the splits.

    Returns:
        The figures raw_agreement, alpha_nominal, alpha_ordinal and alpha_interval, with intervals, and fleiss_kappa,
        cohen_kappa and split_half, without.

    Example:
        >>> units = np.array([0, 0, 1, 1, 2, 2])
        >>> raters = np.array([0, 1, 0, 1, 0, 1])
        >>> found = agreement(Judged(units, units, raters, value=np.array([1.0, 1, 2, 2, 3, 2])))
        >>> found.n, round(found.values["raw_agreement"], 2), round(found.values["alpha_interval"], 2)
        (3, 0.67, 0.71)
    """
    judged = pairable(judged, preferences=preferences)
    if not len(judged.value):
        return Agreement(0, reason="no output has two raters")
    copies = 2 if preferences else 1
    sizes = np.bincount(judged.unit)
    unit_count = len(sizes) // copies
    # Each distinct value is a level.
    levels = renumbered(judged.value)
    level_totals = np.bincount(levels)
    if len(level_totals) == 1:
        return Agreement(unit_count, {"raw_agreement": 1.0}, reason="no variation")

    agreeing = _shares_agreeing(judged, levels, sizes)
    item_of_unit = judged.item[np.cumsum(sizes) - 1]
    # Draws pick items and units by position, so both are put in an order that rests on their ratings.
    unit_hashes = group_hashes(judged.unit, levels)
    item_order = group_hashes(item_of_unit, unit_hashes).argsort()
    table = _sums_by_item(judged, levels, sizes, agreeing, item_of_unit)[item_order]

    whole = _figures(table.sum(axis=0), float((level_totals**2).sum()))
    values = {name: float(value) for name, value in whole.items()}
    chance = ((level_totals / level_totals.sum()) ** 2).sum()
    values["fleiss_kappa"] = float((agreeing.mean() - chance) / (1 - chance))
    values["cohen_kappa"] = _mean_cohen_kappa(judged, levels, sizes, _FEWEST_SHARED * copies)
    in_order = judged._replace(unit=positions_in(unit_hashes.argsort())[judged.unit])
    in_order = in_order.where(np.lexsort((levels, in_order.unit)))
    values["split_half"] = _split_half(in_order, np.random.default_rng(seed)) if unit_count > 2 else np.nan
    return Agreement(unit_count, values, _intervals(table, seed))


def _shares_agreeing(judged: Judged, levels: Ints, sizes: Ints) -> Floats:
    """For each unit, the share of the pairs of its ratings that are equal."""
    level_count = levels.max() + 1
    cells, repeats = np.unique(judged.unit * level_count + levels, return_counts=True)
    return np.asarray(np.bincount(cells // level_count, repeats * (repeats - 1)) / (sizes * (sizes - 1)))


def _sums_by_item(judged: Judged, levels: Ints, sizes: Ints, agreeing: Floats, item_of_unit: Ints) -> Floats:
    """[item, sum]. Each figure is a function of these, so a resample needs only to weight the items.

    The first ten are the units, their raw agreement, the ratings and their nominal disagreement, and then the total,
    the squares and the squares within units, of the values and of their ranks. Each level's count follows.
    """
    items = int(judged.item.max()) + 1
    level_totals = np.bincount(levels)

    def by_item(per_unit: Floats | Ints) -> Floats | Ints:
        return np.bincount(item_of_unit, per_unit, items)

    sums = [by_item(np.ones(len(sizes))), by_item(agreeing), by_item(sizes), by_item(sizes * (1 - agreeing))]
    # The ordinal distance is the interval distance of midranks. Resamples keep the whole sample's ranks.
    midranks = (np.cumsum(level_totals) - level_totals / 2)[levels]
    for values in (judged.value, midranks):
        centred = values - values.mean()
        unit_means = np.bincount(judged.unit, centred) / sizes
        within = np.bincount(judged.unit, (centred - unit_means[judged.unit]) ** 2)
        sums.append(np.bincount(judged.item, centred))
        sums.append(np.bincount(judged.item, centred**2))
        sums.append(by_item(within * sizes / (sizes - 1)))
    if len(level_totals) <= _MOST_LEVELS:
        level_counts = np.bincount(levels * items + judged.item, minlength=len(level_totals) * items)
        sums += list(level_counts.reshape(-1, items))
    return np.stack(sums, axis=1, dtype=float)


def _intervals(table: Floats, seed: int) -> dict[str, tuple[float, float]]:
    """By the bootstrap over the rows of `_sums_by_item`. One item gives none."""
    if len(table) < 2:
        return {}
    sums = resampled_means(table[None], seed=seed)[:, 0].T * len(table)
    level_totals = sums[_FIXED_SUMS:]
    squared_totals = (level_totals**2).sum(axis=0) if len(level_totals) else np.nan
    intervals = {}
    for name, replicates in _figures(sums, squared_totals).items():
        low, high = interval(replicates[:, None])
        intervals[name] = (float(low[0]), float(high[0]))
    return intervals


def _figures(sums: Floats, squared_totals: Floats | float) -> dict[str, Floats]:
    """From [sum, ...] totals of `_sums_by_item`, and the sum of the levels' squared counts."""
    units, agreeing, ratings, unequal = sums[:4]

    def interval_alpha(total: Floats, squares: Floats, within: Floats) -> Floats:
        spread = squares - total**2 / ratings
        # Rounding is no variation.
        spread = np.where(spread > 1e-12 * squares, spread, 0)
        return 1 - divide_or_nan((ratings - 1) / ratings * within, spread)

    return {
        "raw_agreement": agreeing / units,
        "alpha_nominal": 1 - divide_or_nan((ratings - 1) * unequal, (ratings**2 - squared_totals).round(6)),
        "alpha_interval": interval_alpha(*sums[4:7]),
        "alpha_ordinal": interval_alpha(*sums[7:_FIXED_SUMS]),
    }


def _pairs_within_units(judged: Judged, sizes: Ints) -> tuple[Ints, Ints]:
    """The entries of every two ratings of one unit. A unit's ratings stand together."""
    firsts = []
    seconds = []
    for offset in range(1, int(sizes.max())):
        entries = np.flatnonzero(judged.unit[:-offset] == judged.unit[offset:])
        firsts.append(entries)
        seconds.append(entries + offset)
    return np.concatenate(firsts), np.concatenate(seconds)


def _mean_cohen_kappa(judged: Judged, levels: Ints, sizes: Ints, fewest_shared: int) -> float:
    """Over all pairs of raters (Light 1971). With two raters it is Cohen's own."""
    first, second = _pairs_within_units(judged, sizes)
    raters = renumbered(judged.rater)
    rater_pair = renumbered(raters[first] * (raters.max() + 1) + raters[second])
    shared = np.bincount(rater_pair)
    observed = np.bincount(rater_pair, levels[first] == levels[second]) / shared

    # How often each of a pair's raters gave each level, on the units that they share.
    level_count = int(levels.max()) + 1
    first_cells, first_counts = np.unique(rater_pair * level_count + levels[first], return_counts=True)
    second_cells, second_counts = np.unique(rater_pair * level_count + levels[second], return_counts=True)
    cells, in_first, in_second = np.intersect1d(first_cells, second_cells, assume_unique=True, return_indices=True)
    products = first_counts[in_first] * second_counts[in_second]
    chance = np.bincount(cells // level_count, products, len(shared)) / shared**2

    usable = (chance < 1) & ((shared >= fewest_shared) | (len(shared) == 1))
    return float(divide_or_nan(observed - chance, 1 - chance)[usable].mean()) if usable.any() else np.nan


def halves(judged: Judged, generator: np.random.Generator) -> Floats:
    """[half, unit]: the means of each unit's ratings, dealt at random into two. The ratings must be `pairable`."""
    sizes = np.bincount(judged.unit)
    shuffled = np.argsort(judged.unit + generator.random(len(judged.unit)))
    # A coin says which half gets a unit's first rating, and then they take turns.
    coins = generator.integers(2, size=len(sizes))
    half = (np.arange(len(shuffled)) + coins[judged.unit]) % 2
    cells = 2 * judged.unit + half
    return np.asarray(np.bincount(cells, judged.value[shuffled]) / np.bincount(cells)).reshape(-1, 2).T


def _split_half(judged: Judged, generator: np.random.Generator) -> float:
    """Pearson's r of the halves, averaged over splits and stepped up by Spearman and Brown's formula."""
    split_count = max(min(_MOST_SPLITS, _RATINGS_TO_SPLIT // len(judged.value)), _FEWEST_SPLITS)
    correlations = []
    for _ in range(split_count):
        means = halves(judged, generator)
        both_vary = np.ptp(means, axis=1).all()
        if both_vary:
            correlations.append(np.asarray(np.corrcoef(means))[0, 1])
    r = np.mean(correlations) if correlations else np.nan
    # Below -1/3 the formula would give less than -1.
    return float(2 * r / (1 + r)) if r > -1 / 3 else np.nan


def agreement_with_others(judged: Judged, *, preferences: bool = False) -> dict[int, float]:
    """For each rater: Pearson's r between their ratings and the mean of the others' for the same units.

    Args:
        judged: The ratings.
        preferences: As for `agreement`.

    Returns:
        By each rater's number, r. It is NaN for one who shares fewer than ten units, or where either side is constant.

    Example:
        >>> units = np.repeat(np.arange(10), 2)
        >>> raters = np.tile([0, 1], 10)
        >>> agreement_with_others(Judged(units, units, raters, value=units + 0.5 * raters))
        {0: 1.0, 1: 1.0}
    """
    judged = pairable(judged, preferences=preferences)
    copies = 2 if preferences else 1
    if not len(judged.value):
        return {}
    sizes = np.bincount(judged.unit)[judged.unit]
    totals = np.bincount(judged.unit, judged.value)[judged.unit]
    raters, rows = np.unique(judged.rater, return_inverse=True)
    counts = np.bincount(rows)

    def centred_by_rater(values: Floats) -> Floats:
        return np.asarray(values - (np.bincount(rows, values) / counts)[rows])

    own = centred_by_rater(judged.value)
    others = centred_by_rater((totals - judged.value) / (sizes - 1))
    spreads = np.sqrt(np.bincount(rows, own**2).round(12) * np.bincount(rows, others**2).round(12))
    products = np.bincount(rows, own * others).round(12)
    correlations = np.where(counts >= _FEWEST_SHARED * copies, divide_or_nan(products, spreads), np.nan)
    return dict(zip(raters.tolist(), correlations.tolist(), strict=True))
