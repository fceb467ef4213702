"""Which metric to trust, and what it can then do."""

import numpy as np
import pytest
from scipy import stats

from evalhub.kinds.text.add_references import plan_references
from evalhub.scoring.add_scores import plan_scores
from tests.evalhub.reports.conftest import AWKWARD, EDITS
from tests.fixtures import board_of, leaderboard_of, report_of


def by_key(rows):
    return {(row["metric"], row["level"], row["statistic"]): row for row in rows}


def test_a_lower_is_better_metric_keeps_its_sign_in_json_and_is_shown_negated(study, client_of):
    report = report_of(study, "correlations", level="pooled")
    rows, board = by_key(report.document()["correlations"]), board_of(study)
    ter, human = (board.data(board.column(name)).per_item[:4, :40].ravel() for name in ("ter", "fluency"))
    assert rows["ter", "pooled", "kendall"]["value"] == pytest.approx(stats.kendalltau(ter, human)[0])
    assert rows["ter", "pooled", "kendall"]["high"] < 0 and rows["ter", "pooled", "accuracy"]["value"] > 0.6
    (line,) = [row for row in report.tables()[0].rows if row[0] == "−TER"]
    assert line[1].startswith(f"{-rows['ter', 'pooled', 'kendall']['value']:.3f} [0.")
    assert "−TER" in client_of("owner").get("/b/study/correlation/").text


def test_the_sentence_names_the_best_metric_and_says_whether_it_leads_significantly(study, store, write):
    assert "is not significant" in report_of(study, "correlations").findings()[0]
    ratings = (board := board_of(study)).data(board.column("fluency")).per_item
    rows = [
        {"id": f"i{at}", "system": system, "metric": "oracle", "score": ratings[row, at]}
        for row, system in enumerate(list(EDITS)[:4])
        for at in range(40)
    ]
    rows[0]["score"] = 0
    store(plan_scores, study, write("scores.jsonl", rows))
    report = report_of(study, "correlations", level="pooled")
    assert report.findings()[0].startswith(
        "For fluency, oracle agrees best with people (Kendall 0.98 over 160 outputs), significantly ahead of every"
    )
    worst = max(
        report.document()["focus"]["disagreements"], key=lambda row: row["rating_percentile"] - row["score_percentile"]
    )
    assert (worst["system"], worst["id"], worst["output"]) == ("twin", "i0", study.texts["twin", "i0"])


def test_the_raters_and_length_stand_beside_the_metrics(study):
    from annotation.models import Rating

    rows = by_key(report_of(study, "correlations").document()["baselines"])
    scores = [
        Rating.objects.filter(rater__key=rater).order_by("output").values_list("score", "output__text")
        for rater in ("ann", "bo")
    ]
    first, second = np.array([[score for score, _ in own] for own in scores])
    assert rows["(raters)", "pooled", "pearson"]["value"] == pytest.approx(stats.pearsonr(first, second)[0], abs=0.01)
    lengths = [len(text) for _, text in scores[0]]
    assert rows["(length)", "pooled", "pearson"]["value"] == pytest.approx(stats.pearsonr(lengths, first + second)[0])


def test_a_combination_scores_an_unrated_system_and_is_blanked_when_its_metrics_change(study, client_of, store, write):
    fit = report_of(study, "combination").document()
    assert {row["held_out"] for row in fit["validation"]} == {"document", "system"} and fit["n"] == 160
    assert all(row["pearson"] > 0.5 for row in fit["validation"])
    client_of("owner").post("/b/study/correlation/combine/change/", {"criterion": "fluency"})
    board, unrated = board_of(study), leaderboard_of(study)[AWKWARD[-1]]
    means = {name: board.data(board.column(name)).per_item[-1].mean() for name in fit["weights"]}
    assert unrated["combined:fluency"]["value"] == pytest.approx(
        fit["intercept"] + sum(fit["weights"][name] * means[name] for name in means)
    )
    assert unrated["combined:fluency"]["rank"] == 5 and unrated["human:fluency"]["value"] is None
    assert "combined" not in str(report_of(study, "correlations").document())
    assert "Predicted fluency" in client_of("owner").get("/b/study/items/1/").text
    store(plan_references, study, [write("more.txt", [f"other {at}" for at in range(60)])])
    assert leaderboard_of(study)["twin"]["combined:fluency"]["value"] is None
    assert "Fit it again" in client_of("owner").get("/b/study/").text


def test_few_ratings_and_a_metric_give_the_regression_estimate(study):
    found, board = report_of(study, "powered", metric="chrf").document()["systems"], board_of(study)
    metric, human = (board.data(board.column(name)).per_item[board.row("<b>")] for name in ("chrf", "fluency"))
    line, row = stats.linregress(metric[:40], human[:40]), next(row for row in found if row["system"] == "<b>")
    assert (len(found), row["rated"], row["value"]) == (
        4,
        40,
        pytest.approx(line.intercept + line.slope * metric.mean()),
    )
    assert row["plain"] == pytest.approx(leaderboard_of(study)["<b>"]["human:fluency"]["value"])


def test_no_metric_is_recommended_where_all_run_against_the_ratings(study):
    study.pools.get().criteria.update(higher_is_better=False)
    (verdict,) = report_of(study, "correlations", level="pooled").verdicts
    assert (
        verdict["best"] is None and "no metric agrees" in verdict["sentence"] and "lower ratings" in verdict["sentence"]
    )


def test_length_is_turned_to_its_advantage_at_each_level(study):
    from evalhub.reports.trust.correlation import oriented

    rows = [row for row in report_of(study, "correlations").baselines if row["statistic"] == "kendall"]
    assert len(rows) == 9 and all(oriented(row)["value"] >= 0 for row in rows)
