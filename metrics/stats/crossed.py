"""Scores of systems that met different items and raters: score = system + item + rater + noise.

Items are fixed effects, so a system gains nothing by having easy ones. Raters are random effects, so one who gave few
ratings is only partly taken at their word. The estimates are those of Henderson's mixed-model equations. The variance
from items or documents is a cluster-robust one, which assumes nothing about the noise within a unit. The raters' is
added to it.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from metrics.arrays import Floats, Ints
from metrics.stats.floats import divide_or_nan, merge_rounding
from metrics.stats.grouping import Groups, cross_table, gram
from metrics.stats.jackknife import jackknife_df
from metrics.stats.observations import Observations, busiest_raters, rater_shares, recurring_raters
from metrics.stats.rater_variance import Component, RaterEvidence, across_units, strictness_variance, taste_in_ratings
from metrics.stats.variance import Figures, Source, doubt_of

# Only the busiest get an effect of their own. The others' strictness still counts as chance.
MOST_FITTED_RATERS = 2000
# Keeps the equations well conditioned where ratings have no noise. In ratings' weights.
_LEAST_SHRINKAGE = 1e-3
# Means that differ by a smaller share are equal but for the fit's rounding.
_FIT_ERROR = 1e-10


class RaterVariances(NamedTuple):
    """How far raters differ in their strictness, and in their taste for single systems."""

    # None where the design cannot show it, as with one rater.
    strictness: Component | None
    taste: Component


class _Solution(NamedTuple):
    # The systems', and then the fitted raters'.
    effects: Floats
    # [system, effect]: what turns the normal equations' totals into the adjusted means.
    weights: Floats


class CrossedFit:
    """For systems that are all linked by shared items.

    `units` has for each item what counts as drawn by chance: its document, or else its own number. `documents` are
    given also where they are not the units, so that a system's luck on one document is not taken for its rater's taste.
    The raters' variances are estimated unless they are `known`.
    """

    def __init__(
        self,
        observations: Observations,
        units: Ints,
        documents: Ints | None = None,
        known: RaterVariances | None = None,
    ) -> None:
        self.observations = observations
        self.known = known
        self.document = (units if documents is None else documents)[observations.item]
        self.system_count = int(observations.system.max()) + 1
        self.unit_count = int(units.max()) + 1
        self.unit = units[observations.item]
        self.items = Groups(observations.item)
        self.item_weights = self.items.sums(observations.weight)
        self.recurring = recurring_raters(observations)
        self.fitted_raters = busiest_raters(observations, self.recurring, MOST_FITTED_RATERS)

        # The design has a column for each system, and then one for each fitted rater.
        rows = np.arange(len(observations.score))
        self.design = cross_table(rows, observations.system, np.ones(len(rows)), (len(rows), self.system_count))
        if len(self.fitted_raters):
            from scipy.sparse import hstack

            raters = cross_table(rows, observations.rater, np.ones(len(rows)), (len(rows), observations.rater_count))
            self.design = hstack([self.design, raters[:, self.fitted_raters]], format="csr")
        shares = observations.weight / self.item_weights[self.items.of_row]
        self.item_design = cross_table(self.items.of_row, rows, shares, (len(self.items), len(rows))) @ self.design

        # The normal equations, with the items' effects eliminated.
        weighted = self.design.multiply(observations.weight[:, None]).tocsr()
        self.information = (self.design.T @ weighted).toarray()
        self.information -= gram(self.item_design.multiply(np.sqrt(self.item_weights)[:, None]).tocsr())
        # Only the systems' differences are determined, so their sum is pinned.
        self.information[: self.system_count, : self.system_count] += 1
        self.totals = weighted.T @ self._centred(observations.score)

    def _item_means(self, values: Floats) -> Floats:
        return self.items.sums(self.observations.weight * values) / self.item_weights

    def _centred(self, values: Floats) -> Floats:
        return values - self._item_means(values)[self.items.of_row]

    @cached_property
    def _effects_without_raters(self) -> Floats:
        systems = slice(self.system_count)
        return np.asarray(np.linalg.solve(self.information[systems, systems], self.totals[systems]))

    @cached_property
    def _within_items(self) -> RaterEvidence:
        """What raters who met the same items show of their strictness."""
        observations = self.observations
        systems = slice(self.system_count)
        raters = slice(self.system_count, None)
        mixed = self.information[raters, systems]
        explained = mixed @ np.linalg.solve(self.information[systems, systems], mixed.T)
        residuals = self._centred(observations.score - self._effects_without_raters[observations.system])
        return RaterEvidence(
            information=self.information[raters, raters] - explained,
            totals=self.totals[raters] - mixed @ self._effects_without_raters,
            squares=float(observations.weight @ residuals**2),
            degrees_of_freedom=len(residuals) - len(self.items) - self.system_count + 1,
            typical_weight=float(observations.weight.mean()),
        )

    @cached_property
    def _between_items(self) -> RaterEvidence:
        """What the items' means show of it. That is all there is where each item has one rater."""
        observations = self.observations
        means = self._item_means(observations.score - self._effects_without_raters[observations.system])
        residuals = means - means.mean()
        shares = self.item_design[:, self.system_count :]
        usual_shares = shares.mean(axis=0)
        return RaterEvidence(
            information=gram(shares) - len(means) * np.outer(usual_shares, usual_shares),
            totals=shares.T @ residuals,
            squares=float(residuals @ residuals),
            degrees_of_freedom=len(means) - 1,
            typical_weight=1,
        )

    @cached_property
    def strictness(self) -> Component | None:
        """The variance of the raters' strictness. None where the design cannot show it, as with one rater."""
        if self.known:
            return self.known.strictness
        if not len(self.fitted_raters):
            return Component(0, np.inf)
        return strictness_variance([self._within_items, self._between_items])

    @cached_property
    def _shrinkage(self) -> float:
        """The ridge on the raters' effects: the variance of the noise over that of strictness."""
        if not (self.strictness and self.strictness.variance and len(self.fitted_raters)):
            return np.inf
        noise = self._within_items.noise_beside(self.strictness.variance)
        # Where few raters leave their variance in doubt, it is safer to take them at their word.
        variance = self.strictness.variance * float(1 + doubt_of(self.strictness.degrees_of_freedom))
        return max(noise / variance, _LEAST_SHRINKAGE * self._within_items.typical_weight)

    @cached_property
    def _solution(self) -> _Solution:
        width = len(self.totals)
        used = slice(width if np.isfinite(self._shrinkage) else self.system_count)
        ridge = np.where(np.arange(width) < self.system_count, 0, self._shrinkage)
        # An adjusted mean is its system's effect, less what the design's effects add to the items' means on average.
        targets = np.eye(self.system_count, width) - self.item_design.mean(axis=0)
        solved = np.zeros((width, 1 + self.system_count))
        solved[used] = np.linalg.solve(
            self.information[used, used] + np.diag(ridge[used]), np.column_stack([self.totals, targets.T])[used]
        )
        return _Solution(effects=solved[:, 0], weights=solved[:, 1:].T)

    @cached_property
    def _remainders(self) -> Floats:
        """Each score without its system's and its rater's effect."""
        return np.asarray(self.observations.score - self.design @ self._solution.effects)

    @cached_property
    def taste(self) -> Component:
        """The variance of a rater's own liking for a system."""
        if self.known:
            return self.known.taste
        if not len(self.fitted_raters):
            return Component(0, np.inf)
        system, _, rater, weight, *_ = self.observations
        quality = self._solution.effects[: self.system_count]
        # Where a rater mostly meets a system in one document, the two cannot be told apart, and both count as taste.
        cells = Groups(system, rater)
        by_document = across_units(cells, self.document, weight).sum()
        by_unit = across_units(cells, self.unit, weight).sum()
        unit = self.document if by_document > by_unit / 2 + _FIT_ERROR else self.unit
        return taste_in_ratings(system, rater, unit, weight, self._centred(self._remainders), quality)

    @cached_property
    def exposure(self) -> Floats:
        """[system, rater]: how far each adjusted mean would move if that rater gave one point more throughout."""
        observations = self.observations
        weights = self._solution.weights
        if not observations.rater_count:
            return np.zeros((self.system_count, 0))
        rows = np.arange(len(self.unit))
        ratings = cross_table(rows, observations.rater, observations.weight, (len(rows), observations.rater_count))
        by_item = cross_table(
            self.items.of_row, observations.rater, observations.weight, (len(self.items), observations.rater_count)
        )
        through_items = 1 / (len(self.items) * self.item_weights) - weights @ self.item_design.T
        exposure = weights @ (self.design.T @ ratings) + through_items @ by_item
        return np.asarray(exposure * self.recurring)

    @cached_property
    def adjusted(self) -> Figures:
        """The mean that each system would have on all the items, from raters of average strictness."""
        observations = self.observations
        values = self._solution.effects[: self.system_count] + self._item_means(self._remainders).mean()
        strictness = self.strictness or Component(0, np.inf)
        taste_errors = np.sqrt(self.taste.variance * rater_shares(observations, self.unit).unseen)
        return Figures(
            values=merge_rounding(values, _FIT_ERROR),
            items=np.bincount(observations.system, observations.weight).round().astype(int),
            units=self._unit_source(),
            strictness=strictness.source(np.sqrt(strictness.variance) * self.exposure),
            taste=self.taste.source(np.diag(taste_errors)),
        )

    def _unit_source(self) -> Source:
        """On complete data with no raters, this is the jackknife of each system's mean."""
        observations = self.observations
        shape = (self.system_count, self.unit_count)
        sizes = cross_table(observations.system, self.unit, observations.weight, shape).toarray().round(9)
        residuals = self._restored(self._centred(self._remainders))
        residuals = self._centred(residuals * _jackknife_factors(sizes)[observations.system, self.unit])
        rows = np.arange(len(residuals))
        by_unit = cross_table(rows, self.unit, observations.weight * residuals, (len(rows), self.unit_count))
        influence = self._solution.weights @ (self.design.T @ by_unit)

        # Which items were drawn also moves all the systems together.
        difficulties = self._item_means(self._remainders)
        unit_of_item = self.unit[self.items.first]
        unit_sizes = np.bincount(unit_of_item, minlength=self.unit_count).astype(float)
        common = np.bincount(unit_of_item, difficulties - difficulties.mean(), self.unit_count) / len(self.items)
        influence += common * _jackknife_factors(unit_sizes[None])
        used = unit_sizes > 0
        influence[:, used] -= influence[:, used].mean(axis=1, keepdims=True)
        # Rounding is no variation.
        influence[np.abs(influence) < 1e-13 * np.abs(observations.score).max()] = 0
        degrees_of_freedom = jackknife_df(sizes)
        influence[degrees_of_freedom == 0] = np.nan
        return Source(influence, degrees_of_freedom)

    def _restored(self, residuals: Floats) -> Floats:
        """A rater's effect soaks up a part of their noise in each unit. This puts it back (Bell and McCaffrey 2002)."""
        if not np.isfinite(self._shrinkage):
            return residuals
        _, _, rater, weight, *_ = self.observations
        sittings = Groups(rater, self.unit)
        sitting_weights = sittings.totals(weight)
        leverage = sitting_weights / (np.bincount(rater, weight)[rater] + self._shrinkage)
        leverage *= np.isin(rater, self.fitted_raters)
        means = sittings.totals(weight * residuals) / sitting_weights
        return np.asarray(residuals + means * (1 / np.sqrt(1 - leverage) - 1))


def _jackknife_factors(sizes: Floats) -> Floats:
    """From [row, unit] sizes: what turns a unit's sum of residuals into its jackknife influence on a mean."""
    unit_counts = (sizes > 0).sum(axis=1, keepdims=True)
    rest = 1 - sizes / sizes.sum(axis=1, keepdims=True)
    return np.nan_to_num(divide_or_nan(np.sqrt((unit_counts - 1) / unit_counts), rest))
