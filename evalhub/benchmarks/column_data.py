"""A column's scores, with what they rest on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from metrics.arrays import Flags, Floats, Ints
from metrics.stats.analysis import (
    Analysis,
    analyse_preferences,
    analyse_race,
    analyse_ratings,
    analyse_scores,
    rater_variances,
)
from metrics.stats.bradley_terry import Answers, Comparisons, win_rates
from metrics.stats.crossed import RaterVariances
from metrics.stats.floats import divide_or_nan, present
from metrics.stats.intervals import Ends
from metrics.stats.jackknife import Aggregate, Sample, plain_mean
from metrics.stats.observations import Observations
from metrics.stats.race import Estimates

# Indices into the list of systems that a column was made for. None is all of them.
Rows = Sequence[int] | None
# For each flag, the positions of the items that it applies to. One with none applies to the whole score.
Flagged = dict[str, Sequence[int]]


@dataclass
class ColumnData:
    """One row for each system. NaN is missing."""

    values: Floats
    # Of the samples' own scores.
    spreads: Floats
    # [system, item]
    per_item: Floats
    # [system, item, width]. `aggregate` turns their means over some number of items into a score.
    statistics: Floats
    aggregate: Aggregate = plain_mean
    # For each system. Empty where there are no flags.
    flags: list[Flagged] = field(default_factory=list)
    # Where the scores come from ratings: who gave which.
    ratings: Observations | None = None
    # And, on a part of the items, how far the raters differ on all of them.
    known_of_raters: RaterVariances | None = None
    # Where they come from preferences: each pair of outputs that was compared, and each answer on one.
    comparisons: Comparisons | None = None
    answers: Answers | None = None
    # Where the ratings decided what was rated next, so that fixed-sample intervals and tests would be wrong: the
    # estimates from the chosen items, or from all.
    sequential: Callable[[Flags | None], Estimates] | None = None
    # Where the values themselves do not rank the systems: higher is better, and NaN has no rank.
    merits: Floats | None = None

    @classmethod
    def of_means(cls, per_item: Floats) -> "ColumnData":
        """For a score that is the plain mean of [system, item] values."""
        values = divide_or_nan(np.nansum(per_item, axis=1), present(per_item).sum(axis=1))
        spreads = np.full(len(values), np.nan)
        return cls(values, spreads, per_item, statistics=per_item[..., None])

    @property
    def covered(self) -> Flags:
        """[system, item]: whether the system has a score there."""
        return np.asarray(~np.isnan(self.statistics[..., 0]))

    @cached_property
    def _rater_variances(self) -> RaterVariances | None:
        if self.known_of_raters:
            return self.known_of_raters
        return rater_variances(self.ratings, self.covered) if self.ratings else None

    def leads(self, first: int, second: int) -> Floats:
        """How much higher the first row is on each item. With preferences, only their direct comparisons count."""
        if not self.comparisons:
            return np.asarray(self.per_item[first] - self.per_item[second])
        item, left, right, score = self.comparisons
        first_on_left = (left == first) & (right == second)
        first_on_right = (left == second) & (right == first)
        sides = np.select([first_on_left, first_on_right], [1.0, -1.0])
        item_count = self.per_item.shape[1]
        # From 1 where the left output won to -1 where the right one did.
        left_leads = 2 * score - 1
        # Rounded, so that wins and losses that cancel give exactly 0.
        net_wins = np.bincount(item, sides * left_leads, item_count).round(10)
        comparison_counts = np.bincount(item, np.abs(sides), item_count)
        return divide_or_nan(net_wins, comparison_counts)

    def sample(self, documents: Ints | None) -> Sample:
        """What is resampled: the items, or with their documents, those."""
        return Sample(self.statistics, self.aggregate, documents)

    def analysis(self, ends: Ends, documents: Ints | None, *, by_document: bool) -> Analysis:
        """`by_document` makes it hold for new documents, and not only for these."""
        sample = self.sample(documents if by_document else None)
        if self.sequential:
            return analyse_race(sample, self.sequential(None), ends, self.values)
        if self.answers:
            return analyse_preferences(self.answers, sample.covered, sample.units)
        if self.ratings:
            return analyse_ratings(sample, self.ratings, ends, self.values, documents, self.known_of_raters)
        return analyse_scores(sample, ends, self.values)

    def of_rows(self, rows: Rows) -> "ColumnData":
        """Only the scores, without what they rest on."""
        if rows is None:
            return self
        chosen = list(rows)
        return ColumnData(
            self.values[chosen], self.spreads[chosen], self.per_item[chosen], self.statistics[chosen], self.aggregate
        )

    def on_items(self, chosen: Flags) -> "ColumnData":
        """With NaN for the other items. A score that was given for the whole system rests on them too, and goes."""
        per_item = np.where(chosen, self.per_item, np.nan)
        statistics = np.where(chosen[:, None], self.statistics, np.nan)
        return self._part(chosen, per_item, statistics, np.arange(len(chosen)))

    def slice(self, chosen: Flags) -> "ColumnData":
        """The same, with the other items dropped and these numbered anew."""
        return self._part(chosen, self.per_item[:, chosen], self.statistics[:, chosen], np.cumsum(chosen) - 1)

    def _part(self, chosen: Flags, per_item: Floats, statistics: Floats, numbers: Ints) -> "ColumnData":
        """`numbers` has the new position of each chosen item."""
        unknown = np.full(len(self.values), np.nan)
        part = replace(self, values=unknown.copy(), spreads=unknown, per_item=per_item, statistics=statistics)
        part.flags = [_flags_on(own, chosen, numbers) for own in self.flags]
        if self.ratings:
            ratings = self.ratings.where(chosen[self.ratings.item])
            part.ratings = ratings._replace(item=numbers[ratings.item])
            part.known_of_raters = self._rater_variances
        if estimate := self.sequential:
            part.sequential = lambda subset: estimate(chosen if subset is None else chosen & subset)
        if self.answers and self.comparisons:
            answers = self.answers.where(chosen[self.answers.comparisons.item])
            part.answers = answers._replace(comparisons=_renumbered(answers.comparisons, numbers))
            part.comparisons = _renumbered(self.comparisons.where(chosen[self.comparisons.item]), numbers)
            part.values = win_rates(part.answers, len(self.values))
            return part
        counts = part.covered.sum(axis=1)
        scored = counts > 0
        if scored.any():
            means = np.nansum(statistics[scored], axis=1) / counts[scored, None]
            part.values[scored] = self.aggregate(means, counts[scored])
        return part


def _flags_on(flags: Flagged, chosen: Flags, numbers: Ints) -> Flagged:
    kept: Flagged = {}
    for flag, positions in flags.items():
        own = [int(numbers[position]) for position in positions if chosen[position]]
        if own or not positions:
            kept[flag] = own
    return kept


def _renumbered(comparisons: Comparisons, numbers: Ints) -> Comparisons:
    return comparisons._replace(item=numbers[comparisons.item])
