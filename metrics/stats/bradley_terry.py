"""Strengths from paired comparisons (Bradley and Terry 1952), with a tie as half a win for each side.

The model takes preferences to be transitive. Firth's (1993) penalty keeps the strength of a system that never lost
finite. The variance is a cluster-robust one, since pairs from one item or document are not independent, and the raters'
differing tastes are added to it.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from metrics.arrays import Flags, Floats, Ints
from metrics.stats.floats import divide_or_nan, merge_rounding
from metrics.stats.grouping import Groups, cross_table, gram
from metrics.stats.jackknife import jackknife_df
from metrics.stats.ranking import largest_group
from metrics.stats.rater_variance import Component, across_units, pooled_taste
from metrics.stats.variance import Figures, Source, matrix_root, variances_of_differences

# Newton's method stops after so many steps, or at one that is shorter than this.
_STEPS = 500
_CONVERGED = 1e-13
# Rates that differ by a smaller share are equal but for the fit's rounding.
_FIT_ERROR = 1e-10


class Comparisons(NamedTuple):
    """One row for each pair of outputs, or for each answer on one."""

    item: Ints
    first: Ints
    second: Ints
    # The share that the first system won.
    score: Floats

    def where(self, kept: Flags) -> "Comparisons":
        """Only those rows."""
        return Comparisons(self.item[kept], self.first[kept], self.second[kept], self.score[kept])


class Answers(NamedTuple):
    """One row for each answer. Systems, items and raters are numbered from 0."""

    comparisons: Comparisons
    rater: Ints
    # Those on one pair of outputs add up to 1.
    weight: Floats

    def where(self, kept: Flags) -> "Answers":
        """Only those rows."""
        return Answers(self.comparisons.where(kept), self.rater[kept], self.weight[kept])


class BradleyTerry:
    """The fit to the largest group of systems that chains of comparisons link. Its arrays have only those systems."""

    def __init__(self, answers: Answers, system_count: int) -> None:
        item, first, second, score = answers.comparisons
        shape = system_count, system_count
        wins = cross_table(first, second, answers.weight * score, shape).toarray()
        wins += cross_table(second, first, answers.weight * (1 - score), shape).toarray()
        self.linked = _linked(wins)
        self.wins = wins[np.ix_(self.linked, self.linked)]
        self.games = self.wins + self.wins.T

        # Each answer once from either side.
        kept = self.linked[first]
        number = np.cumsum(self.linked) - 1
        self.system = number[np.concatenate([first[kept], second[kept]])]
        self.opponent = number[np.concatenate([second[kept], first[kept]])]
        self.won = np.concatenate([score[kept], 1 - score[kept]])
        self.item = np.tile(item[kept], 2)
        self.rater = np.tile(answers.rater[kept], 2)
        self.weight = np.tile(answers.weight[kept], 2)

    @cached_property
    def strengths(self) -> Floats:
        """By Newton's method with short steps. The penalty acts as a few tied games more (Kosmidis and Firth 2021)."""
        strengths = np.zeros(len(self.wins))
        for _ in range(_STEPS):
            chances = _chances(strengths)
            ties = _leverages(self.games, chances)
            surplus = (self.wins + ties / 2 - (self.games + ties) * chances).sum(axis=1)
            step = _inverse_information(self.games + ties, chances) @ surplus
            longest = np.abs(step).max(initial=0)
            strengths += step / max(longest, 1)
            if longest < _CONVERGED:
                break
        return strengths

    @cached_property
    def chances(self) -> Floats:
        """[system, system]: the fitted chance that the row beats the column."""
        return _chances(self.strengths)

    @cached_property
    def rates(self) -> Floats:
        """Each system's chance, in percent, of beating another drawn at random."""
        return merge_rounding(100 * (self.chances.sum(axis=1) - 0.5) / max(len(self.chances) - 1, 1), _FIT_ERROR)

    @property
    def rate_slopes(self) -> Floats:
        """[system, system]: how the row's rate changes with the column's strength."""
        return 100 * _laplacian(self.chances * self.chances.T) / (len(self.chances) - 1)

    def strength_figures(self, units: Ints) -> Figures:
        """The strengths with their sources of chance. `units` has each item's document, or else its own number.

        The penalty's influence comes after the units'.
        """
        system_count = len(self.wins)
        unit = units[self.item]
        shape = system_count, int(units.max()) + 1
        ties = _leverages(self.games, self.chances)
        inverse = _inverse_information(self.games + ties, self.chances)
        residuals = self.weight * (self.won - self.chances[self.system, self.opponent])

        sizes = cross_table(self.system, unit, self.weight, shape).toarray().round(9)
        unit_shares = sizes / sizes.sum(axis=1, keepdims=True)
        leverage = (unit_shares[self.system, unit] + unit_shares[self.opponent, unit]) / 2
        # As the jackknife would scale them.
        unit_count = sizes.any(axis=0).sum()
        restored = np.nan_to_num(divide_or_nan(residuals * np.sqrt(1 - 1 / unit_count), 1 - leverage))
        of_units = cross_table(self.system, unit, restored, shape).toarray()
        # Without the penalty's games, a system that always wins would seem to be known exactly.
        of_penalty = matrix_root(_laplacian(ties * (self.chances**2 + self.chances.T**2) / 2))
        taste, taste_root = self._taste(unit, residuals)

        met = Groups(self.system, self.item)
        return Figures(
            values=self.strengths,
            items=np.bincount(self.system[met.first]),
            units=Source(inverse @ np.hstack([of_units, of_penalty]), jackknife_df(sizes)),
            strictness=Source.absent(system_count),
            taste=taste.source(np.sqrt(taste.variance) * inverse @ taste_root),
        )

    def _taste(self, unit: Ints, residuals: Floats) -> tuple[Component, Floats]:
        """The variance of a rater's own strengths around the common ones, and how such a variance moves the wins."""
        system_count = len(self.wins)
        cells = Groups(self.system, self.rater)
        systems = Groups(self.system)
        sittings = Groups(cells.of_row, unit)
        slopes = self.weight * (self.chances * self.chances.T)[self.system, self.opponent]

        def responses(groups: Groups) -> tuple[Floats, Floats]:
            """Of the groups' wins to their rater's strengths: each group's squared length, and the products."""
            shape = len(groups), system_count
            own = cross_table(groups.of_row, self.system, slopes, shape)
            table = own - cross_table(groups.of_row, self.opponent, slopes, shape)
            return (table**2).sum(axis=1), gram(table)

        cell_lengths, cell_products = responses(cells)
        sitting_lengths, sitting_products = responses(sittings)
        lengths = cell_lengths - np.bincount(cells.of_row[sittings.first], sitting_lengths)
        remaining = 1 / cells.totals(slopes) - 1 / systems.totals(slopes)
        cell_squares = (across_units(cells, unit, residuals) / cells.sums(slopes)).sum()
        system_squares = (across_units(systems, unit, residuals) / systems.sums(slopes)).sum()
        degrees_of_freedom = len(cells) - system_count - len(np.unique(self.rater)) + 1
        taste = pooled_taste(
            cell_squares - system_squares, lengths * remaining[cells.first], degrees_of_freedom, len(unit)
        )
        return taste, matrix_root(cell_products - sitting_products)


def win_rates(answers: Answers, system_count: int) -> Floats:
    """Each system's fitted chance, in percent, of beating another. NaN outside the largest linked group.

    Args:
        answers: Every answer on a pair of outputs.
        system_count: How many systems there are, compared or not.

    Example:
        >>> zeros = np.zeros(4, int)
        >>> compared = Comparisons(np.arange(4), first=zeros, second=zeros + 1, score=np.array([1.0, 1, 1, 0]))
        >>> win_rates(Answers(compared, rater=zeros, weight=np.ones(4)), system_count=3).round().tolist()
        [70.0, 30.0, nan]
    """
    fit = BradleyTerry(answers, system_count)
    rates = np.full(system_count, np.nan)
    rates[fit.linked] = fit.rates
    return rates


def _linked(wins: Floats) -> Flags:
    games = wins + wins.T
    met = games > 0
    return largest_group(met | np.diag(met.any(axis=1)), games.sum(axis=1), wins.sum(axis=1))


def _chances(strengths: Floats) -> Floats:
    """The logistic function of each difference, in a form that cannot overflow."""
    return np.asarray(0.5 + 0.5 * np.tanh((strengths[:, None] - strengths) / 2))


def _laplacian(weights: Floats) -> Floats:
    return np.asarray(np.diag(weights.sum(axis=1)) - weights)


def _inverse_information(games: Floats, chances: Floats) -> Floats:
    # The added 1 pins the sum of the strengths, which the likelihood leaves free.
    return np.asarray(np.linalg.inv(_laplacian(games * chances * chances.T) + 1))


def _leverages(games: Floats, chances: Floats) -> Floats:
    """[system, system]: the hat value of each pair's games. They add up to the number of systems less one."""
    variances = variances_of_differences(_inverse_information(games, chances))
    return np.asarray(games * chances * chances.T * variances)
