"""How well a metric agrees with human ratings, at three levels that answer different questions.

The intervals are percentile bootstraps after Deutsch, Dror and Roth (2021). Noise in the ratings lowers every
correlation, and no level corrects for it. Two overlapping intervals are no test of whether two metrics differ.
"""

from dataclasses import dataclass

import numpy as np

from metrics.arrays import Flags, Floats, Ints
from metrics.stats.bootstrap import RESAMPLES, draw_counts, interval, resampled_means
from metrics.stats.coefficients import resampled_coefficients, row_coefficients
from metrics.stats.floats import merge_rounding, or_none, present, renumbered
from metrics.stats.jackknife import jackknife_df, t_quantile

STATISTICS = ("pearson", "spearman", "kendall")  # Kendall's is tau-b
FEWEST_PAIRS = 3  # two points always correlate perfectly
# With fewer items or documents, the draws give only a standard error, for Student's t.
_ENOUGH_FOR_PERCENTILES = 30


@dataclass(frozen=True)
class Correlation:
    """A coefficient with its 95% interval, or the `reason` why it is undefined.

    A defined coefficient has no interval if it rests on one item, or if most draws leave it undefined.
    """

    statistic: str
    value: float | None
    low: float | None
    high: float | None
    n: int
    reason: str | None


def system_level(
    metric: Floats, human: Floats, metric_replicates: Floats | None, human_replicates: Floats | None, *, seed: int = 0
) -> list[Correlation]:
    """Does the metric order systems as the ratings do? `n` counts the systems that have both scores.

    Draw b resamples the systems and takes their scores from row b of the replicates, [resamples, systems], in which
    the items were resampled ("Boot-Both"). Where a replicate is absent or NaN, the point score stands in. With few
    systems the interval is wide, and one outlying system can decide Pearson's r (Mathur, Baldwin and Cohn 2020).

    Scores that differ only by rounding error tie, as they do in the leaderboard's ranks.

    Args:
        metric: Each system's score.
        human: Each system's mean rating.
        metric_replicates: The scores in each draw of the items, if there are any.
        human_replicates: The mean ratings in the same draws.
        seed: For the draws of the systems.

    Returns:
        Pearson's r, Spearman's rho and Kendall's tau-b.

    Example:
        >>> found = system_level(np.array([20.0, 25, 30, 40]), np.array([2.0, 3.5, 3, 4.5]), None, None)
        >>> [(each.statistic, round(each.value, 2)) for each in found]
        [('pearson', 0.89), ('spearman', 0.8), ('kendall', 0.67)]
    """
    both = _paired(metric, human)
    n = int(both.sum())
    metric_scores, human_scores = merge_rounding(metric[both]), merge_rounding(human[both])
    if reason := _why_undefined(metric_scores, human_scores, "systems"):
        return _undefined(n, reason)
    given = [replicates for replicates in (metric_replicates, human_replicates) if replicates is not None]
    resamples = len(given[0]) if given else RESAMPLES
    if any(replicates.shape != (resamples, len(metric)) for replicates in given):
        raise ValueError("The replicates must have the same draws, and one column for each system.")
    # A stream of its own: the same seed has usually drawn the items, and the two draws must be independent.
    (generator,) = np.random.default_rng(seed).spawn(1)
    systems = generator.choice(np.flatnonzero(both), size=(resamples, n))
    draws = row_coefficients(_drawn(metric, metric_replicates, systems), _drawn(human, human_replicates, systems))
    return _defined(row_coefficients(metric_scores[None], human_scores[None])[0], draws, n)


def pooled(
    metric: Floats, human: Floats, *, documents: Ints | None = None, resamples: int = RESAMPLES, seed: int = 0
) -> list[Correlation]:
    """The correlation over all outputs that have both scores, from two [systems, items] arrays. `n` counts them.

    An item's outputs are not independent, so a draw takes whole items or documents that have such an output. A metric
    can do well here just by telling easy items from hard ones; `item_level` leaves that out.

    Args:
        metric: The [system, item] scores.
        human: The mean ratings of the same outputs.
        documents: Each item's document, if there are any.
        resamples: How many draws the intervals rest on.
        seed: For those draws.

    Returns:
        Pearson's r, Spearman's rho and Kendall's tau-b.

    Example:
        >>> metric = np.array([[1.0, 10], [2, 11], [3, 12]])
        >>> human = np.array([[3.0, 6], [2, 5], [1, 4]])
        >>> round(pooled(metric, human)[0].value, 2)
        0.78
    """
    both = _paired(metric, human)
    n = int(both.sum())
    metric_scores, human_scores = metric[both], human[both]
    if reason := _why_undefined(metric_scores, human_scores, "outputs"):
        return _undefined(n, reason)
    items, clusters = np.unique(_units(np.nonzero(both)[1], documents), return_inverse=True)
    draws = None
    if len(items) > 1:
        blocks = draw_counts(len(items), resamples, seed, cells_per_draw=n)
        draws = resampled_coefficients(metric_scores, human_scores, clusters, blocks)
    return _defined(row_coefficients(metric_scores[None], human_scores[None])[0], draws, n, np.bincount(clusters))


def item_level(
    metric: Floats, human: Floats, *, documents: Ints | None = None, resamples: int = RESAMPLES, seed: int = 0
) -> list[Correlation]:
    """The correlation across systems within each item, averaged over the `n` items where it is defined.

    An item needs two outputs with both scores, and both sides must vary. So a metric that often ties is judged on
    fewer items, and perhaps easier ones (Deutsch, Foster and Freitag 2023): compare `n` as well as the values.

    Args:
        metric, human, documents, resamples, seed: As for `pooled`.

    Returns:
        Pearson's r, Spearman's rho and Kendall's tau-b.

    Example:
        >>> metric = np.array([[1.0, 10], [2, 11], [3, 12]])
        >>> human = np.array([[3.0, 6], [2, 5], [1, 4]])
        >>> round(item_level(metric, human)[0].value, 2)
        -1.0
    """
    both = _paired(metric, human)
    per_item = row_coefficients(metric.T, human.T)
    defined = np.flatnonzero(present(per_item).all(axis=1))
    per_item = per_item[defined]
    n = len(defined)
    if n == 0:
        if not (both.sum(axis=0) >= 2).any():
            return _undefined(0, "no item has 2 outputs with both scores")
        constant = _constant_side(metric[both], human[both])
        return _undefined(0, constant or "the metric and the ratings never both vary within an item")
    units = renumbered(_units(defined, documents))
    sizes = np.bincount(units)
    draws = None
    if len(sizes) > 1:
        # Each unit's sum of each coefficient, and then its number of items.
        sums = [np.bincount(units, coefficients) for coefficients in per_item.T]
        table = np.stack([*sums, sizes], axis=1, dtype=float)
        means = resampled_means(table[None], resamples=resamples, seed=seed)[:, 0]
        draws = means[:, :-1] / means[:, -1:]
    return _defined(per_item.mean(axis=0), draws, n, sizes)


def _units(items: Ints, documents: Ints | None) -> Ints:
    return items if documents is None else documents[items]


def _paired(metric: Floats, human: Floats) -> Flags:
    if metric.shape != human.shape:
        raise ValueError(f"The metric's scores have shape {metric.shape}, but the ratings {human.shape}.")
    return present(metric) & present(human)


def _drawn(scores: Floats, replicates: Floats | None, systems: Ints) -> Floats:
    drawn = scores[systems]
    if replicates is not None:
        resampled = np.take_along_axis(replicates, systems, axis=1)
        drawn = np.where(present(resampled), resampled, drawn)
    return merge_rounding(drawn)


def _why_undefined(metric: Floats, human: Floats, unit: str) -> str | None:
    return f"fewer than {FEWEST_PAIRS} {unit}" if len(metric) < FEWEST_PAIRS else _constant_side(metric, human)


def _constant_side(metric: Floats, human: Floats) -> str | None:
    if human.min() == human.max():
        return "the ratings do not vary"
    if metric.min() == metric.max():
        return "the metric does not vary"
    return None


def _undefined(n: int, reason: str) -> list[Correlation]:
    return [Correlation(statistic, None, None, None, n, reason) for statistic in STATISTICS]


def _defined(values: Floats, draws: Floats | None, n: int, sizes: Ints | None = None) -> list[Correlation]:
    """The coefficients with intervals from their [draw, coefficient] values. `sizes` are the units', if any."""
    lows, highs = interval(np.empty((0, len(STATISTICS))) if draws is None else draws)
    degrees_of_freedom = np.inf if sizes is None else float(jackknife_df(sizes))
    if draws is not None and degrees_of_freedom + 1 < _ENOUGH_FOR_PERCENTILES and present(lows).all():
        margins = t_quantile(degrees_of_freedom) * np.nanstd(draws, axis=0) * np.sqrt(1 + 1 / degrees_of_freedom)
        # Draws that differ only by rounding give no interval.
        margins[margins < 1e-12] = np.nan
        lows = (values - margins).clip(min=-1)
        highs = (values + margins).clip(max=1)
    return [
        Correlation(statistic, float(value), or_none(low), or_none(high), n, None)
        for statistic, value, low, high in zip(STATISTICS, values, lows, highs, strict=True)
    ]
