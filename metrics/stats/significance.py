"""Tests of the difference between two systems."""

from collections.abc import Iterator, Sequence
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from metrics.arrays import Floats, Ints
from metrics.stats.floats import ROUNDING, divide_or_nan, present
from metrics.stats.jackknife import Jackknife, Sample, t_quantile
from metrics.stats.variance import Figures

LEVEL = 0.05
_POWER = 0.8
# The standard errors that a difference needs for that power at that level, where they are known exactly.
_NEEDED_ERRORS = 2.8
_MOST_GROUPS_WORTH_NAMING = 1e8
# Five items that all favour one side do so by chance one time in sixteen.
_FEWEST_TO_TELL = 6
# With an error below this share of the difference, the items are taken not to vary.
_NO_VARIATION = 1e-4


class PairedTests(NamedTuple):
    """Each field is [system, system], and is about the row minus the column."""

    differences: Floats
    errors: Floats
    degrees_of_freedom: Floats
    # How many items both have.
    items: Floats
    # Two-sided, and not corrected.
    p_values: Floats

    @property
    def margins(self) -> Floats:
        """Half the width of each 95% interval."""
        return self.errors * t_quantile(self.degrees_of_freedom)


def t_test(differences: Floats, errors: Floats, degrees_of_freedom: Floats) -> Floats:
    """Two-sided p-values of Student's t. NaN without an error or a degree of freedom."""
    from scipy.special import stdtr

    # A difference with no error at all gets a vast t, but one whose square is still finite.
    t = np.where(differences == 0, 0, np.abs(differences) / np.maximum(errors, 1e-300)).clip(max=1e150)
    usable = np.where((degrees_of_freedom > 0) & present(errors), degrees_of_freedom, np.nan)
    return np.asarray(2 * stdtr(usable, -t))


def shared_items(sample: Sample) -> Iterator[tuple[list[int], list[int], Ints]]:
    """Blocks of pairs: two lists of systems, and the items that each of the first has with each of the second."""
    alike: dict[bytes, list[int]] = {}
    for row, covered in enumerate(sample.covered):
        alike.setdefault(covered.tobytes(), []).append(row)
    for first, second in combinations_with_replacement(alike.values(), 2):
        items = np.flatnonzero(sample.covered[first[0]] & sample.covered[second[0]])
        if len(items):
            yield first, second, items


def paired_tests(sample: Sample) -> PairedTests:
    """Student's t on the jackknife of each difference, on the items that both systems have.

    Example:
        >>> scores = np.array([[60.0, 72, 65, 80, 58, 77, 69, 74], [55, 61, 60, 71, 50, 70, 66, np.nan]])
        >>> tests = paired_tests(Sample(scores[..., None]))
        >>> [round(float(table[0, 1]), 3) for table in (tests.differences, tests.items, tests.p_values)]
        [6.857, 7.0, 0.016]
    """
    whole = sample.whole
    systems = len(sample.statistics)
    differences, errors, degrees_of_freedom, counts = np.full((4, systems, systems), np.nan)

    def jackknife_on(rows: list[int], items: Ints) -> Jackknife:
        has_no_other_items = len(items) == whole.items[rows[0]]
        if has_no_other_items:
            return Jackknife._make(field[rows] for field in whole)
        return sample.jackknife(rows, items)

    for first_rows, second_rows, items in shared_items(sample):
        first = jackknife_on(first_rows, items)
        second = jackknife_on(second_rows, items)
        if first.influence.shape[1] != second.influence.shape[1]:
            # One has a column for every group, and the other only for the shared ones.
            first = sample.jackknife(first_rows, items)
            second = sample.jackknife(second_rows, items)
        block = np.ix_(first_rows, second_rows)
        mirrored = np.ix_(second_rows, first_rows)
        block_differences = _all_differences(first.values, second.values)
        differences[block] = block_differences
        differences[mirrored] = -block_differences.T
        for table, values in (
            (errors, _errors_of_differences(first, second)),
            (degrees_of_freedom, np.minimum.outer(first.degrees_of_freedom, second.degrees_of_freedom)),
            (counts, np.minimum.outer(first.items, second.items)),
        ):
            table[block] = values
            table[mirrored] = values.T
    return _t_tests(
        differences, errors, degrees_of_freedom, unit_df=degrees_of_freedom, items=counts, shared_items=counts
    )


def tests_of_figures(figures: Figures, shared_items: Floats) -> PairedTests:
    """Student's t on each difference of figures that were fitted together."""
    errors, degrees_of_freedom = figures.errors_of_differences()
    unit_df = np.minimum.outer(figures.units.degrees_of_freedom, figures.units.degrees_of_freedom)
    fewer_items = np.minimum.outer(figures.items, figures.items).astype(float)
    differences = _all_differences(figures.values, figures.values)
    return _t_tests(differences, errors, degrees_of_freedom, unit_df, fewer_items, shared_items)


def _t_tests(
    differences: Floats,
    errors: Floats,
    degrees_of_freedom: Floats,
    unit_df: Floats,
    items: Floats,
    shared_items: Floats,
) -> PairedTests:
    # No test can do better than that every item favours one side. Whole documents say more, unless nothing varies.
    by_signs = (unit_df + 1 == items) | (errors <= _NO_VARIATION * np.abs(differences))
    by_t = t_test(differences, errors, degrees_of_freedom)
    p_values = np.maximum(by_t, np.where(by_signs, 0.5**unit_df, 0))
    # There the interval would claim what the test denies.
    errors[(by_t < LEVEL) & (p_values >= LEVEL)] = np.nan
    np.fill_diagonal(p_values, np.nan)
    return PairedTests(differences, errors, degrees_of_freedom, shared_items, p_values)


def _all_differences(first: Floats, second: Floats) -> Floats:
    differences = np.subtract.outer(first, second)
    differences[np.abs(differences) <= ROUNDING * np.abs(second)] = 0
    return np.asarray(differences)


def _errors_of_differences(first: Jackknife, second: Jackknife) -> Floats:
    apart = np.add.outer(first.errors**2, second.errors**2)
    variances = apart - 2 * first.influence @ second.influence.T
    # Rounding is no variation.
    return np.sqrt(np.where(variances <= ROUNDING * apart, 0, variances))


def across_tracks(tracks: Sequence[PairedTests]) -> PairedTests:
    """The tests of the mean over independent benchmarks, with Welch and Satterthwaite's degrees of freedom."""
    differences, errors, degrees_of_freedom, items, _ = (np.stack(field) for field in zip(*tracks, strict=True))
    variances = (errors**2).sum(axis=0)
    welch = divide_or_nan(variances**2, divide_or_nan(errors**4, degrees_of_freedom).sum(axis=0))
    pooled = np.where(variances > 0, welch, degrees_of_freedom.sum(axis=0))
    mean = differences.mean(axis=0)
    error = np.sqrt(variances) / len(tracks)
    p_values = np.maximum(t_test(mean, error, pooled), 0.5 ** (items.sum(axis=0) - 1))
    np.fill_diagonal(p_values, np.nan)
    return PairedTests(mean, error, pooled, items.sum(axis=0), p_values)


def groups_needed(difference: float, error: float, groups: int) -> int | None:
    """How many items or documents in all would show this difference four times in five, if it is the true one.

    Args:
        difference: The difference that was seen.
        error: Its standard error.
        groups: The number of items or documents that it was seen on.

    Returns:
        The number, or None where there is no difference, no error, or no number within reach.

    Example:
        >>> groups_needed(difference=1.0, error=1.0, groups=100)
        787
    """
    if not difference or not error > 0 or groups < 2:
        return None
    if groups * (error / difference) ** 2 > _MOST_GROUPS_WORTH_NAMING:
        return None

    def needed_with_t_of(count: int) -> Floats:
        errors = t_quantile(count - 1) + t_quantile(count - 1, _POWER)
        return groups * (errors * error / difference) ** 2

    # The normal distribution gives too few, so the search goes up from there, by a thousandth at a time.
    needed = max(int(groups * (_NEEDED_ERRORS * error / difference) ** 2), groups + 1, _FEWEST_TO_TELL)
    while needed < needed_with_t_of(needed):
        needed += 1 + needed // 1000
    return needed
