import numpy as np
import pytest

from metrics.stats.race import Race, adjusted_estimates
from tests.replay import Replay, covers

MEANS = np.array([0, 0, -0.1, -0.2, -0.4, -0.6, -1, -1.5])


def simulated(seed, means, skewed=False, items=150):
    """Items differ in difficulty, and worse systems are noisier. Skewed noise is mostly nothing, like MQM's."""
    rng = np.random.default_rng(seed)
    noise = 1 - rng.gamma(0.3, 1 / 0.3, (len(means), items)) if skewed else rng.normal(size=(len(means), items))
    scores = means[:, None] + rng.normal(size=items) + noise * (1 - means[:, None] / 2)
    return Replay(np.arange(scores.size).reshape(scores.shape), scores)


@pytest.mark.parametrize(("means", "skewed"), [(MEANS, False), (MEANS, True), (np.zeros(8), False)])
def test_the_intervals_cover_although_systems_are_dropped_and_the_race_stops_early(means, skewed):
    races = [simulated(seed, means, skewed).finish(budget=300) for seed in range(150)]
    inside = np.array([covers(race, means)[0] for race in races])
    assert inside.mean(axis=0).min() >= 0.95
    assert np.mean([row[race.leader] for row, race in zip(inside, races, strict=True)]) >= 0.95
    assert np.mean([adjusted_estimates(race.scores).p_values[0, 1] < 0.05 for race in races]) <= 0.05
    assert np.median([race.depths.max() / race.depths.min() for race in races]) > 3


def test_the_intervals_are_about_half_as_wide_again_as_plain_ones():
    scores = np.random.default_rng(0).normal(size=(6, 100))
    widths = np.diff(adjusted_estimates(scores).bounds, axis=0)
    assert widths / (2 * 1.96 / 10) == pytest.approx(np.full((1, 6), 1.6), abs=0.25)


def test_the_race_finds_the_best_as_well_as_uniform_rating_does_with_more():
    means, shortfalls = np.array([0, -0.25, -0.3, -0.5, -0.8, -1, -1, -1.2, -1.5, -2]), []
    for seed in range(300):
        replay = simulated(seed, means)
        shortfalls.append(-means[[replay.finish(budget=200).leader, replay.scores[:, :35].mean(axis=1).argmax()]])
    race, uniform = np.mean(shortfalls, axis=0)
    assert race <= uniform


def test_ratings_that_are_all_alike_or_not_in_yet_stall_nothing():
    assert Replay(np.arange(150).reshape(3, 50), np.full((3, 50), 4.0)).finish().outlook().settled
    waiting = Race(np.full((3, 3), np.nan), np.full(3, 3), 50)
    assert waiting.outlook() is None and waiting.next_depths(stop_when_settled=True).tolist() == [4, 4, 4]
