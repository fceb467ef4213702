"""People's scores for each sample of a system. A column holds only their mean for each item."""

from collections.abc import Sequence

import numpy as np

from annotation.models import Criterion, Scale
from annotation.results import judgments
from annotation.results.columns import criteria_with_ratings, name_columns
from evalhub.benchmarks.columns import HUMAN_PREFIX
from evalhub.benchmarks.models import Benchmark, System
from metrics.arrays import Floats, Ints
from metrics.stats.floats import group_means


def human_sample_scores(benchmark: Benchmark, name: str, systems: Sequence[System]) -> dict[int, Floats]:
    """Each output's mean rating, or the percentage of its comparisons that it won."""
    if not name.startswith(HUMAN_PREFIX):
        return {}
    content = name_columns(criteria_with_ratings(benchmark)).get(name.removeprefix(HUMAN_PREFIX))
    if not content:
        return {}
    if content.criteria[0].scale == Scale.COMPARISONS:
        outputs, scores = _pairs_won(content.criteria)
    else:
        ratings = judgments.load_ratings(content.criteria)
        if content.standardised:
            ratings = judgments.standardised(ratings)
        outputs = np.stack([ratings.system, ratings.sample, ratings.position], axis=1)
        scores = ratings.score

    system_keys, samples, positions = outputs.T
    found = {}
    for system in systems:
        own = (system_keys == system.pk) & ~np.isnan(scores)
        values = np.full((len(system.samples), benchmark.item_count), np.nan)
        cells, means = group_means(samples[own] * benchmark.item_count + positions[own], scores[own])
        values.flat[cells] = means
        found[system.pk] = values
    return found


def _pairs_won(criteria: Sequence[Criterion]) -> tuple[Ints, Floats]:
    """For either side of each pair of outputs: its system, sample and position, and the percentage that it won.

    As in the column, a pair counts once, and only between two systems that are not withdrawn.
    """
    stored = judgments.counted_preferences(criteria).exclude(rater__excluded=True)
    stored = stored.filter(first__system__withdrawn=False, second__system__withdrawn=False)
    sides = [f"{side}__{part}" for side in ("first", "second") for part in ("system", "sample", "position")]
    table = np.array(list(stored.values_list(*sides, "score")), float).reshape(-1, len(sides) + 1)
    first_system = table[:, sides.index("first__system")]
    second_system = table[:, sides.index("second__system")]
    table = table[first_system != second_system]
    pairs, pair_of_row = np.unique(table[:, :-1].astype(np.int64), axis=0, return_inverse=True)
    _, mean_scores = group_means(pair_of_row.ravel(), table[:, -1])
    won_by_first = 100 * mean_scores
    firsts, seconds = np.hsplit(pairs, 2)
    return np.concatenate([firsts, seconds]), np.concatenate([won_by_first, 100 - won_by_first])
