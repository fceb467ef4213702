"""Intervals near the end of a scale and on rare events: right as often as they claim, or withheld with the reason."""

import random

import numpy as np
import pytest
from scipy import stats

from metrics import score
from metrics.corpus import Corpus
from metrics.registry import create_metric
from metrics.stats.analysis import analyse_scores
from metrics.stats.intervals import interval_bounds, score_bounds, why_no_interval
from metrics.stats.jackknife import Sample
from metrics.stats.significance import paired_tests
from tests.metrics.stats.test_jackknife import DESIGNS, coverage, of_means, simulated

pytestmark = pytest.mark.filterwarnings("error")
UNBOUNDED = (-np.inf, np.inf)


def bleu_population(systems, references, **options):
    statistics = np.stack([own["bleu"].statistics for own in score(systems, references, ["bleu"]).values()])
    return Sample(statistics, create_metric("bleu", options, Corpus(references).facts).aggregate)


def damaged(outputs, share):
    rng = random.Random(0)
    return [" ".join("wrong" if rng.random() < share else word for word in text.split()) for text in outputs]


def mismatched(outputs, share):
    """That share of the items get the output of a distant item."""
    rng = random.Random(0)
    others = outputs[37:] + outputs[:37]
    return [other if rng.random() < share else own for own, other in zip(outputs, others, strict=True)]


def toy_texts(count):
    rng = random.Random(0)
    return [" ".join(f"w{rng.randrange(60)}" for _ in range(rng.randint(8, 30))) for _ in range(count)]


def toy_bleu(outputs, **options):
    return bleu_population({"system": outputs}, [[text] for text in toy_texts(len(outputs))], **options)


def bounds_of(scores, ends, documents=None):
    return score_bounds(of_means(scores, documents), ends)


@pytest.mark.parametrize("design", DESIGNS)
def test_normal_scores_are_covered_93_to_97_times_in_100(design):
    documents = DESIGNS[design]
    assert 0.93 <= coverage(bounds_of(simulated(documents, 3000), UNBOUNDED, documents)) <= 0.97


@pytest.mark.parametrize("items", [10, 15, 30])
def test_a_few_ratings_near_the_ceiling_are_covered_where_students_interval_fails(items):
    ratings = 100 * np.random.default_rng(0).beta(3, 0.35, (3000, items))
    truth = 100 * 3 / 3.35
    students = stats.t.interval(0.95, items - 1, ratings.mean(axis=1), stats.sem(ratings, axis=1))
    assert coverage(students, truth) < 0.925
    assert 0.93 <= coverage(bounds_of(ratings, (0, 100)), truth) <= 0.98


def test_penalties_are_covered_on_a_scale_with_no_stated_end():
    penalties = -np.random.default_rng(0).gamma(0.4, 1 / 0.4, (3000, 15))
    bounds = bounds_of(penalties, UNBOUNDED)
    assert 0.93 <= coverage(bounds, -1) <= 0.98
    assert (bounds <= 0).all()


@pytest.mark.parametrize(("weaken", "share"), [(damaged, 0.75), (mismatched, 0.97)])
def test_a_weak_systems_bleu_is_covered(weaken, share):
    population = toy_bleu(weaken(toy_texts(2000), share))
    drawn = np.random.default_rng(0).integers(2000, size=(600, 40))
    sample = Sample(population.statistics[0, drawn], population.aggregate)
    assert coverage(score_bounds(sample, (0, 100)), population.whole.values) >= 0.93


@pytest.mark.parametrize("smooth", ["exp", "none"])
def test_bleu_with_no_matching_4_gram_may_be_0_or_that_of_a_system_with_a_right_output(smooth):
    sample = toy_bleu(mismatched(toy_texts(50), 1), smooth=smooth)
    assert sample.statistics[..., 5].sum() == 0
    low, high = score_bounds(sample, (-np.inf, 100))[:, 0]
    one_right = toy_bleu(toy_texts(1) + mismatched(toy_texts(50), 1)[1:], smooth=smooth)
    assert low == 0
    assert one_right.whole.values[0] < high < 15


def test_a_good_systems_bleu_keeps_about_students_interval():
    sample = toy_bleu(damaged(toy_texts(500), 0.3))
    expected = stats.t.interval(0.95, 499, sample.whole.values[0], sample.whole.errors[0])
    assert score_bounds(sample, (0, 100))[:, 0] == pytest.approx(expected, abs=0.1)


def test_items_that_a_system_lacks_do_not_count():
    sample = toy_bleu(damaged(toy_texts(60), 0.7))
    padded = np.full((2, 80, 10), np.nan)
    padded[0, 20:] = sample.statistics[0]
    found = score_bounds(Sample(padded, sample.aggregate), (0, 100))
    assert found[:, 0] == pytest.approx(score_bounds(sample, (0, 100))[:, 0])
    assert np.isnan(found[:, 1]).all()


@pytest.mark.parametrize("ends", [UNBOUNDED, (-7, 13)])
def test_symmetric_scores_in_the_middle_of_their_scale_get_students_interval(ends):
    scores = 3 + np.array([-4, -2, -1, 0, 1, 2, 4])
    assert bounds_of([scores], ends)[:, 0] == pytest.approx(stats.t.interval(0.95, 6, 3, stats.sem(scores)))


def test_further_margins_add_as_standard_errors_do():
    t = stats.t.ppf(0.975, 9)
    bounds = interval_bounds(np.array([0.0]), np.array([[3, -3]]) / 2**0.5, np.array([9.0]), UNBOUNDED, further=4 * t)
    assert bounds[:, 0] == pytest.approx([-5 * t, 5 * t])


def test_an_interval_follows_its_scale_and_ignores_the_order_of_items():
    rng = np.random.default_rng(0)
    ratings = rng.choice([1, 3, 4, 5], (200, 12), p=[0.05, 0.05, 0.1, 0.8])
    bounds = bounds_of(ratings, (1, 5))
    assert bounds_of(rng.permuted(ratings, axis=1), (1, 5)) == pytest.approx(bounds)
    assert bounds_of(25 * (5 - ratings), (0, 100)) == pytest.approx(25 * (5 - bounds[::-1]))
    assert (np.diff([[1] * 200, bounds[0], ratings.mean(axis=1), bounds[1], [5] * 200], axis=0) >= 0).all()


@pytest.mark.parametrize("items", [5, 50])
def test_no_success_or_no_failure_gives_the_exact_binomial_interval(items):
    bounds = bounds_of([[0] * items, [100] * items], (-np.inf, 100))
    expected = [stats.binomtest(successes, items).proportion_ci() for successes in (0, items)]
    assert bounds == pytest.approx(100 * np.transpose(expected))


def test_equal_scores_on_an_open_scale_are_certain_only_if_they_are_many():
    few = score_bounds(of_means([[0.1] * 29]), UNBOUNDED)
    assert np.isnan(few).all()
    assert why_no_interval(29, 28) == "it is the same on a few items, which may be luck"
    many = score_bounds(of_means([[0.1] * 30]), UNBOUNDED, values=np.array([0.1]))
    assert many.tolist() == [[0.1], [0.1]]


def test_a_scale_that_is_one_point_proves_nothing():
    assert np.isnan(bounds_of([[4, 4, 4]], (4, 4))).all()


def test_each_withheld_interval_has_its_reason():
    sample = of_means([[1, np.nan, np.nan], [1, 2, np.nan], [np.nan] * 3, [1, 2, 4]], np.array([0, 0, 1]))
    found = score_bounds(sample, (1, 5), values=np.array([1, 1.5, 3, 7 / 3]))
    assert np.isnan(found).tolist() == [[True, True, True, False]] * 2
    assert list(map(why_no_interval, sample.whole.items[:3], sample.whole.degrees_of_freedom)) == [
        "it rests on one item",
        "it rests on one document",
        "it was given for the whole system",
    ]


def test_a_lead_over_a_system_whose_few_good_outputs_were_missed_is_not_significant():
    texts = toy_texts(60)
    weak, without_matches = (toy_bleu(outputs) for outputs in (damaged(texts, 0.75), mismatched(texts, 1)))
    both = Sample(np.concatenate([weak.statistics, without_matches.statistics]), weak.aggregate)
    assert paired_tests(both).p_values[0, 1] < 0.05 < analyse_scores(both, (0, 100)).pairs.p_values[0, 1]


def test_two_items_near_an_end_give_an_interval_of_about_students_width():
    students = stats.t.interval(0.95, 1, 10, 10)[1]
    assert students <= bounds_of([[0, 20]], (0, np.inf))[1, 0] < 3 * students
