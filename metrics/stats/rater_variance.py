"""How far raters differ from each other, by the method of moments.

Each estimate pools all the systems, so it has far more degrees of freedom than clustering by a few raters gives.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from metrics.arrays import Floats, Ints
from metrics.stats.floats import divide_or_nan
from metrics.stats.grouping import Groups
from metrics.stats.variance import Source, df_of, doubt_of

# A rater with so many ratings counts about a quarter as much as one with very many.
_FEW_RATINGS = 3
# An estimate of no variance at all would also claim that this is certain.
_LEAST_SHARE = 0.01
# A design that is less sensitive than this cannot show strictness at all.
_LEAST_SENSITIVITY = 1e-6


class Component(NamedTuple):
    """A variance component."""

    variance: float
    degrees_of_freedom: float

    def source(self, influence: Floats) -> Source:
        """This component as a source of chance with that influence on the systems."""
        return Source(influence, np.full(len(influence), self.degrees_of_freedom))


@dataclass
class RaterEvidence:
    """The residuals of a least-squares fit that leaves the raters out, as they bear on the raters."""

    # [rater, rater]: what is left of the raters' normal equations after that fit.
    information: Floats
    # Each rater's weighted sum of residuals.
    totals: Floats
    # The residuals' weighted sum of squares, and its degrees of freedom.
    squares: float
    degrees_of_freedom: int
    typical_weight: float

    @cached_property
    def _scales(self) -> Floats:
        return np.asarray(1 / (np.diag(self.information).clip(0) + _FEW_RATINGS * self.typical_weight))

    @cached_property
    def _covariances(self) -> tuple[Floats, Floats]:
        """Of the scaled totals: for a strictness of variance 1, and for noise of variance 1."""
        scaled = self._scales[:, None] * self.information
        return scaled @ scaled.T, scaled * self._scales

    @property
    def _expected_squares(self) -> tuple[float, float]:
        """The sum of the scaled totals' squares in the same two cases."""
        from_strictness, from_noise = self._covariances
        return np.trace(from_strictness), np.trace(from_noise)

    @cached_property
    def _sensitivity(self) -> float:
        """How fast the scaled totals' squares grow with strictness, beyond the noise that the residuals suggest."""
        if self.degrees_of_freedom < 1:
            return 0
        from_strictness, from_noise = self._expected_squares
        sensitivity = float(from_strictness - from_noise * np.trace(self.information) / self.degrees_of_freedom)
        return sensitivity if sensitivity > _LEAST_SENSITIVITY else 0

    def _error(self, variance: float, noise: float) -> float:
        from_strictness, from_noise = self._covariances
        return float(np.sqrt(2 * ((variance * from_strictness + noise * from_noise) ** 2).sum()) / self._sensitivity)

    @property
    def precision(self) -> float:
        """What the design alone promises, where strictness varies as much as the noise of one rating."""
        return 1 / self._error(1, self.typical_weight) if self._sensitivity else 0

    def noise_beside(self, variance: float) -> float:
        """The variance of the noise, if strictness has that variance."""
        return max(float(self.squares - variance * np.trace(self.information)), 0) / max(self.degrees_of_freedom, 1)

    def estimate(self) -> Component:
        """The totals' mean square, less what noise alone would give it."""
        from_strictness, from_noise = self._expected_squares
        mean_square = float(((self._scales * self.totals) ** 2).sum()) / self._sensitivity
        # Rounding is no variation.
        if mean_square < 1e-20:
            return Component(0, np.inf)
        expected_of_noise = from_noise * self.squares / self.degrees_of_freedom / self._sensitivity
        variance = max(mean_square - expected_of_noise, _LEAST_SHARE * mean_square)

        noise = self.noise_beside(variance)
        expected = (variance * from_strictness + noise * from_noise) / self._sensitivity
        degrees_of_freedom = 2 * (expected / self._error(variance, noise)) ** 2
        # The whole mean square is in doubt, and not only what is left of it.
        return Component(variance, float(df_of(doubt_of(degrees_of_freedom) * mean_square / variance)))


def strictness_variance(evidence: Sequence[RaterEvidence]) -> Component | None:
    """From the evidence that the design favours, or from the first of equals. None if none can show it."""
    best = max(evidence, key=lambda each: round(each.precision, 6))
    return best.estimate() if best.precision else None


def across_units(groups: Groups, unit: Ints, values: Floats) -> Floats:
    """For each group, the sum of the products of its values that lie in different units.

    Whatever a unit has in common drops out of these, and what lasts from unit to unit remains.
    """
    parts = Groups(groups.of_row, unit)
    within = np.bincount(groups.of_row[parts.first], parts.sums(values) ** 2, len(groups))
    return np.asarray(groups.sums(values) ** 2 - within)


def taste_in_ratings(
    system: Ints, rater: Ints, unit: Ints, weight: Floats, residual: Floats, quality: Floats
) -> Component:
    """The variance of the interaction of raters and systems, from the residuals of the additive model.

    A rater who uses more of the scale than others stretches every difference, but makes none between equal systems. So
    each rater's slope on the systems' `quality` is left out, as in Mandel's (1961) model.
    """
    cells = Groups(system, rater)
    systems = Groups(system)
    raters = Groups(rater)
    lead = quality[system] - raters.totals(weight * quality[system]) / raters.totals(weight)
    spread = raters.totals(weight * lead**2)
    # Between two systems, a slope and a taste are the same thing.
    systems_met = np.bincount(raters.of_row[cells.first])[raters.of_row]
    has_slope = (systems_met > 2) & (spread > 1e-12 * (weight @ residual**2))
    # Of length 1 for each rater.
    slope = np.where(has_slope, divide_or_nan(lead, np.sqrt(spread)), 0)

    def squares(groups: Groups) -> float:
        return float((across_units(groups, unit, weight * residual) / groups.sums(weight)).sum())

    of_slopes = across_units(raters, unit, weight * slope * residual).sum()
    # The slope that all raters share is a part of the systems' effects, and must not be taken off twice.
    common_slope = np.where(has_slope, divide_or_nan(lead, np.sqrt(weight @ (has_slope * lead**2))), 0)
    of_slopes -= across_units(Groups(np.zeros_like(rater)), unit, weight * common_slope * residual).sum()
    interaction = squares(cells) - squares(systems) - squares(raters) - of_slopes
    # The share of a cell's own effect that all this fitting leaves in the residuals.
    by_rater = 1 - cells.totals(weight) * (1 / raters.totals(weight) + slope**2)
    by_system = 1 / cells.totals(weight) - 1 / systems.totals(weight)
    expected = across_units(cells, unit, weight) * (by_rater * by_system)[cells.first]
    degrees_of_freedom = len(cells) - len(systems) - len(raters) - max(has_slope[raters.first].sum() - 1, 0) + 1
    taste = pooled_taste(interaction, expected, degrees_of_freedom, float(weight @ residual**2))
    # An estimate from a few cells can be wild, but a part of the residuals' variance is no larger than the whole.
    whole = float(weight @ residual**2 / weight.sum()) * len(cells) / max(degrees_of_freedom, 1)
    return taste._replace(variance=min(taste.variance, whole))


def pooled_taste(observed: float, expected: Floats, degrees_of_freedom: int, squares: float) -> Component:
    """`expected` has each cell's part of `observed`, for a variance of 1. `squares` tells what is mere rounding."""
    if degrees_of_freedom < 1 or expected.sum() < 1e-9 or observed <= 1e-9 * squares + 1e-20:
        return Component(0, np.inf)
    # Where a few raters did most of the work, their cells count for most.
    evenness = expected.sum() ** 2 / (expected**2).sum() / len(expected)
    return Component(float(observed / expected.sum()), max(degrees_of_freedom * float(evenness), 1))
