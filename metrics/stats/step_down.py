"""Corrections for testing many pairs: step-down max-t (Westfall and Young 1993), and Holm's where that cannot be had.

Pairs that share a system rise and fall together. Max-t allows for that, and so tells more pairs apart at the same rate
of error. Each p-value is turned into a normal score, and compared with seeded normal draws of all the systems.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from metrics.arrays import Flags, Floats, Ints
from metrics.jit import kernel
from metrics.stats.floats import merge_rounding, present
from metrics.stats.variance import matrix_root, variances_of_differences

# Single precision doubles the kernel's speed.
_Singles = NDArray[np.float32]
_MOST_DRAWS = 20_000
_FEWEST_DRAWS = 2000
# Between those, the draws times the pairs.
_WORK = 4e7
# With fewer items or documents, the correlations are too poorly known.
FEWEST_UNITS = 20


class Dependence(NamedTuple):
    """How the systems' figures vary together."""

    covariance: Floats
    # The items or documents that it was estimated from.
    units: int
    # [system, system]: the pairs that it describes. Any other is corrected for as by Bonferroni.
    described: Flags


def dependence_across_tracks(tracks: Sequence[Dependence | None]) -> Dependence | None:
    """For the mean over independent benchmarks. None if any of them lacks it."""
    known = [track for track in tracks if track]
    if len(known) < len(tracks):
        return None
    covariance = np.sum([track.covariance for track in known], axis=0) / len(known) ** 2
    described = np.all([track.described for track in known], axis=0)
    return Dependence(covariance, min(track.units for track in known), described)


class Corrected(NamedTuple):
    """[system, system] p-values."""

    # The chance of calling any equal pair different stays at the level.
    over_all: Floats
    # The same, for the pairs of the row's system with the ranked ones.
    over_own: Floats


def corrected_p_values(p_values: Floats, dependence: Dependence | None, ranked: Flags) -> Corrected:
    """Correct p-values for the number of pairs that were tested.

    Args:
        p_values: [system, system], two-sided, and NaN where a pair was not tested.
        dependence: How the systems' figures vary together. Without it, the correction is Holm's.
        ranked: The systems that count in `over_own`.

    Example:
        >>> p_values = np.array([[np.nan, 0.01, 0.02], [0.01, np.nan, 0.5], [0.02, 0.5, np.nan]])
        >>> corrected_p_values(p_values, None, ranked=np.ones(3, bool)).over_all[0].tolist()
        [nan, 0.03, 0.04]
    """
    over_all, over_own = np.full((2, *p_values.shape), np.nan)
    tested = present(p_values)
    np.fill_diagonal(tested, False)
    draws, scales = _draws(np.where(tested, p_values, np.nan), dependence)

    first, second = np.nonzero(np.triu(tested))
    over_all[first, second] = _step_down(p_values, first, second, draws, scales)
    over_all[second, first] = over_all[first, second]
    for row in range(len(p_values)):
        others = np.flatnonzero(tested[row] & ranked)
        over_own[row, others] = _step_down(p_values, np.full(len(others), row), others, draws, scales)
    return Corrected(over_all, np.fmin(over_own, over_all))


def _draws(p_values: Floats, dependence: Dependence | None) -> tuple[_Singles, Floats]:
    """[system, draw] figures of equal systems, and what standardises each pair's difference: 0 for one left out."""
    nothing = np.zeros((len(p_values), 0), np.float32), np.zeros(p_values.shape)
    if not dependence or dependence.units < FEWEST_UNITS:
        return nothing
    described = dependence.described & present(p_values)
    rows = np.flatnonzero(described.any(axis=1) & present(np.diag(dependence.covariance)))
    covariance = dependence.covariance[np.ix_(rows, rows)]
    spreads = variances_of_differences(covariance)
    if len(rows) < 3 or not spreads.any():
        return nothing
    # Few units make systems look more alike than they are, so the covariance is drawn towards independence.
    trust = dependence.units / (dependence.units + len(rows))
    centring = np.eye(len(rows)) - 1 / len(rows)
    covariance = trust * centring @ covariance @ centring / spreads.mean() + (1 - trust) * np.eye(len(rows)) / 2

    count = int(np.clip(2 * _WORK / len(rows) ** 2, _FEWEST_DRAWS, _MOST_DRAWS))
    normal = np.empty((len(rows), count))
    # The data say which system gets which random numbers, and not the order of upload.
    keys = [merge_rounding(key, 1e-9) for key in (np.diag(covariance), np.nansum(p_values[rows], axis=1))]
    normal[np.lexsort(keys)] = np.random.default_rng(0).standard_normal(normal.shape)
    draws = np.zeros((len(p_values), count), np.float32)
    scales = np.zeros(p_values.shape)
    draws[rows] = matrix_root(covariance) @ normal
    scales[np.ix_(rows, rows)] = 1 / np.sqrt(variances_of_differences(covariance) + np.eye(len(rows)))
    return draws, scales * described


def _step_down(p_values: Floats, first: Ints, second: Ints, draws: _Singles, scales: Floats) -> Floats:
    """The corrected p-values of one family of pairs."""
    from scipy.special import ndtri

    order = np.argsort(p_values[first, second])
    first, second = first[order], second[order]
    raw = p_values[first, second]
    # Holm's.
    steps = raw * np.arange(len(raw), 0, -1)
    count = draws.shape[1]
    if count:
        own_scales = scales[first, second].astype(np.float32)
        reached = _draws_reaching(draws, first, second, own_scales, -ndtri(raw / 2).astype(np.float32))
        undescribed = np.cumsum((own_scales == 0)[::-1])[::-1]
        # The true value lies between the raw p and Holm's, and the draws must not say otherwise.
        steps = np.clip((reached + 1) / (count + 1) + raw * undescribed, raw, steps)
    corrected = np.empty(len(raw))
    corrected[order] = np.maximum.accumulate(steps).clip(max=1)
    return corrected


@kernel
def _draws_reaching(draws: _Singles, first: Ints, second: Ints, scales: _Singles, scores: _Singles) -> Ints:
    """For pairs from the strongest to the weakest: in how many draws that pair, or a weaker one, reaches its score."""
    largest = np.zeros(draws.shape[1], np.float32)
    reached = np.zeros(len(first), np.int64)
    for pair in range(len(first) - 1, -1, -1):
        one, other = draws[first[pair]], draws[second[pair]]
        scale = scales[pair]
        score = scores[pair]
        count = 0
        for draw in range(len(largest)):
            largest[draw] = max(largest[draw], abs(one[draw] - other[draw]) * scale)
            count += largest[draw] >= score
        reached[pair] = count
    return reached
