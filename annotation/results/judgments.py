"""Stored ratings and preferences as arrays. Excluded raters are left out here, and so everywhere."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from django.db.models import Max, QuerySet
from django.db.models.functions import Coalesce

from annotation.models import Assignment, Campaign, Criterion, Preference, Rating, Scale
from annotation.results.people import person_keys
from evalhub.benchmarks.column_data import ColumnData
from evalhub.benchmarks.models import System
from metrics.arrays import Flags, Floats, Ints
from metrics.stats.agreement import Judged
from metrics.stats.bradley_terry import Answers, Comparisons, win_rates
from metrics.stats.floats import divide_or_nan, group_means
from metrics.stats.grouping import Groups
from metrics.stats.observations import Observations
from metrics.stats.ranking import percentile_ranks

# In place of a rater's key, for a tie of identical texts.
NO_RATER = 0
# A variance is rounded to so many decimals, so that of equal ratings is exactly 0.
_VARIANCE_DECIMALS = 20
# A percentage of wins is rounded to so many, so that equal shares tie whichever side of its pairs a system stood on.
_PERCENT_DECIMALS = 10


class Ratings(NamedTuple):
    """Parallel arrays, with an entry for each rating. Systems, outputs and raters are given by their keys."""

    system: Ints
    position: Ints
    sample: Ints
    output: Ints
    rater: Ints
    shared: Flags
    score: Floats

    def on_items(self, chosen: Flags) -> "Ratings":
        """`chosen` has a flag for each of the benchmark's items."""
        kept = chosen[self.position]
        return Ratings._make(column[kept] for column in self)


class Preferences(NamedTuple):
    """Parallel arrays, with an entry for each preference."""

    position: Ints
    first_system: Ints
    second_system: Ints
    # Numbers the distinct pairs of outputs.
    pair: Ints
    rater: Ints
    shared: Flags
    score: Floats


class Norm(NamedTuple):
    """The mean and the standard deviation of one rater's ratings."""

    mean: float
    deviation: float


def numbered(values: Ints | Floats) -> Ints:
    """Each value's index among the distinct ones, in ascending order."""
    return np.unique(values, return_inverse=True)[1]


def rows_of(systems: Sequence[System], keys: Ints) -> Ints:
    """The row of each system's key, or -1 where it is not among them."""
    own_keys = [system.pk for system in systems]
    rows = np.full(max([*own_keys, keys.max(initial=0)]) + 1, -1)
    rows[own_keys] = range(len(systems))
    return np.asarray(rows[keys])


def load_ratings(
    criteria: Sequence[Criterion],
    position: int | None = None,
    systems: Sequence[System] | None = None,
    *,
    with_excluded: bool = False,
) -> Ratings:
    """In the order in which they were stored. Those on a relative or unbounded scale come ranked.

    Ratings of other items than `position`, or of other `systems`, are left out where no rank needs them.
    """
    scale = criteria[0].scale
    ratings = Rating.objects.filter(criterion__in=criteria).order_by("pk")
    if not with_excluded:
        ratings = ratings.filter(rater__excluded=False)
    if position is not None and scale != Scale.UNBOUNDED:
        ratings = ratings.filter(output__position=position)
    if systems is not None and scale == Scale.BOUNDED:
        ratings = ratings.filter(output__system__in=systems)
    fields = ["output__system", "output__position", "output__sample", "output", "rater", "shared", "score"]
    table = np.array(list(ratings.values_list(*fields)), float).reshape(-1, len(fields))
    system_keys, positions, samples, outputs, raters, shared = table[:, :-1].T.astype(np.int64)
    scores = table[:, -1]
    raters = _as_people(raters, criteria)
    if scale == Scale.RELATIVE:
        rater_and_item = (raters << 32) + positions
        scores = percentile_ranks(scores, rater_and_item)
    elif scale != Scale.BOUNDED:
        scores = percentile_ranks(scores, raters)
    return Ratings(system_keys, positions, samples, outputs, raters, shared > 0, scores)


def _as_people(raters: Ints, criteria: Sequence[Criterion]) -> Ints:
    """One key for the raters of merged pools who are the same person."""
    people = person_keys({criterion.pool_id for criterion in criteria})
    if not people:
        return raters
    keys, rows = np.unique(raters, return_inverse=True)
    return np.array([people.get(key, key) for key in keys.tolist()], np.int64)[rows]


def rater_norms(ratings: Ratings) -> dict[int, Norm]:
    """By their keys, for each rater whose ratings vary."""
    raters = ratings.rater[~ratings.shared]
    scores = ratings.score[~ratings.shared]
    keys, means = group_means(raters, scores)
    rows = np.searchsorted(keys, raters)
    counts = np.bincount(rows)
    _, mean_squares = group_means(raters, (scores - means[rows]) ** 2)
    variances = divide_or_nan(mean_squares * counts, counts - 1)
    deviations = np.sqrt(variances.round(_VARIANCE_DECIMALS))
    return {
        rater: Norm(mean, deviation)
        for rater, mean, deviation in zip(keys.tolist(), means.tolist(), deviations.tolist(), strict=True)
        if deviation > 0
    }


def standardised(ratings: Ratings) -> Ratings:
    """Each score's distance from its rater's mean, in that rater's standard deviations; NaN if they never vary."""
    norms = rater_norms(ratings)
    keys, rows = np.unique(ratings.rater, return_inverse=True)
    own_norms = [norms.get(key, Norm(np.nan, np.nan)) for key in keys.tolist()]
    means = np.array([norm.mean for norm in own_norms])[rows]
    deviations = np.array([norm.deviation for norm in own_norms])[rows]
    return ratings._replace(score=(ratings.score - means) / deviations)


def item_means(ratings: Ratings, systems: Sequence[System], item_count: int) -> ColumnData:
    """A human score is the mean over items of the mean over samples of each output's mean rating."""
    values = np.full(len(systems), np.nan)
    spreads = np.full(len(systems), np.nan)
    per_item = np.full((len(systems), item_count), np.nan)
    for row, system in enumerate(systems):
        own = (ratings.system == system.pk) & ~np.isnan(ratings.score)
        if not own.any():
            continue
        sample_count = len(system.samples)
        item_and_sample = ratings.position[own] * sample_count + ratings.sample[own]
        outputs, output_means = group_means(item_and_sample, ratings.score[own])
        items, means = group_means(outputs // sample_count, output_means)
        per_item[row, items] = means
        values[row] = means.mean()
        _, sample_means = group_means(outputs % sample_count, output_means)
        if len(sample_means) > 1:
            spreads[row] = sample_means.std(ddof=1)
    return ColumnData(values, spreads, per_item, per_item[..., None])


def observations(ratings: Ratings, systems: Sequence[System]) -> Observations:
    """Weighted as in `item_means`: each item alike, each of its samples alike, and each of those's ratings alike."""
    rows = rows_of(systems, ratings.system)
    kept = (rows >= 0) & ~np.isnan(ratings.score)
    rows = rows[kept]
    items = ratings.position[kept]
    share_of_output = 1 / Groups(ratings.output[kept]).totals(np.ones(len(rows)))
    weights = share_of_output / Groups(rows, items).totals(share_of_output)
    keys, raters = np.unique(ratings.rater[kept], return_inverse=True)
    return Observations(rows, items, raters, weights, ratings.score[kept], len(keys))


def counted_preferences(criteria: Sequence[Criterion]) -> QuerySet[Preference]:
    """A tie of identical texts is stored in advance. It counts once rating has come as far, or it would dilute."""
    stored = Preference.objects.filter(criterion__in=criteria)
    for campaign in Campaign.objects.filter(pool__criteria__in=criteria):
        answered = Assignment.objects.filter(rater__pool=campaign.pool_id, finished__isnull=False)
        furthest = answered.aggregate(place=Max("screen__place"))["place"]
        if furthest is None:
            stored = stored.exclude(criterion__pool=campaign.pool_id, tie_place__gte=0)
        # Past the last screen, every tie has been reached.
        elif campaign.screens.filter(place__gt=furthest).exists():
            stored = stored.exclude(criterion__pool=campaign.pool_id, tie_place__gt=furthest)
    return stored.order_by("pk")


def load_preferences(
    criteria: Sequence[Criterion], position: int | None = None, *, with_excluded: bool = False
) -> Preferences:
    """In the order in which they were stored, for all items or for one."""
    stored = counted_preferences(criteria)
    if not with_excluded:
        stored = stored.exclude(rater__excluded=True)
    if position is not None:
        stored = stored.filter(first__position=position)
    rater = Coalesce("rater_id", NO_RATER)
    fields = ("first__position", "first__system", "second__system", "first", "second", rater, "shared", "score")
    table = np.array(list(stored.values_list(*fields)), float).reshape(-1, len(fields))
    positions, first_systems, second_systems, firsts, seconds, raters, shared = table[:, :-1].T.astype(np.int64)
    scores = table[:, -1]
    pairs = numbered(firsts * (seconds.max(initial=0) + 1) + seconds)
    return Preferences(
        positions, first_systems, second_systems, pairs, _as_people(raters, criteria), shared > 0, scores
    )


def fitted_win_rates(preferences: Preferences, systems: Sequence[System], item_count: int) -> ColumnData:
    """Each pair of outputs counts once, with its raters' mean. An item's value is the share of its pairs won."""
    first = rows_of(systems, preferences.first_system)
    second = rows_of(systems, preferences.second_system)
    # A choice between two samples of one system says nothing about its strength.
    kept = np.flatnonzero((first >= 0) & (second >= 0) & (first != second))
    _, first_of_pair = np.unique(preferences.pair[kept], return_index=True)
    one_a_pair = kept[first_of_pair]
    _, pair_scores = group_means(preferences.pair[kept], preferences.score[kept])
    pairs = Comparisons(preferences.position[one_a_pair], first[one_a_pair], second[one_a_pair], pair_scores)
    per_item = _percent_won(pairs, len(systems), item_count)

    # A tie of identical texts shows nobody's taste, so each item's ties get a negative key of their own.
    raters = np.where(preferences.rater != NO_RATER, preferences.rater, -1 - preferences.position)
    answers = Answers(
        Comparisons(preferences.position[kept], first[kept], second[kept], preferences.score[kept]),
        rater=numbered(raters[kept]),
        weight=1 / Groups(preferences.pair[kept]).totals(np.ones(len(kept))),
    )
    values = win_rates(answers, len(systems))
    spreads = np.full(len(systems), np.nan)
    return ColumnData(values, spreads, per_item, per_item[..., None], comparisons=pairs, answers=answers)


def _percent_won(pairs: Comparisons, system_count: int, item_count: int) -> Floats:
    """[system, item], and NaN where a system has no pair. Each pair is counted from both sides."""
    cells = np.concatenate([pairs.first, pairs.second]) * item_count + np.tile(pairs.item, 2)
    cell_count = system_count * item_count
    wins = np.bincount(cells, weights=np.concatenate([pairs.score, 1 - pairs.score]), minlength=cell_count)
    shares = divide_or_nan(wins, np.bincount(cells, minlength=cell_count)).reshape(system_count, item_count)
    return (100 * shares).round(_PERCENT_DECIMALS)


def judged(criteria: Sequence[Criterion], *, with_excluded: bool = False) -> Judged:
    """What raters really answered, for agreement: a text that several systems share is one unit."""
    if criteria[0].scale == Scale.COMPARISONS:
        preferences = load_preferences(criteria, with_excluded=with_excluded)
        found = Judged(preferences.position, preferences.pair, preferences.rater, preferences.score)
        return found.where(~preferences.shared)
    ratings = load_ratings(criteria, with_excluded=with_excluded)
    found = Judged(ratings.position, ratings.output, ratings.rater, ratings.score)
    return found.where(~ratings.shared & ~np.isnan(ratings.score))
