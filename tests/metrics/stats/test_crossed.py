"""Ratings on crossed items and raters: equal to statsmodels, and right as often as they claim."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from metrics.stats import crossed as model
from metrics.stats.analysis import analyse_macro_average
from tests.designs import UNBOUNDED, Design, crossed, lopsided, nested, ranking_of, rates_among_equals, real
from tests.shared_data import needs_data

pytestmark = pytest.mark.filterwarnings("error")


def additive(design, seed, quality=0):
    rng = np.random.default_rng(seed)
    effects = [rng.normal(size=keys.max() + 1)[keys] for keys in (design.item, design.rater)]
    return (
        np.broadcast_to(quality, design.system_count)[design.system] + sum(effects) + rng.normal(size=len(design.item))
    )


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", range(2))
def test_differences_and_their_errors_are_those_of_a_mixed_model(seed):
    from statsmodels.formula.api import mixedlm

    design = lopsided(4, 120, 12, seed)
    score = additive(design, seed, [0, 0.3, 0.6, 1])
    table = pd.DataFrame({"system": design.system, "item": design.item, "rater": design.rater, "score": score})
    oracle = mixedlm("score ~ C(system) + C(item)", table, groups="rater").fit()
    terms = [f"C(system)[T.{system}]" for system in (1, 2, 3)]
    analysis = design.analysis(score)
    assert analysis.pairs.differences[1:, 0] == pytest.approx(oracle.params[terms].to_numpy(), abs=0.02)
    assert analysis.pairs.errors[1:, 0] == pytest.approx(oracle.bse[terms].to_numpy(), rel=0.2)
    plain = table.groupby("system").score.mean().to_numpy()
    assert analysis.plain.values == pytest.approx(plain)
    assert np.abs(plain[1:] - plain[0] - oracle.params[terms]).max() > 0.1


def test_where_all_rate_everything_a_means_variance_is_that_of_the_analysis_of_variance():
    design = crossed(1, 40, 6)
    score = additive(design, 0).reshape(40, 6)
    residuals = score - score.mean(axis=0) - score.mean(axis=1)[:, None] + score.mean()
    mean_squares = 6 * score.mean(axis=1).var(ddof=1) + 40 * score.mean(axis=0).var(ddof=1) - (residuals**2).sum() / 195
    assert design.analysis(score.ravel()).plain.covariance[0, 0] == pytest.approx(mean_squares / 240)


def test_where_one_rater_has_each_item_the_test_is_students_and_nothing_is_adjusted():
    design = nested(2, 30, 30)
    score = additive(design, 0, [0, 0.4])
    analysis = design.analysis(score)
    assert analysis.pairs.p_values[0, 1] == pytest.approx(stats.ttest_rel(*score.reshape(2, 30)).pvalue)
    assert not analysis.is_adjusted


def test_a_system_gains_nothing_from_lenient_raters():
    design = lopsided(4, 200, 8)
    score = (
        np.array([0, 0.5, 1, 1.5])[design.system]
        - design.rater
        + np.random.default_rng(0).normal(size=len(design.item))
    )
    analysis = design.analysis(score)
    assert analysis.plain.values.argmax() == 0
    assert ranking_of(analysis).ranks == [4, 3, 2, 1]


def test_systems_with_raters_of_their_own_are_not_tested_unless_others_show_how_raters_differ():
    system, item = np.indices((3, 40)).reshape(2, -1)
    score = np.random.default_rng(0).normal(size=120) + 2 * system
    analysis = Design(system, item, (system == 2).astype(int)).analysis(score)
    assert analysis.pairs.p_values[0, 1] < 0.05
    assert np.isnan(analysis.pairs.p_values[2]).all() and analysis.confounded.sum() == 4
    assert not analysis.covers_raters
    teams = Design(system, item, 4 * system + item % 4).analysis(score)
    assert teams.covers_raters and teams.pairs.p_values[0, 2] < 0.05


def test_a_rater_who_uses_more_of_the_scale_hides_no_difference():
    design = crossed(6, 60, 3)
    score = design.system * np.array([0.3, 1, 3])[design.rater] + np.random.default_rng(0).normal(size=len(design.item))
    assert [place.cluster for place in ranking_of(design.analysis(score)).ranges] == [6, 5, 4, 3, 2, 1]


def test_raters_past_the_limit_are_not_fitted_but_count_as_chance(monkeypatch):
    design = lopsided(4, 100, 16)
    score = additive(design, 0)
    all_fitted = design.analysis(score)
    monkeypatch.setattr(model, "MOST_FITTED_RATERS", 8)
    assert np.nansum(design.analysis(score).pairs.errors) > 1.2 * np.nansum(all_fitted.pairs.errors)


def test_slices_do_not_average_away_the_raters_that_they_share():
    design = crossed(3, 40, 4)
    rng = np.random.default_rng(0)
    strictness = np.array([-3, -1, 1, 3])[design.rater]
    slices = [design.analysis(strictness + rng.normal(size=len(strictness))) for _ in range(4)]
    macro = analyse_macro_average(slices, np.arange(160).reshape(4, 40), UNBOUNDED)
    expected = stats.t.interval(0.95, 3, 0, stats.sem([-3, -1, 1, 3]))
    assert macro.bounds[:, 0] == pytest.approx(expected, rel=0.1)


@pytest.mark.parametrize("design", [lopsided(6, 60, 12), nested(4, 60, 6), crossed(6, 40, 5)])
@pytest.mark.parametrize("taste", [0, 0.3])
def test_equal_systems_are_seldom_called_different_on_made_up_designs(design, taste):
    rng = np.random.default_rng(0)
    rates = rates_among_equals(design.analysis(design.simulate(rng, taste=taste)) for _ in range(150))
    assert 0.02 <= rates.one_pair_called_different <= 0.07
    assert rates.range_too_narrow <= 0.07
    assert min(rates.plain_coverage, rates.adjusted_coverage) >= 0.92


@needs_data
def test_on_the_assignment_of_wmt24_strictness_alone_makes_no_difference():
    design, rng = real("wmt24-en-zh", "esa").without_documents(), np.random.default_rng(0)
    rates = rates_among_equals(design.analysis(design.simulate(rng)) for _ in range(100))
    assert rates.any_pair_called_different <= 0.07
    assert 0.93 <= rates.plain_coverage <= 0.97


@pytest.mark.parametrize(("design", "most"), [(lopsided(6, 100, 30), 1.1), (crossed(4, 100, 5), 1.3)])
def test_raters_who_are_alike_cost_little_width(design, most):
    rng, ratios = np.random.default_rng(0), []
    for _ in range(30):
        score = design.simulate(rng, strictness=0)
        one_rater = replace(design, rater=0 * design.rater)
        ratios.append(np.ptp(design.analysis(score).bounds, axis=0) / np.ptp(one_rater.analysis(score).bounds, axis=0))
    assert 1 <= np.median(ratios) <= most
