import random

import numpy as np
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from sacrebleu import corpus_bleu
from scipy import stats

from evalhub.benchmarks.add_outputs import plan_outputs
from evalhub.reports.conclusions import Conclusions
from evalhub.reports.options import REPORTS
from evalhub.scoring.add_scores import plan_scores
from evalhub.site.benchmarks.creation import plan_benchmark
from tests.fixtures import OUTPUTS, REFERENCES, board_of, leaderboard_of, report_of
from tests.metrics.texts import edited, random_text


def test_ranks_follow_each_columns_direction(toy):
    board = leaderboard_of(toy)
    for column, expected in {"bleu": [1, 2, 3], "ter": [1, 2, 3], "length": [None] * 3}.items():
        assert [board[system][column]["rank"] for system in ("good", "fair", "poor")] == expected


def test_the_interval_is_that_of_sacrebleu_run_with_each_item_left_out(store, write):
    rng = random.Random(0)
    references = np.array([random_text(rng, 6, 30) for _ in range(12)])
    outputs = np.array([edited(rng, text, 1) for text in references])
    benchmark = store(plan_benchmark, "b", refs=[write("ref.txt", references)], metrics=["bleu"]).benchmark
    store(plan_outputs, benchmark, [write("s.txt", outputs)])
    scores = [corpus_bleu(np.delete(outputs, n).tolist(), [np.delete(references, n).tolist()]).score for n in range(12)]
    cell = leaderboard_of(benchmark)["s"]["bleu"]
    board = board_of(benchmark)
    error = np.std(scores) * 11**0.5
    assert board.data(board.column("bleu")).sample(None).whole.errors[0] == pytest.approx(error, abs=1e-9)
    # Near Student's, with a little more room for the n-grams that twelve items can miss.
    assert [cell["low"], cell["high"]] == pytest.approx(stats.t.interval(0.95, 11, cell["value"], error), abs=1)


def test_samples_are_averaged_per_item_with_their_spread(empty_benchmark, store, write):
    rows = [
        {"id": n, "sample": name, "output": text}
        for name in ("good", "fair")
        for n, text in enumerate(OUTPUTS[name], 1)
    ]
    store(plan_outputs, empty_benchmark, [write("sampler.jsonl", rows)])
    cell = leaderboard_of(empty_benchmark)["sampler"]["bleu"]
    own = [corpus_bleu(OUTPUTS[name], [REFERENCES]).score for name in ("good", "fair")]
    assert cell["value"] == pytest.approx(corpus_bleu(OUTPUTS["good"] + OUTPUTS["fair"], [REFERENCES * 2]).score)
    assert (cell["spread"], cell["n"]) == (pytest.approx(np.std(own, ddof=1)), 4)


def test_a_system_gains_no_rank_by_having_only_easy_items(toy, store, write, client_of):
    rows = [f"{item},good,m,{score}" for item, score in enumerate([9, 9, 1, 1], 1)] + ["1,fair,m,8", "2,fair,m,8"]
    store(plan_scores, toy, write("scores.csv", ["id,system,metric,score", *rows]))
    cells = {system: [row["m"][key] for key in ("value", "rank", "n")] for system, row in leaderboard_of(toy).items()}
    assert cells == {"good": [5, 1, 4], "fair": [8, 2, 2], "poor": [None, None, 0]}
    page = client_of("member").get("/b/toy/").text
    assert "n = 2" in page and "different items" in page


def test_a_partial_upload_is_scored_on_what_it_covers(toy, store, write):
    files = [write("half.jsonl", [{"id": 1, "output": REFERENCES[0]}])]
    store(plan_outputs, toy, files, partial=True)
    cell = leaderboard_of(toy)["half"]["bleu"]
    assert (cell["value"], cell["n"], cell["low"]) == (pytest.approx(100), 1, None)


def test_too_few_systems_give_a_reason_and_no_number(toy, rate, client_of):
    rate([(1, "good", "r", 5), (1, "fair", "r", 3)])
    rows = [row for row in report_of(toy, "correlations").rows if row["level"] == "system"]
    assert {(row["value"], row["reason"]) for row in rows} == {(None, "fewer than 3 systems")}
    assert "Undefined: fewer than 3 systems" in client_of("member").get("/b/toy/correlation/").text


def test_reports_are_computed_once_for_each_change(rated, rate, monkeypatch):
    computed, real = [], Conclusions.standing
    monkeypatch.setattr(Conclusions, "standing", lambda self: computed.append(self.column.name) or real(self))
    first = leaderboard_of(rated)
    assert leaderboard_of(rated) == first and len(computed) == 4
    rate([(1, "poor", "r2", 5)])
    assert leaderboard_of(rated)["poor"]["human:fluency"]["value"] == 2.25
    assert computed[4:] == ["human:fluency"]


@pytest.mark.parametrize("path", ["items/", "items/1/", *(entry.path for entry in REPORTS.values())])
def test_a_pages_queries_do_not_grow_with_the_systems(rated, store, write, client_of, path):
    client = client_of("member")

    def queries():
        client.get(f"/b/toy/{path}")
        with CaptureQueriesContext(connection) as captured:
            assert client.get(f"/b/toy/{path}").status_code == 200
        return len(captured)

    few = queries()
    store(plan_outputs, rated, [write(f"s{number}.txt", [str(number)] * 4) for number in range(10)])
    assert queries() <= few <= 32
