"""A metric against preferences, on the pairs of outputs that people compared and on no others.

A preference says which of two outputs is better and gives neither a score, so outputs that never met have no order.
"""

from typing import NamedTuple

import numpy as np

from metrics.arrays import Flags, Floats, Ints
from metrics.stats.accuracy import ACCURACY_ROUNDING, signs_beyond
from metrics.stats.bootstrap import draw_counts
from metrics.stats.bradley_terry import Comparisons
from metrics.stats.floats import divide_or_nan, group_means, present, renumbered


class ComparedPairs(NamedTuple):
    """One row for each item and two systems whose outputs were compared."""

    item: Ints
    first: Ints
    second: Ints
    # The metric's score for the first, less that for the second.
    gaps: Floats
    # The share of people who chose the first.
    shares: Floats

    @classmethod
    def scored(cls, people: Comparisons, scores: Floats) -> "ComparedPairs":
        """Those of people's pairs that have both their scores in a [system, item] array."""
        people = distinct(people, len(scores))
        gaps = scores[people.first, people.item] - scores[people.second, people.item]
        kept = present(gaps)
        return cls(people.item[kept], people.first[kept], people.second[kept], gaps[kept], people.score[kept])

    @classmethod
    def judged_again(cls, people: Comparisons, others: Comparisons, systems: int) -> "ComparedPairs":
        """With other people's preferences instead of a metric, on the pairs that both compared."""
        people = distinct(people, systems)
        others = distinct(others, systems)
        _, own, theirs = np.intersect1d(_keys(people, systems), _keys(others, systems), return_indices=True)
        gaps = (others.score[theirs] - 0.5).round(10)
        return cls(people.item[own], people.first[own], people.second[own], gaps, people.score[own])

    @property
    def choices(self) -> Floats:
        """1 where most people chose the first, -1 where most chose the second, and 0 for a tie."""
        return np.sign(self.shares - 0.5)

    def turned(self, which: Flags) -> "ComparedPairs":
        """With the two sides of those pairs exchanged."""
        return ComparedPairs(
            self.item,
            np.where(which, self.second, self.first),
            np.where(which, self.first, self.second),
            np.where(which, -self.gaps, self.gaps),
            np.where(which, 1 - self.shares, self.shares).round(10),
        )

    def mean_leads(self, leads: Floats, shape: tuple[int, ...]) -> Floats:
        """[system, item]: each output's mean over its pairs, from the first side's lead in each. NaN if it has none."""
        cells = np.concatenate([self.first, self.second]) * shape[1] + np.tile(self.item, 2)
        compared, means = group_means(cells, np.concatenate([leads, -leads]))
        table = np.full(shape, np.nan)
        table.flat[compared] = means
        return table


def _keys(comparisons: Comparisons, systems: int) -> Ints:
    lower = np.minimum(comparisons.first, comparisons.second)
    higher = np.maximum(comparisons.first, comparisons.second)
    return (comparisons.item * systems + lower) * systems + higher


def distinct(comparisons: Comparisons, systems: int) -> Comparisons:
    """With the lower row first. Samples of the same two systems make one pair, as a metric averages their scores."""
    shares = np.where(comparisons.first < comparisons.second, comparisons.score, 1 - comparisons.score)
    keys, means = group_means(_keys(comparisons, systems), shares)
    items, pair = np.divmod(keys, systems**2)
    first, second = np.divmod(pair, systems)
    return Comparisons(items, first, second, means.round(10))


def credits(statistic: str, gaps: Floats, choices: Floats, threshold: float = 0.0) -> Floats:
    """What each pair adds to a statistic that is their mean. NaN where it does not count.

    Kendall's tau is (concordant - discordant) / the pairs in which people chose one. A metric's tie counts as neither,
    so every metric is judged on the same pairs. This is Somers' D of the metric on people's choices.
    """
    verdicts = signs_beyond(gaps, threshold)
    if statistic == "kendall":
        return np.where(choices == 0, np.nan, verdicts * choices)
    return np.asarray(verdicts == choices, float)


def tie_threshold(gaps: Floats, choices: Floats, weights: Floats) -> float:
    """For acc23: the smallest that maximises the weighted accuracy, once gaps up to it are called ties."""
    gains = credits("accuracy", gaps, choices, np.inf) - credits("accuracy", gaps, choices)
    thresholds, levels = np.unique(np.append(np.abs(gaps), 0), return_inverse=True)
    totals = np.cumsum(np.bincount(levels[:-1], gains * weights, len(thresholds)))
    return float(thresholds[np.argmax(totals >= totals.max() - ACCURACY_ROUNDING * weights.sum())])


class Tally(NamedTuple):
    """Two systems' record against each other by one side's verdicts, as [draw, meeting]."""

    # The first system's wins, less its losses.
    leads: Floats
    # The pairs that were no tie.
    decided: Floats

    def p_values(self) -> Floats:
        """That the first is better, by the sign test's normal limit."""
        from scipy.special import ndtr

        return np.asarray(ndtr(np.nan_to_num(divide_or_nan(self.leads, np.sqrt(self.decided)))))


class Meetings(NamedTuple):
    """The pairs of systems that met. The metric picks a winner in each of people's pairs, and both are tallied alike.

    Draw 0 has every item once. The others resample the items or documents.
    """

    first: Ints
    second: Ints
    # [draw, meeting]: how many pairs of outputs.
    games: Floats
    metric: Tally
    human: Tally

    @classmethod
    def of(cls, pairs: ComparedPairs, units: Ints, draws: int) -> "Meetings":
        """With that many draws besides draw 0. `units` has each item's document, or a number of its own."""
        from scipy.sparse import csr_array

        systems = int(pairs.second.max()) + 1
        keys, meeting = np.unique(pairs.first * systems + pairs.second, return_inverse=True)
        unit = renumbered(units[pairs.item])
        count = int(unit.max()) + 1
        weights = np.vstack([np.ones(count), *draw_counts(count, draws, seed=0)])

        def summed(per_pair: Floats) -> Floats:
            return np.asarray(weights @ csr_array((per_pair, (unit, meeting))))

        def tally(verdicts: Floats) -> Tally:
            return Tally(summed(verdicts), summed(np.abs(verdicts)))

        games = summed(np.ones(len(meeting)))
        return cls(keys // systems, keys % systems, games, tally(np.sign(pairs.gaps)), tally(pairs.choices))

    def credits(self, statistic: str) -> Floats:
        """[draw, meeting]: what each adds to a statistic that is their mean. NaN where it does not count."""
        if statistic == "spa":
            earned = 1 - np.abs(self.metric.p_values() - self.human.p_values())
        else:
            gaps = self.metric.leads / self.games.clip(1)
            choices = np.sign(self.human.leads)
            threshold = tie_threshold(gaps[0], choices[0], np.ones(len(self.first))) if statistic == "acc23" else 0.0
            earned = credits(statistic, gaps, choices, threshold)
        return np.where(self.games > 0, earned, np.nan)

    def win_shares(self, tally: Tally, systems: int) -> Floats:
        """[draw, system]: the percentage of its pairs that each won, with a tie as half."""

        def totals(as_first: Floats, as_second: Floats) -> Floats:
            both = np.bincount(self.first, as_first, systems) + np.bincount(self.second, as_second, systems)
            return np.asarray(both, float)

        leads = np.array([totals(own, -own) for own in tally.leads])
        games = np.array([totals(own, own) for own in self.games])
        return 50 + 50 * divide_or_nan(leads, games)
