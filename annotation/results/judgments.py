"""Stored ratings and preferences as arrays. Excluded raters are left out here, and so everywhere."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVar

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
from metrics.stats.floats import group_means, ratio
from metrics.stats.grouping import Groups
from metrics.stats.observations import Observations
from metrics.stats.ordering import places_in, rater_places, row_hashes
from metrics.stats.ranking import percentile_ranks


class Ratings(NamedTuple):
    system: Ints
    position: Ints
    sample: Ints
    output: Ints
    rater: Ints
    shared: Flags
    score: Floats

    def on_items(self, chosen: Flags) -> "Ratings":
        return Ratings._make(column[chosen[self.position]] for column in self)


def load_ratings(
    criteria: Sequence[Criterion],
    position: int | None = None,
    systems: Sequence[System] | None = None,
    *,
    with_excluded: bool = False,
) -> Ratings:
    """In the order in which they were stored. Those on a relative or unbounded scale come ranked."""
    ratings, scale = Rating.objects.filter(criterion__in=criteria).order_by("pk"), criteria[0].scale
    ratings = ratings if with_excluded else ratings.filter(rater__excluded=False)
    if position is not None and scale != Scale.UNBOUNDED:
        ratings = ratings.filter(output__position=position)
    if systems is not None and scale == Scale.BOUNDED:
        ratings = ratings.filter(output__system__in=systems)
    fields = "output__system", "output__position", "output__sample", "output", "rater", "shared", "score"
    table = np.array(list(ratings.values_list(*fields)), float).reshape(-1, len(fields))
    (owners, positions, samples, outputs, raters), scores = table[:, :5].T.astype(np.int64), table[:, 6]
    raters = _as_people(raters, criteria)
    if scale != Scale.BOUNDED:
        scores = percentile_ranks(scores, (raters << 32) + positions * (scale == Scale.RELATIVE))
    return Ratings(owners, positions, samples, outputs, raters, table[:, 5] > 0, scores)


def _as_people(raters: Ints, criteria: Sequence[Criterion]) -> Ints:
    """One key for the raters of merged pools who are the same person."""
    people = person_keys({criterion.pool_id for criterion in criteria})
    if not people:
        return raters
    keys, rows = np.unique(raters, return_inverse=True)
    return np.array([people.get(key, key) for key in keys.tolist()], np.int64)[rows]


def rater_norms(ratings: Ratings) -> dict[int, tuple[float, float]]:
    """The mean and the standard deviation of each rater whose ratings vary."""
    raters, scores = ratings.rater[~ratings.shared], ratings.score[~ratings.shared]
    keys, means = group_means(raters, scores)
    rows = np.searchsorted(keys, raters)
    counts = np.bincount(rows)
    variances = ratio(group_means(raters, (scores - means[rows]) ** 2)[1] * counts, counts - 1)
    norms = zip(keys.tolist(), means.tolist(), np.sqrt(variances.round(20)).tolist(), strict=True)
    return {rater: (mean, deviation) for rater, mean, deviation in norms if deviation > 0}


def standardised(ratings: Ratings) -> Ratings:
    """Each score's distance from its rater's mean, in that rater's standard deviations; NaN if they never vary."""
    norms = rater_norms(ratings)
    keys, rows = np.unique(ratings.rater, return_inverse=True)
    means, deviations = np.reshape([norms.get(key, (np.nan, np.nan)) for key in keys.tolist()], (-1, 2))[rows].T
    return ratings._replace(score=(ratings.score - means) / deviations)


def item_means(ratings: Ratings, systems: Sequence[System], item_count: int) -> ColumnData:
    """A human score is the mean of per-output means."""
    values, spreads = np.full((2, len(systems)), np.nan)
    per_item = np.full((len(systems), item_count), np.nan)
    for row, system in enumerate(systems):
        own, width = (ratings.system == system.pk) & ~np.isnan(ratings.score), len(system.samples)
        if own.any():
            outputs, output_means = group_means(ratings.position[own] * width + ratings.sample[own], ratings.score[own])
            items, means = group_means(outputs // width, output_means)
            per_item[row, items], values[row] = means, means.mean()
            sample_means = group_means(outputs % width, output_means)[1]
            spreads[row] = sample_means.std(ddof=1) if len(sample_means) > 1 else np.nan
    return ColumnData(values, spreads, per_item, per_item[..., None])


def observations(ratings: Ratings, systems: Sequence[System]) -> Observations:
    """Weighted as in `item_means`: each item alike, each of its samples alike, and each of those's ratings alike."""
    rows = rows_of(systems, ratings.system)
    kept = (rows >= 0) & ~np.isnan(ratings.score)
    rows, items = rows[kept], ratings.position[kept]
    share_of_output = 1 / Groups(ratings.output[kept]).totals(np.ones(len(rows)))
    weights = share_of_output / Groups(rows, items).totals(share_of_output)
    keys, raters = np.unique(ratings.rater[kept], return_inverse=True)
    return Observations(rows, items, raters, weights, ratings.score[kept], len(keys))


def rows_of(systems: Sequence[System], keys: Ints) -> Ints:
    """The row of each system's key, or -1 where it is not among them."""
    own_keys = [system.pk for system in systems]
    rows = np.full(max([*own_keys, keys.max(initial=0)]) + 1, -1)
    rows[own_keys] = range(len(systems))
    return np.asarray(rows[keys])


class Preferences(NamedTuple):
    position: Ints
    first_system: Ints
    second_system: Ints
    # Numbers the distinct pairs of outputs.
    pair: Ints
    rater: Ints
    shared: Flags
    score: Floats


Judgments = TypeVar("Judgments", bound=Ratings | Preferences)


def counted_preferences(criteria: Sequence[Criterion]) -> QuerySet[Preference]:
    """A tie of identical texts is stored in advance. It counts once rating has come as far, or it would dilute."""
    stored = Preference.objects.filter(criterion__in=criteria)
    for campaign in Campaign.objects.filter(pool__criteria__in=criteria):
        answered = Assignment.objects.filter(rater__pool=campaign.pool_id, finished__isnull=False)
        furthest = answered.aggregate(place=Max("task__place"))["place"]
        # Past the last task, every tie has been reached.
        if furthest is None or campaign.tasks.filter(place__gt=furthest).exists():
            stored = stored.exclude(
                criterion__pool=campaign.pool_id, tie_place__gt=-1 if furthest is None else furthest
            )
    return stored.order_by("pk")


def load_preferences(
    criteria: Sequence[Criterion], position: int | None = None, *, with_excluded: bool = False
) -> Preferences:
    stored = counted_preferences(criteria)
    stored = stored if with_excluded else stored.exclude(rater__excluded=True)
    stored = stored if position is None else stored.filter(first__position=position)
    fields = "first__position", "first__system", "second__system", "first", "second", Coalesce("rater_id", 0)
    table = np.array(list(stored.values_list(*fields, "shared", "score")), float).reshape(-1, 8)
    positions, first_systems, second_systems, firsts, seconds, raters = table[:, :6].T.astype(np.int64)
    raters = _as_people(raters, criteria)
    pairs = np.unique(firsts * (seconds.max(initial=0) + 1) + seconds, return_inverse=True)[1]
    return Preferences(positions, first_systems, second_systems, pairs, raters, table[:, 6] > 0, table[:, 7])


def fitted_win_rates(preferences: Preferences, systems: Sequence[System], item_count: int) -> ColumnData:
    """Each pair of outputs counts once, with its raters' mean. An item's value is the share of its pairs won."""
    first, second = rows_of(systems, preferences.first_system), rows_of(systems, preferences.second_system)
    # A choice between two samples of one system says nothing about its strength.
    kept = np.flatnonzero((first >= 0) & (second >= 0) & (first != second))
    at = kept[np.unique(preferences.pair[kept], return_index=True)[1]]
    pairs = Comparisons(
        preferences.position[at], first[at], second[at], group_means(preferences.pair[kept], preferences.score[kept])[1]
    )
    cells, size = (
        np.concatenate([pairs.first, pairs.second]) * item_count + np.tile(pairs.item, 2),
        len(systems) * item_count,
    )
    wins = np.bincount(cells, np.concatenate([pairs.score, 1 - pairs.score]), size)
    shares = ratio(wins, np.bincount(cells, minlength=size)).reshape(len(systems), item_count)
    # Rounded, so that equal shares tie whichever side of its pairs a system stood on.
    per_item = (100 * shares).round(10)

    # A tie of identical texts has no rater, and so shows nobody's taste.
    raters = np.where(preferences.rater > 0, preferences.rater, -1 - preferences.position)
    answers = Answers(
        Comparisons(preferences.position[kept], first[kept], second[kept], preferences.score[kept]),
        rater=np.unique(raters[kept], return_inverse=True)[1],
        weight=1 / Groups(preferences.pair[kept]).totals(np.ones(len(kept))),
    )
    values, spreads = win_rates(answers, len(systems)), np.full(len(systems), np.nan)
    return ColumnData(values, spreads, per_item, per_item[..., None], comparisons=pairs, answers=answers)


def deal_raters(found: Judgments, item_order: Ints, splits: int) -> Iterator[tuple[Judgments, Judgments]]:
    """Each output's raters, or each pair's, dealt at random into two halves. What has only one rater is left out."""
    units = found.pair if isinstance(found, Preferences) else found.output
    items = places_in(item_order)[found.position]
    raters = _raters_in_order(found, items)
    # Drawn for each item, so that the copies of a shared text are dealt alike.
    seat_of = np.unique(items * (raters.max(initial=0) + 1) + raters, return_inverse=True)[1]
    seat_count = seat_of.max(initial=0) + 1
    for seed in range(splits):
        seats = np.random.default_rng(seed).permutation(seat_count)[seat_of]
        answers, answer_of = np.unique(units * seat_count + seats, return_inverse=True)
        _, starts, unit_of, sizes = np.unique(answers // seat_count, True, True, True)
        sides = np.where(sizes[unit_of] > 1, (np.arange(len(answers)) - starts[unit_of]) % 2, -1)[answer_of]
        first, second = (type(found)(*(column[sides == side] for column in found)) for side in (0, 1))
        yield first, second


def _raters_in_order(found: Ratings | Preferences, items: Ints) -> Ints:
    """Each row's rater, numbered by what they answered, and not by their name or their arrival."""
    raters = np.unique(found.rater, return_inverse=True)[1]
    if isinstance(found, Ratings):
        systems = np.unique(found.system, return_inverse=True)[1]
        answers = row_hashes(items, found.sample, np.unique(found.score, return_inverse=True)[1])
        return rater_places(raters, systems, systems, answers)[raters]
    # Each preference once from either side.
    systems = np.unique(np.concatenate([found.first_system, found.second_system]), return_inverse=True)[1]
    opponents = np.roll(systems, len(raters))
    outcomes = np.unique(np.concatenate([found.score, 1 - found.score]), return_inverse=True)[1]
    return rater_places(np.tile(raters, 2), systems, opponents, row_hashes(np.tile(items, 2), outcomes))[raters]


def judged(criteria: Sequence[Criterion], *, with_excluded: bool = False) -> Judged:
    """What raters really answered, for agreement: a text that several systems share is one unit."""
    if criteria[0].scale == Scale.COMPARISONS:
        preferences = load_preferences(criteria, with_excluded=with_excluded)
        found = Judged(preferences.position, preferences.pair, preferences.rater, preferences.score)
        return found.where(~preferences.shared)
    ratings = load_ratings(criteria, with_excluded=with_excluded)
    found = Judged(ratings.position, ratings.output, ratings.rater, ratings.score)
    return found.where(~ratings.shared & ~np.isnan(ratings.score))
