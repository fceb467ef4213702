"""Judging a metric against people: every statistic at a level, and tests between two metrics.

Higher must be better on every side. `documents` numbers each item's document, where there are any.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from metrics.arrays import Floats, Ints
from metrics.stats import correlation
from metrics.stats import meta_preferences as preferences
from metrics.stats.accuracy import Blocks, agreements, soft_agreements
from metrics.stats.bootstrap import (
    BLOCK_CELLS,
    BLOCK_DRAWS,
    RESAMPLES,
    affordable_item_draws,
    draw_counts,
    draw_systems,
    paired_item_draws,
)
from metrics.stats.bradley_terry import Comparisons
from metrics.stats.coefficients import resampled_coefficients, row_coefficients
from metrics.stats.compared_pairs import ComparedPairs, Meetings
from metrics.stats.correlation import Correlation
from metrics.stats.floats import divide_or_nan, merge_rounding, or_none, present, renumbered
from metrics.stats.ordering import positions_in, system_order
from metrics.stats.resampling_tests import coin_flips
from metrics.stats.significance import t_test
from metrics.stats.unit_means import STATISTIC_ROUNDING, TRIALS, Difference, UnitMean, swap_units

COEFFICIENTS = correlation.STATISTICS
STATISTICS = {
    "system": (*COEFFICIENTS, "accuracy", "acc23", "spa"),
    "pooled": (*COEFFICIENTS, "accuracy", "acc23"),
    "item": (*COEFFICIENTS, "accuracy", "acc23"),
}
# Every pair is visited, and their number grows as the square.
MOST_POOLED_OUTPUTS = 20_000
# The work that the soft accuracy's draws of the items may take, in pairs of systems times units.
_SOFT_DRAW_CELLS = 5e8


class Side(NamedTuple):
    """A metric's scores, or people's."""

    values: Floats
    # [resample, system]
    replicates: Floats
    # [system, item]
    per_item: Floats
    # Where people gave preferences: the pairs that they compared, which alone are counted.
    comparisons: Comparisons | None = None

    def times(self, factor: float) -> "Side":
        """A metric's side with its scores multiplied."""
        return Side(self.values * factor, self.replicates * factor, self.per_item * factor)

    def constant(self) -> "Side":
        """The metric that gives everything the same score."""
        return Side(np.zeros_like(self.values), np.zeros_like(self.replicates), np.zeros_like(self.per_item))

    def of_systems(self, order: Ints) -> "Side":
        """With all its systems in another order."""
        comparisons = self.comparisons
        if comparisons is not None:
            positions = positions_in(order)
            comparisons = comparisons._replace(first=positions[comparisons.first], second=positions[comparisons.second])
        return Side(self.values[order], self.replicates[:, order], self.per_item[order], comparisons)


def _in_draw_order(*sides: Side) -> list[Side]:
    """With the systems in an order that rests on their scores."""
    tables: list[Floats] = []
    for side in sides:
        tables += [side.values[:, None], side.replicates.T, side.per_item]
    order = system_order(*tables)
    return [side.of_systems(order) for side in sides]


def _output_scores(level: str, metric: Side) -> Floats:
    """To compare systems, a score that was given only for a whole system stands for each of its outputs."""
    if level == "system" and not present(metric.per_item).any():
        return np.broadcast_to(metric.values[:, None], metric.per_item.shape)
    return metric.per_item


def compared_pairs(level: str, metric: Side, people: Comparisons) -> ComparedPairs:
    """Those of people's pairs on which the metric has a verdict."""
    if metric.comparisons is not None:
        return ComparedPairs.judged_again(people, metric.comparisons, len(metric.per_item))
    return ComparedPairs.scored(people, _output_scores(level, metric))


def system_scores(metric: Side, human: Side) -> tuple[Floats, Floats]:
    """What is correlated at system level. Against preferences: each system's share of wins, by either side."""
    if human.comparisons is None:
        return metric.values, human.values
    systems = len(human.values)
    pairs = compared_pairs("system", metric, human.comparisons)
    if not len(pairs.item):
        return np.full(systems, np.nan), np.full(systems, np.nan)
    meetings = Meetings.of(pairs, _units(None, human.per_item.shape[1]), draws=0)
    return meetings.win_shares(meetings.metric, systems)[0], meetings.win_shares(meetings.human, systems)[0]


def trend(level: str, metric: Side, human: Side) -> float:
    """Negative where the metric runs against people at the level, by Kendall's tau."""
    if human.comparisons is not None:
        mean = _mean(level, "kendall", metric, human, None, resample=False)
        return 0.0 if isinstance(mean, str) else round(mean.value, 9)
    if level == "system":
        rows = [merge_rounding(side.values)[None] for side in (metric, human)]
    else:
        rows = [_rows(level, side) for side in (metric, human)]
    return round(float(np.nansum(row_coefficients(*rows)[:, COEFFICIENTS.index("kendall")])), 9)


def _rows(level: str, side: Side) -> Floats:
    """Outputs are compared within each row."""
    return side.per_item.reshape(1, -1) if level == "pooled" else side.per_item.T


def evaluate(level: str, metric: Side, human: Side, documents: Ints | None) -> list[Correlation]:
    """Each of the level's statistics, with its interval or the reason why it has no value.

    Args:
        level: "system" compares the systems' scores, "pooled" all outputs, and "item" the outputs within each item.
        metric: The metric's scores.
        human: People's ratings or preferences.
        documents: Each item's document, if there are any.

    Returns:
        A result for each of `STATISTICS[level]`, in that order.

    Example:
        >>> from metrics.stats.bootstrap import resampled_means
        >>> def side(scores):
        ...     return Side(scores.mean(axis=1), resampled_means(scores[..., None])[..., 0], scores)
        >>> metric = side(np.array([[1.0, 5], [2, 4], [3, 9]]))
        >>> human = side(np.array([[1.0, 2], [2, 3], [3, 4]]))
        >>> results = {each.statistic: each.value for each in evaluate("item", metric, human, None)}
        >>> round(results["kendall"], 2), round(results["accuracy"], 2)
        (0.67, 0.83)
    """
    if level == "system":
        metric, human = _in_draw_order(metric, human)
    if human.comparisons is not None:
        pairs = compared_pairs(level, metric, human.comparisons)
        return _against_preferences(level, pairs, _units(documents, human.per_item.shape[1]), len(human.per_item))
    if level == "system":
        results = correlation.system_level(metric.values, human.values, metric.replicates, human.replicates)
    else:
        at_level = correlation.pooled if level == "pooled" else correlation.item_level
        results = at_level(metric.per_item, human.per_item, documents=documents)
    n = _count_points(level, metric, human)
    for statistic in STATISTICS[level][len(COEFFICIENTS) :]:
        mean = results[0].reason or _rated_accuracy(level, statistic, metric, human, documents, resample=True)
        results.append(_result(statistic, mean, n))
    return results


def _against_preferences(level: str, pairs: ComparedPairs, units: Ints, systems: int) -> list[Correlation]:
    n = preferences.count_points(level, pairs)
    reason = preferences.why_too_few(level, pairs)
    if not reason and not pairs.gaps.any():
        reason = "the metric does not vary"
    if reason:
        return [_result(statistic, reason, n) for statistic in STATISTICS[level]]
    counting = [statistic for statistic in STATISTICS[level] if statistic not in preferences.NEED_SCORES]
    if level == "system":
        meetings = preferences.resampled_meetings(pairs, units)
        by_metric = meetings.win_shares(meetings.metric, systems)
        by_people = meetings.win_shares(meetings.human, systems)
        turns = preferences.item_draws(meetings)
        on_shares = correlation.system_level(by_metric[0], by_people[0], by_metric[turns], by_people[turns])
        results = [result for result in on_shares if result.statistic in preferences.NEED_SCORES]
        means = [preferences.mean_over_meetings(statistic, meetings, systems) for statistic in counting]
    else:
        results = [_result(statistic, preferences.NO_SCORES, n) for statistic in preferences.NEED_SCORES]
        means = [preferences.mean_over_outputs(level, statistic, pairs, units) for statistic in counting]
    for statistic, mean in zip(counting, means, strict=True):
        results.append(_result(statistic, mean, preferences.count_points(level, pairs, statistic)))
    return results


def evaluate_constant(level: str, human: Side, documents: Ints | None) -> list[Correlation]:
    """What calling every pair a tie scores. It has no correlation, and gets the 0 that chance would give."""
    if level == "system":
        (human,) = _in_draw_order(human)
    constant = human.constant()
    n = _count_points(level, constant, human)
    accuracy = _result("accuracy", _mean(level, "accuracy", constant, human, documents, resample=True), n)
    results = [Correlation(statistic, 0.0, None, None, n, None) for statistic in COEFFICIENTS]
    if human.comparisons is not None and level != "system":
        results[:2] = [_result(statistic, preferences.NO_SCORES, n) for statistic in preferences.NEED_SCORES]
    results += [accuracy, replace(accuracy, statistic="acc23")]
    if level == "system":
        results.append(_result("spa", _mean(level, "spa", constant, human, documents, resample=True), n))
    return results


def _result(statistic: str, mean: UnitMean | str, n: int) -> Correlation:
    if isinstance(mean, str):
        return Correlation(statistic, None, None, None, n, mean)
    low, high = mean.bounds(lowest=-1.0 if statistic in COEFFICIENTS else 0.0)
    return Correlation(statistic, mean.value, or_none(low), or_none(high), n, None)


def _count_points(level: str, metric: Side, human: Side) -> int:
    """The systems, outputs, compared pairs or items that an accuracy rests on."""
    if human.comparisons is not None:
        return preferences.count_points(level, compared_pairs(level, metric, human.comparisons))
    if level == "system":
        return int(present(metric.values + human.values).sum())
    both = present(metric.per_item + human.per_item)
    return int(both.sum() if level == "pooled" else (both.sum(axis=0) > 1).sum())


def _mean(
    level: str, statistic: str, metric: Side, human: Side, documents: Ints | None, *, resample: bool
) -> UnitMean | str:
    """A statistic that is a mean over pairs or over items, or the reason why there is none."""
    units = _units(documents, human.per_item.shape[1])
    if human.comparisons is not None:
        pairs = compared_pairs(level, metric, human.comparisons)
        if reason := preferences.why_too_few(level, pairs):
            return reason
        if level != "system":
            return preferences.mean_over_outputs(level, statistic, pairs, units)
        meetings = preferences.resampled_meetings(pairs, units) if resample else Meetings.of(pairs, units, draws=0)
        return preferences.mean_over_meetings(statistic, meetings, len(human.values))
    if statistic in COEFFICIENTS:
        per_item = row_coefficients(metric.per_item.T, human.per_item.T)[:, COEFFICIENTS.index(statistic)]
        defined = present(per_item)
        return UnitMean.of(per_item[defined], units[defined], units.max() + 1) if defined.any() else "nothing varies"
    fewest = 1 if level == "item" else correlation.FEWEST_PAIRS
    if _count_points(level, metric, human) < fewest:
        return "too little was rated"
    return _rated_accuracy(level, statistic, metric, human, documents, resample=resample)


def _units(documents: Ints | None, items: int) -> Ints:
    return np.arange(items) if documents is None else documents


def _rated_accuracy(
    level: str, statistic: str, metric: Side, human: Side, documents: Ints | None, *, resample: bool
) -> UnitMean | str:
    """An accuracy against ratings, or the reason why there is none."""
    if level == "system":
        return _system_accuracy(statistic, metric, human, documents, resample=resample)
    items = metric.per_item.shape[1]
    units = _units(documents, items)
    unit_count = units.max() + 1
    metric_rows = _rows(level, metric)
    human_rows = _rows(level, human)
    if level == "pooled" and present(metric_rows + human_rows).sum() > MOST_POOLED_OUTPUTS:
        return f"over {MOST_POOLED_OUTPUTS:,} outputs make too many pairs"
    blocks = Blocks.of(metric_rows, human_rows)
    threshold = blocks.best_threshold() if statistic == "acc23" else 0.0
    shares = blocks.shares(threshold)
    if level == "pooled":
        return UnitMean.of(shares, units[blocks.columns % items], unit_count, of_pairs=True)
    firsts = blocks.starts[:-1]
    item_accuracies = np.add.reduceat(shares, firsts) / np.diff(blocks.starts)
    return UnitMean.of(item_accuracies, units[blocks.rows[firsts]], unit_count)


def _system_accuracy(
    statistic: str, metric: Side, human: Side, documents: Ints | None, *, resample: bool
) -> UnitMean | str:
    rows = np.flatnonzero(present(metric.values + human.values))
    # The tables are [draw of the items, system, system]. Draw 0 has every item once.
    if statistic == "spa":
        rated = np.flatnonzero(present(metric.per_item[rows] + human.per_item[rows]).any(axis=0))
        if len(rated) < 2:
            return "it needs per-item scores on two or more rated items"
        units = renumbered(_units(documents, human.per_item.shape[1])[rated])
        weights = _item_weights(units, len(rows), resample=resample)
        tables = soft_agreements(metric.per_item[rows][:, rated], human.per_item[rows][:, rated], weights)
    else:
        metric_scores = _scores_by_draw(metric, rows, resample=resample)
        human_scores = _scores_by_draw(human, rows, resample=resample)
        threshold = Blocks.of(metric_scores[:1], human_scores[:1]).best_threshold() if statistic == "acc23" else 0
        tables = agreements(metric_scores, human_scores, threshold).astype(float)

    counted = present(tables) & ~np.eye(len(rows), dtype=bool)
    tables = np.where(counted, tables, 0)
    if not counted[0].any():
        return "no two systems share a rated item"
    firsts, _ = np.nonzero(counted[0])
    mean = UnitMean.of(tables[0][counted[0]], rows[firsts], len(metric.values), of_pairs=True)
    if resample:
        # A pair counts as often as its systems' copies can be paired. None is compared with a copy of itself.
        copies = draw_systems(len(rows))
        turns = paired_item_draws(len(tables))
        earned = np.einsum("di,dij,dj->d", copies, tables[turns], copies)
        possible = np.einsum("di,dij,dj->d", copies, counted[turns], copies)
        mean.draws = divide_or_nan(earned, possible)
    return mean


def _item_weights(units: Ints, systems: int, *, resample: bool) -> Floats:
    """[draw, item]: how often each item counts, which in draw 0 is once."""
    draws = affordable_item_draws(_SOFT_DRAW_CELLS / (systems**2 * len(units))) if resample else 0
    drawn = [counts[:, units] for counts in draw_counts(units.max() + 1, draws, seed=0)]
    return np.vstack([np.ones(len(units)), *drawn])


def _scores_by_draw(side: Side, rows: Ints, *, resample: bool) -> Floats:
    """[draw, system] for those systems. Draw 0 has the scores themselves, which also stand in for a missing draw."""
    scores = side.values[None]
    if resample:
        replicates = np.where(present(side.replicates), side.replicates, side.values)
        scores = np.vstack([scores, replicates[:RESAMPLES]])
    return merge_rounding(scores[:, rows])


def compare_metrics(
    level: str, statistic: str, first: Side, second: Side, human: Side, documents: Ints | None
) -> Difference:
    """A permutation test that swaps the two metrics' standardised scores (Deutsch, Dror and Roth 2021).

    It swaps whole systems at system level, and otherwise whole items or documents, whose outputs are not independent.
    For a mean over pairs or items it swaps what those contribute. Williams's test is for Pearson's r, and takes points
    to be independent, which pooled outputs are not.

    Args:
        level: As for `evaluate`.
        statistic: One of `STATISTICS[level]`.
        first: One metric's scores.
        second: The other's.
        human: People's ratings or preferences.
        documents: Each item's document, if there are any.

    Returns:
        The first's statistic less the second's, and its p-values.

    Example:
        >>> ratings = np.random.default_rng(0).random((4, 30))
        >>> human = Side(ratings.mean(axis=1), np.empty((0, 4)), ratings)
        >>> found = compare_metrics("item", "kendall", human, human.times(-1), human, None)
        >>> round(found.difference, 2), found.permutation < 0.01
        (2.0, True)
    """
    first, second, human = _on_shared_scores(level, *_in_draw_order(first, second, human))
    if human.comparisons is None:
        is_mean = statistic not in COEFFICIENTS or level == "item"
    else:
        is_mean = statistic not in preferences.NEED_SCORES
    if is_mean:
        first_mean = _mean(level, statistic, first, human, documents, resample=False)
        second_mean = _mean(level, statistic, second, human, documents, resample=False)
        if isinstance(first_mean, str) or isinstance(second_mean, str):
            return Difference()
        return swap_units(first_mean, second_mean)
    if level == "system":
        first_scores, ratings = system_scores(first, human)
        second_scores, _ = system_scores(second, human)
        rows = np.flatnonzero(present(ratings))
        points = [merge_rounding(scores[rows]) for scores in (first_scores, second_scores, ratings)]
        return _swap_scores(statistic, points[0], points[1], points[2], rows)
    if human.comparisons is not None:
        return Difference()
    both = present(human.per_item)
    units = _units(documents, both.shape[1])[np.nonzero(both)[1]]
    return _swap_scores(statistic, first.per_item[both], second.per_item[both], human.per_item[both], units)


def _on_shared_scores(level: str, first: Side, second: Side, human: Side) -> tuple[Side, Side, Side]:
    """Two metrics are compared only where both have a score."""
    if human.comparisons is not None:
        first_scores = _output_scores(level, first)
        second_scores = _output_scores(level, second)
        shared = present(first_scores + second_scores)
        first = first._replace(per_item=np.where(shared, first_scores, np.nan))
        second = second._replace(per_item=np.where(shared, second_scores, np.nan))
        return first, second, human
    values = np.where(present(first.values + second.values), human.values, np.nan)
    per_item = np.where(present(first.per_item + second.per_item), human.per_item, np.nan)
    return first, second, human._replace(values=values, per_item=per_item)


def _swap_scores(statistic: str, first: Floats, second: Floats, human: Floats, units: Ints) -> Difference:
    if len(human) < correlation.FEWEST_PAIRS or not all(np.ptp(scores) for scores in (first, second, human)):
        return Difference()
    owners = renumbered(units)
    count = int(owners.max()) + 1
    stacked = np.concatenate([(scores - scores.mean()) / scores.std() for scores in (first, second)])
    # Trial 0 swaps nothing, and so gives the real difference.
    swaps = np.vstack([np.zeros(count), *coin_flips(count, TRIALS, seed=0)])
    # Both metrics' points stand in one sample, and each trial counts half of them.
    taken = np.vstack([np.hstack([1 - swaps, swaps]), np.hstack([swaps, 1 - swaps])])
    block_count = max(len(taken) // BLOCK_DRAWS, len(taken) * len(stacked) // BLOCK_CELLS, 1)
    blocks = np.array_split(taken, block_count)
    results = resampled_coefficients(stacked, np.tile(human, 2), np.concatenate([owners, owners + count]), blocks)
    of_first, of_second = results[:, COEFFICIENTS.index(statistic)].reshape(2, -1)
    gaps = of_first - of_second
    by_permutation = float((np.abs(gaps) >= abs(gaps[0]) - STATISTIC_ROUNDING).mean())
    by_williams = williams(first, second, human) if statistic == "pearson" else math.nan
    return Difference(float(gaps[0]), by_permutation, by_williams, count)


def williams(first: Floats, second: Floats, human: Floats) -> float:
    """The p-value that two dependent correlations are equal (Williams 1959; for metrics, Graham and Baldwin 2014)."""
    matrix = np.asarray(np.corrcoef([human, first, second]))
    n = len(human)
    if n <= 3:
        return math.nan
    r_first = matrix[0, 1]
    r_second = matrix[0, 2]
    r_between = matrix[1, 2]
    spread = (
        2 * max(np.linalg.det(matrix), 0) * (n - 1) / (n - 3) + (r_first + r_second) ** 2 / 4 * (1 - r_between) ** 3
    )
    difference = np.round((r_first - r_second) * math.sqrt((n - 1) * max(1 + r_between, 0)), 12)
    return float(t_test(difference, np.sqrt(spread), np.array(n - 3.0)))
