"""An import changes what it says, and nothing else."""

import numpy as np
import pytest

from evalhub.benchmarks.changes import change_settings
from evalhub.kinds.text.add_references import plan_references
from evalhub.scoring.add_scores import plan_scores
from evalhub.scoring.corrections import plan_column_deletion, plan_column_edit, plan_score_correction
from metrics import InputError
from tests.fixtures import OUTPUTS, REFERENCES, board_of, correct, leaderboard_of, report_of

SCORES = {"good": [0.9, 0.7, 0.8, 0.61], "fair": [0.1, 0.2, 0.4, 0.3]}
ROWS = [(at + 1, system, score) for system, scores in SCORES.items() for at, score in enumerate(scores)]
MARK = {"for earlier references": 0}


@pytest.fixture
def upload(toy, store, write):
    def import_scores(rows, metric="comet", **options):
        lines = [f"{item},{system},{metric},{score}" for item, system, score in rows]
        return store(plan_scores, toy, write("scores.csv", ["id,system,metric,score", *lines]), **options)

    return import_scores


def item_scores(benchmark, column="comet"):
    board = board_of(benchmark)
    return board.column(column).load(None).per_item[board.row("good")].tolist()


def test_one_corrected_row_leaves_the_others(toy, upload):
    upload(ROWS)
    with pytest.raises(InputError, match=r"line 3.*--replace"):
        upload([(1, "good", 0.9), (2, "good", 0)])
    summary = upload([(2, "good", 0)], replace=True).plan.summary
    assert "It replaces 1 stored score. It keeps 3 stored scores" in summary
    assert item_scores(toy) == [0.9, 0, 0.8, 0.61]
    assert leaderboard_of(toy)["good"]["comet"]["value"] == pytest.approx(2.31 / 4)


def test_scores_can_come_in_parts_in_any_order(toy, upload):
    rows = [*ROWS, ("", "good", 0.7525)]
    upload(rows, "whole")
    for row in reversed(rows):
        upload([row], "parts")
    for cells in leaderboard_of(toy).values():
        assert cells["parts"] | {"signature": ""} == cells["whole"] | {"signature": ""}


def test_a_deleted_columns_values_never_return(toy, upload):
    upload(ROWS)
    correct(toy, plan_column_deletion, toy.columns.get(name="comet"))
    assert not toy.systems.filter(scores__signature__startswith="imported").exists()
    upload(ROWS)
    # As the column's row alone was once removed.
    toy.columns.filter(name="comet").delete()
    upload([(2, "good", 0.5)])
    assert np.array_equal(item_scores(toy), [np.nan, 0.5, np.nan, np.nan], equal_nan=True)
    assert leaderboard_of(toy)["fair"]["comet"]["value"] is None


def test_a_direction_can_be_corrected_and_stays_unless_it_is_named(toy, upload):
    def rank():
        return leaderboard_of(toy)["good"]["comet"]["rank"]

    upload(ROWS, lower_is_better="comet")
    upload([(1, "poor", 0.5), (2, "poor", 0.5)])
    assert rank() == 3
    assert "which end is better in comet" in upload(ROWS, higher_is_better="comet").plan.summary
    assert rank() == 1
    correct(toy, plan_column_edit, toy.columns.get(name="comet"), higher_is_better=False)
    assert rank() == 3


@pytest.mark.parametrize(("stated", "is_mean"), [(0.7525, True), (0.753, True), (0.8, False), (0.76, False)])
def test_item_scores_keep_their_interval_beside_their_stated_mean(toy, upload, stated, is_mean):
    upload([*ROWS, ("", "good", stated)])
    cell = leaderboard_of(toy)["good"]["comet"]
    assert cell["value"] == pytest.approx(0.7525 if is_mean else stated)
    assert (cell["low"] is not None) == is_mean


def test_imported_scores_are_marked_while_the_references_are_others(toy, upload, store, write):
    def marks():
        return [leaderboard_of(toy)[system]["comet"]["flags"] for system in SCORES]

    upload(ROWS)
    notes = store(plan_references, toy, [write("refA.txt", OUTPUTS["fair"])], replace=True).plan.notes
    assert any("comet stay, and are marked" in note for note in notes)
    assert marks() == [MARK, MARK]
    assert b"imported before the references changed" in report_of(toy, "head-to-head", column="comet").file("tex")
    change_settings(toy, private_items="50%")
    assert report_of(toy, "leaderboard", split="public").document()["systems"]["good"]["comet"]["flags"] == MARK

    assert not upload(ROWS).stored
    upload([(1, "good", 0.5)], replace=True)
    upload(ROWS[4:], replace=True)
    assert marks() == [MARK, {}]
    store(plan_references, toy, [write("refA.txt", REFERENCES)], replace=True)
    assert marks() == [{}, MARK]
    correct(toy, plan_column_edit, toy.columns.get(name="comet"), uses_references=False)
    assert marks() == [{}, {}]


def test_one_score_can_be_set_and_removed(toy, upload):
    upload(ROWS[:2])
    column = toy.columns.get(name="comet")
    lines = correct(toy, plan_score_correction, column, system="good", item="2", score=0.25)
    assert lines == ["The comet score of good for item 2 changes from 0.7 to 0.25."]
    correct(toy, plan_score_correction, column, system="good", item="1", score=None)
    assert leaderboard_of(toy)["good"]["comet"]["value"] == 0.25
    with pytest.raises(InputError, match="Only imported"):
        correct(toy, plan_score_correction, toy.columns.get(name="bleu"), system="good", score=99)
    correct(toy, plan_score_correction, column, system="good", item="2", score=None)
    assert "comet" not in leaderboard_of(toy)["good"]


def test_a_renamed_column_takes_files_under_its_new_name(toy, upload):
    upload(ROWS, "comte")
    correct(toy, plan_column_edit, toy.columns.get(name="comte"), name="comet")
    assert not upload(ROWS).stored
    upload([(1, "good", 0.1)], "comte")
    assert item_scores(toy) == SCORES["good"]


def test_a_code_for_a_missing_score_is_refused_until_it_is_explained(toy, upload):
    with pytest.raises(InputError, match=r"line 10: -999 lies apart.*--missing=-999.*--keep-outliers"):
        upload([*ROWS, (1, "poor", -999)])
    upload([*ROWS, (1, "poor", -999)], missing="-999")
    assert leaderboard_of(toy)["poor"]["comet"]["value"] is None
    with pytest.raises(InputError, match="lies apart"):
        upload([(1, "poor", -999)])
    upload([(1, "poor", -999)], keep_outliers=True)
    assert upload([(2, "poor", 1)]).stored and leaderboard_of(toy)["poor"]["comet"]["value"] == -499
