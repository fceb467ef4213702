"""A code for "no answer" among the ratings is never averaged unasked."""

import numpy as np
import pandas as pd
import pytest

from annotation.models import Rating
from evalhub.readers.strays import find_strays
from metrics.errors import InputError
from tests.fixtures import leaderboard_of
from tests.shared_data import DATA, needs_data

LIKERT = [1, 2, 3, 4, 5] * 48
SLIDER = list(range(101))
PENALTIES = [0] * 30 + [-0.1, -1, -1, -2, -5, -9, -25]
ROWS = [
    (item, system, f"r{rater}", least + rater % 3)
    for item in (1, 2, 3, 4)
    for system, least in (("good", 3), ("poor", 1))
    for rater in range(30)
]


def values(benchmark):
    return [leaderboard_of(benchmark)[system]["human:fluency"]["value"] for system in ("good", "poor")]


@pytest.mark.parametrize(
    ("scores", "strays"),
    [
        *((LIKERT, [code]) for code in (-999, -99, -9, -1, 7, 9, 55, 99, 999, 9999)),
        (LIKERT, [-99, -98]),
        (LIKERT, [-999] * 300),
        (LIKERT, [99] * 100),
        (LIKERT, [-1] * 100),
        (LIKERT, [9] * 100),
        ([4, 5], [-999]),
        ([0, 1] * 20, [9]),
        ([-3, -1, 0, 2, 3], [-9]),
        *((SLIDER, [code]) for code in (-1, 101, 999)),
        *((PENALTIES, [code]) for code in (-999, -99, 99)),
    ],
)
def test_a_code_or_a_slip_is_found(scores, strays):
    assert find_strays(np.array(scores + strays, float), long_tail=False) == sorted(set(strays))


@pytest.mark.parametrize(
    "scores",
    [
        [*LIKERT, 6],
        [*LIKERT, 0],
        [*range(70, 101), 0],
        [40, 99],
        PENALTIES,
        [0, -1, -9],
        [-1, 0, 1] * 20,
        [-1, 1] * 20,
        [-2, -1, 1, 2] * 20,
        [0, 5, 10] * 20,
        [0, 50, 100] * 20,
        [-0.4, 0.1, 0.5, 1.2, 2.3],
        [50, 80, 100, 120, 200] * 20,
    ],
)
def test_real_scales_have_none(scores):
    assert not find_strays(np.array(scores, float), long_tail=False)


def test_counts_and_metrics_may_have_a_long_tail_but_no_code():
    assert not find_strays(np.array([0, 1, 2] * 20 + [25.0]), long_tail=True)
    for code in (-999, -1, 99):
        assert find_strays(np.array([0.61, 0.72, 0.85, code]), long_tail=True) == [code]


@needs_data
def test_the_public_ratings_have_none():
    files = list(DATA.glob("*/ratings*.csv"))
    assert len(files) >= 8
    for file in files:
        for criterion, rows in pd.read_csv(file).groupby("criterion"):
            assert not find_strays(rows.score.to_numpy(float), long_tail=False), (file, criterion)


def test_the_refusal_names_the_line_the_value_and_both_choices(toy, rate):
    rows = [*ROWS, (1, "good", "late", -999)]
    with pytest.raises(InputError, match=r"line 242: -999 .* from 1 to 5.*--missing=-999.*--scale"):
        rate(rows)
    assert not toy.pools.exists()
    assert "Skipped 1 rating" in rate(rows, missing="-999, 99").plan.notes[-1]
    assert values(toy) == [4, 2]


def test_a_code_in_a_later_file_is_refused_too(toy, rate):
    rate(ROWS)
    with pytest.raises(InputError, match=r"later\.csv, line 2: 99 "):
        rate([(1, "poor", "late", 99)], "later.csv", pool="ratings")
    assert values(toy) == [4, 2]


def test_a_stored_code_is_pointed_out_and_can_be_removed(toy, rate):
    rate([(1, "good", "early", -999)])
    with pytest.raises(InputError, match=r"the stored score -999 .*--missing=-999 --replace"):
        rate(ROWS)
    assert "removes 1 stored fluency rating" in rate(ROWS, missing="-999", replace=True).plan.warnings[0]
    assert values(toy) == [4, 2]


def test_a_stated_scale_keeps_a_real_score(toy, rate):
    rate([*ROWS, (1, "good", "late", 9)], scale="1:10")
    assert Rating.objects.filter(score=9).exists()


@pytest.mark.parametrize(("missing", "message"), [("none", "not a list of numbers"), ("1,2,3,4,5", "every rating")])
def test_missing_must_be_numbers_and_leave_a_rating(rate, missing, message):
    with pytest.raises(InputError, match=message):
        rate(ROWS, missing=missing)
