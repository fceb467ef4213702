"""The bootstrap over items (Efron 1979; for comparing text generators, Koehn 2004).

It measures the uncertainty that comes from the choice of items, and takes them to be independent, so where there are
documents the caller passes those as the items. It says nothing about training seeds or the choice of raters.
"""

from collections.abc import Iterator

import numpy as np

from metrics.arrays import Floats, Ints
from metrics.stats.floats import divide_or_nan, present

RESAMPLES = 1000
# A block of draws has at most so many cells, and so many draws.
BLOCK_CELLS = 1 << 23
BLOCK_DRAWS = 64
# Where systems are drawn too, a few draws of the items serve all the draws of the systems.
_FEWEST_ITEM_DRAWS = 10
_MOST_ITEM_DRAWS = 200


def draw_counts(items: int, resamples: int, seed: int, *, cells_per_draw: int = 0) -> Iterator[Floats]:
    """How often each draw takes each item, in blocks of shape [draws, items].

    A caller that needs more than `items` cells of memory for a draw says so, and gets smaller blocks of the same draws.

    Example:
        >>> (block,) = draw_counts(items=5, resamples=3, seed=0)
        >>> block.shape, block.sum(axis=1).tolist()
        ((3, 5), [5.0, 5.0, 5.0])
    """
    generator = np.random.default_rng(seed)
    fitting = BLOCK_CELLS // max(items, cells_per_draw, 1)
    block = min(max(fitting, 1), BLOCK_DRAWS)
    for start in range(0, resamples, block):
        counts = np.empty((min(block, resamples - start), items))
        for draw in counts:
            draw[:] = np.bincount(generator.integers(items, size=items), minlength=items)
        yield counts


def draw_systems(systems: int) -> Ints:
    """[resample, system]: how often each draw takes each system. The seed is not that of the items' draws."""
    return np.random.default_rng(1).multinomial(systems, np.full(systems, 1 / systems), RESAMPLES)


def affordable_item_draws(budget: float) -> int:
    """How many draws of the items go with `draw_systems`, where there is time for about `budget` of them."""
    return int(np.clip(budget, _FEWEST_ITEM_DRAWS, _MOST_ITEM_DRAWS))


def paired_item_draws(rows: int) -> Ints:
    """For each draw of the systems, its row among the draws of the items. Row 0 is the whole sample, and no draw."""
    return 1 + np.arange(RESAMPLES) % (rows - 1)


def resampled_means(statistics: Floats, *, resamples: int = RESAMPLES, seed: int = 0) -> Floats:
    """Each system's mean statistics in each draw: [systems, items, width] to [resamples, systems, width].

    The draws depend only on the number of items, `resamples` and `seed`, so separate calls are paired. An item with a
    NaN is one that the system lacks; a draw that takes none of the system's items gives NaN.

    Example:
        >>> scores = np.array([[1.0, 2.0, 3.0], [5.0, 5.0, 5.0]])
        >>> resampled_means(scores[..., None], resamples=200).shape
        (200, 2, 1)
    """
    systems, items, width = statistics.shape
    has_item = [np.asarray(present(rows).all(axis=1)) for rows in statistics]
    filled = [
        np.ascontiguousarray(rows if has.all() else np.where(has[:, None], rows, 0), dtype=np.float64)
        for rows, has in zip(statistics, has_item, strict=True)
    ]
    means = np.empty((resamples, systems, width))
    start = 0
    for counts in draw_counts(items, resamples, seed):
        block = means[start : start + len(counts)]
        # One product a system: in a joint one, rounding could depend on a system's position, and equal systems differ.
        for system, (rows, has) in enumerate(zip(filled, has_item, strict=True)):
            taken = np.full(len(counts), float(items)) if has.all() else counts @ has.astype(np.float64)
            block[:, system] = divide_or_nan(counts @ rows, taken[:, None])
        start += len(counts)
    return means


def interval(replicates: Floats) -> tuple[Floats, Floats]:
    """The 95% percentile interval along the first axis, ignoring NaN; NaN if under half of the draws are defined.

    It covers less than 95% with few items (under about 30) or very skewed scores, and has no width with one item.

    Example:
        >>> low, high = interval(np.arange(101.0)[:, None])
        >>> low.tolist(), high.tolist()
        ([2.5], [97.5])
    """
    defined = present(replicates).sum(axis=0)
    enough = np.asarray((defined > 0) & (2 * defined >= len(replicates)))
    low = np.full(enough.shape, np.nan)
    high = np.full(enough.shape, np.nan)
    if enough.any():
        low[enough], high[enough] = np.nanpercentile(replicates[:, enough], [2.5, 97.5], axis=0)
    return low, high
