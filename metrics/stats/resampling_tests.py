"""sacrebleu's two paired tests, from stored statistics and for many pairs at once."""

from collections.abc import Callable, Iterator
from itertools import product

import numpy as np

from metrics.arrays import Floats
from metrics.stats.bootstrap import BLOCK_CELLS, draw_counts
from metrics.stats.floats import ROUNDING
from metrics.stats.jackknife import Sample
from metrics.stats.significance import shared_items

# sacrebleu's defaults.
BOOTSTRAP_RESAMPLES = 1000
RANDOMISATION_TRIALS = 10_000
_MOST_TRIALS_AT_ONCE = 2000


class _Block:
    """Systems that have the same items."""

    def __init__(self, sample: Sample, sums: Floats, sizes: Floats) -> None:
        """`sums` is [system, group, width], and `sizes` has each group's number of items."""
        self.aggregate = sample.aggregate
        self.sizes = sizes
        self.totals = sums.sum(axis=1)
        # [group, system and width], so that one product weights all the systems.
        self.flat = np.ascontiguousarray(sums.transpose(1, 0, 2)).reshape(len(sizes), -1)
        # A mean near zero, as of standardised ratings, carries the rounding error of the terms that cancelled in it.
        self.typical_terms = np.abs(sums[..., 0]).sum(axis=1) / sizes.sum()

    def least_gap(self, scores: Floats, a: int, b: int) -> float:
        """What a draw's gap between two systems must reach, to be as large as the real one."""
        scale = max(np.abs(scores[[a, b]]).max(), self.typical_terms[[a, b]].max())
        return float(abs(scores[a] - scores[b]) - ROUNDING * scale)

    def weighted(self, weights: Floats) -> Floats:
        """The [system, row, width] sums, where each group counts as often as a row of weights says."""
        return (weights @ self.flat).reshape(len(weights), len(self.totals), -1).transpose(1, 0, 2)

    def score(self, sums: Floats, items: Floats | None = None) -> Floats:
        """The scores of sums over that many items, or else over all."""
        counts = np.broadcast_to(self.sizes.sum() if items is None else items, sums.shape[:-1]).astype(int)
        return self.aggregate(sums / counts[..., None], counts)


_Test = Callable[[_Block, list[tuple[int, int]], int], list[float]]


def _each_pair(test: _Test, sample: Sample, baseline: int | None, seed: int) -> Floats:
    """[system, system] p-values. Each pair is tested on the items that both systems have."""
    systems = len(sample.statistics)
    p_values = np.full((systems, systems), np.nan)
    for first, second, items in shared_items(sample):
        pairs = {(min(a, b), max(a, b)) for a, b in product(first, second) if a != b}
        if baseline is not None:
            pairs = {pair for pair in pairs if baseline in pair}
        if not pairs:
            continue
        rows = sorted({row for pair in pairs for row in pair})
        sums, sizes = sample.group_sums(rows, items)
        group_count = sizes.shape[1]
        if group_count < 2:
            continue
        within_block = [(rows.index(a), rows.index(b)) for a, b in pairs]
        results = test(_Block(sample, sums, sizes[0]), within_block, seed)
        for (a, b), p_value in zip(pairs, results, strict=True):
            p_values[a, b] = p_values[b, a] = p_value
    return p_values


def _bootstrap(block: _Block, pairs: list[tuple[int, int]], seed: int) -> list[float]:
    draws = draw_counts(len(block.sizes), BOOTSTRAP_RESAMPLES, seed)
    scores = np.hstack([block.score(block.weighted(counts), counts @ block.sizes) for counts in draws])
    whole = block.score(block.totals)
    p_values = []
    for a, b in pairs:
        gaps = np.abs(scores[a] - scores[b])
        reached = gaps - gaps.mean() >= block.least_gap(whole, a, b)
        p_values.append((reached.sum() + 1) / (len(gaps) + 1))
    return p_values


def coin_flips(groups: int, trials: int, seed: int) -> Iterator[Floats]:
    """Blocks of [trial, group] zeros and ones."""
    generator = np.random.default_rng(seed)
    fitting = BLOCK_CELLS // max(groups, 1)
    step = min(max(fitting, 1), _MOST_TRIALS_AT_ONCE)
    for start in range(0, trials, step):
        yield generator.integers(2, size=(min(step, trials - start), groups), dtype=bool).astype(float)


def _randomisation(block: _Block, pairs: list[tuple[int, int]], seed: int) -> list[float]:
    whole = block.score(block.totals)
    reached = np.zeros(len(pairs))
    for swaps in coin_flips(len(block.sizes), RANDOMISATION_TRIALS, seed):
        moved = block.weighted(swaps)
        kept = block.totals[:, None] - moved
        for index, (a, b) in enumerate(pairs):
            gaps = np.abs(block.score(kept[a] + moved[b]) - block.score(kept[b] + moved[a]))
            reached[index] += (gaps >= block.least_gap(whole, a, b)).sum()
    return list((reached + 1) / (RANDOMISATION_TRIALS + 1))


def paired_bootstrap(sample: Sample, baseline: int | None = None, *, seed: int = 0) -> Floats:
    """[system, system] p-values after Koehn (2004), for all pairs or for those with the baseline.

    As sacrebleu defines it, a small p is close to a one-sided one: equal systems fall under 0.05 about one time in ten.
    Unlike sacrebleu we count a draw that equals the real difference, so identical systems get 1 and not 0.001.

    Args:
        sample: The systems' statistics on each item.
        baseline: The row of the one system to test the others against, if any. Other pairs then get NaN.
        seed: For the draws.

    Example:
        >>> scores = np.array([[3.0, 1, 4, 1, 5], [3, 1, 4, 1, 5]])
        >>> paired_bootstrap(Sample(scores[..., None])).tolist()
        [[nan, 1.0], [1.0, nan]]
    """
    return _each_pair(_bootstrap, sample, baseline, seed)


def approximate_randomisation(sample: Sample, baseline: int | None = None, *, seed: int = 0) -> Floats:
    """Two-sided p-values after Riezler and Maxwell (2005). With five documents, none can be under 1/16.

    The arguments and the result are those of `paired_bootstrap`.

    Example:
        >>> scores = np.array([[3.0, 1, 4, 1, 5, 9, 2], [4, 2, 5, 2, 6, 10, 3]])
        >>> p_values = approximate_randomisation(Sample(scores[..., None]))
        >>> bool(p_values[0, 1] < 0.05)
        True
    """
    return _each_pair(_randomisation, sample, baseline, seed)
