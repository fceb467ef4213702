"""Single ratings or scores as rows, and what follows from who rated what."""

from typing import NamedTuple

import numpy as np

from metrics.arrays import Flags, Floats, Ints
from metrics.stats.floats import divide_or_nan, renumbered
from metrics.stats.grouping import Groups, cross_table
from metrics.stats.ordering import group_hashes


class Observations(NamedTuple):
    """One row for each rating, or for each score of a metric. Systems, items and raters are numbered from 0."""

    system: Ints
    item: Ints
    rater: Ints
    # Those of one system on one item add up to 1.
    weight: Floats
    score: Floats
    rater_count: int

    @classmethod
    def of_scores(cls, scores: Floats) -> "Observations":
        """From [system, item] scores that no rater gave."""
        system, item = np.nonzero(~np.isnan(scores))
        return cls(system, item, np.zeros(len(item), int), np.ones(len(item)), scores[system, item], rater_count=0)

    def where(self, kept: Flags) -> "Observations":
        """Only those rows."""
        return Observations(
            self.system[kept], self.item[kept], self.rater[kept], self.weight[kept], self.score[kept], self.rater_count
        )

    def of_systems(self, chosen: Flags) -> "Observations":
        """Only those systems' rows, with the systems numbered anew."""
        kept = self.where(chosen[self.system])
        return kept._replace(system=(np.cumsum(chosen) - 1)[kept.system])


class RaterShares(NamedTuple):
    """How far each system's plain mean depends on single raters."""

    # [system, rater]: each rater's share in a system's plain mean.
    shares: Floats
    # For each system, the variance that raters' effects of variance 1 give that mean, beyond what its units show.
    unseen: Floats


def rater_shares(observations: Observations, unit: Ints, system_count: int = 0) -> RaterShares:
    """Each rater's share in each system's mean. `unit` is each observation's item or document.

    Raters who change from unit to unit are partly in the units' variance already.
    """
    system, _, rater, weight, _, rater_count = observations
    system_count = max(system_count, int(system.max(initial=-1)) + 1)
    if not rater_count:
        return RaterShares(np.zeros((system_count, 0)), np.zeros(system_count))
    share = weight / np.bincount(system, weight)[system]
    shares = cross_table(system, rater, share, (system_count, rater_count)).toarray()
    own_units = Groups(system, unit)
    unit_share = own_units.totals(share)
    whole = (shares**2).sum(axis=1)

    def by_system(values: Floats) -> Floats:
        return np.bincount(system, share * values, system_count).astype(float)

    within_units = by_system(Groups(own_units.of_row, rater).totals(share))
    seen = within_units - 2 * by_system(shares[system, rater] * unit_share) + whole * by_system(unit_share)
    unit_counts = np.bincount(system[own_units.first], minlength=system_count)
    seen *= np.nan_to_num(divide_or_nan(unit_counts, unit_counts - 1))
    # Rounding is no variation.
    return RaterShares(shares, np.where(whole - seen > 1e-12, whole - seen, 0))


def recurring_raters(observations: Observations) -> Flags:
    """Those who rated several items. Anyone else's strictness is just noise of their one item."""
    if not observations.rater_count:
        return np.zeros(0, bool)
    met = Groups(observations.rater, observations.item)
    return np.bincount(observations.rater[met.first], minlength=observations.rater_count) > 1


def busiest_raters(observations: Observations, candidates: Flags, count: int) -> Ints:
    """The candidates with the most ratings, at most `count` of them, in the order of their numbers."""
    if not candidates.any():
        return np.zeros(0, int)
    counts = np.bincount(observations.rater)
    # Among the equally busy, their ratings choose, and not their names.
    hashes = group_hashes(observations.rater, renumbered(observations.score.round(9)))
    order = np.lexsort((hashes, -counts))
    return np.sort(order[candidates[order]][:count])
