"""Brownian bridges over [sentence, dimension] paths."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise, zip_longest

import numpy as np

from generators.time_control.records import BridgeFit
from metrics.arrays import Floats

_LEAST_VARIANCE = 1e-6


def sample_bridge(pins: Mapping[int, Floats], step_variance: Floats | float, rng: np.random.Generator) -> Floats:
    """An exact draw of Brownian motion through the pins, from the first pin's time to the last's.

    Between two pins a and b that are T steps apart, step t has the mean (1 - t/T) a + (t/T) b, and the variance of
    t(T - t)/T steps. Free motion W becomes such a bridge as W_t - (t/T) W_T.
    """
    times = sorted(pins)
    segments = [pins[times[0]][None]]
    for start, end in pairwise(times):
        steps = end - start
        increments = rng.standard_normal((steps, len(pins[start]))) * np.sqrt(step_variance)
        motion = increments.cumsum(0)
        elapsed = np.arange(1, steps + 1)[:, None] / steps
        mean = (1 - elapsed) * pins[start] + elapsed * pins[end]
        segments.append(mean + (motion - elapsed * motion[-1]))
    return np.concatenate(segments)


def bridge_moments(path: Floats) -> tuple[Floats, Floats]:
    """The mean of the bridge between a path's ends, and its variance at the scale 1, with time running from 0 to 1."""
    time = np.linspace(0, 1, len(path))[:, None]
    mean = (1 - time) * path[0] + time * path[-1]
    return mean, time * (1 - time)


def fitted_scale(paths: Sequence[Floats], pins: Sequence[Iterable[int]] = ()) -> Floats:
    """For each dimension, the scale at which bridges stray from their means as far as these paths do.

    Each path takes the time 1, and is pinned at its ends and at its `pins`.
    The steps' own variance would give a far wider band, since much of a step is one sentence's noise.
    """
    observed = np.zeros(paths[0].shape[1])
    expected_at_scale_1 = 0.0
    for path, inner_pins in zip_longest(paths, pins, fillvalue=()):
        last = len(path) - 1
        for start, end in pairwise(sorted({0, *inner_pins, last})):
            segment = np.asarray(path[start : end + 1])
            mean, variance = bridge_moments(segment)
            observed += ((segment - mean) ** 2).sum(0)
            expected_at_scale_1 += variance.sum() * (end - start) / last
    return observed / (expected_at_scale_1 or 1)


def fitted_steps(paths: Sequence[Floats]) -> BridgeFit:
    """What the coherence metric needs: the usual ends, and the maximum-likelihood variance of a step."""
    steps_by_path = [np.diff(path, axis=0) for path in paths]
    residuals = np.concatenate([steps - steps.mean(0) for steps in steps_by_path])
    # Each path's own drift takes one degree of freedom.
    variance = (residuals**2).sum(0) / (len(residuals) - len(paths))
    return BridgeFit(
        start=np.mean([path[0] for path in paths], axis=0).tolist(),
        end=np.mean([path[-1] for path in paths], axis=0).tolist(),
        step_variance=variance.clip(_LEAST_VARIANCE).tolist(),
    )


def align(first: Floats, second: Floats) -> tuple[list[tuple[int, int]], float]:
    """Dynamic time warping: the matched sentences, in order, and the mean distance between them."""
    # Every start of Django imports this module.
    from scipy.spatial.distance import cdist

    # totals[i, j] is the cost of the cheapest alignment of the first i and the first j sentences.
    totals = np.full((len(first) + 1, len(second) + 1), np.inf)
    totals[0, 0] = 0
    for row, distances in enumerate(cdist(first, second)):
        # A cell is entered from above at some column, and then by steps to the right.
        entered = np.minimum(totals[row, 1:], totals[row, :-1]) + distances
        along = distances.cumsum()
        totals[row + 1, 1:] = along + np.minimum.accumulate(entered - along)

    pairs = []
    row, column = len(first), len(second)
    while row and column:
        pairs.append((row - 1, column - 1))
        predecessors = [(row - 1, column - 1), (row - 1, column), (row, column - 1)]
        row, column = min(predecessors, key=lambda cell: totals[cell])
    return pairs[::-1], float(totals[-1, -1] / len(pairs))
