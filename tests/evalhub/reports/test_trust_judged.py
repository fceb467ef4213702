"""A metric meets people only on what they judged, and never on a copy of the references."""

import random

import numpy as np
import pytest
from sacrebleu import corpus_chrf
from scipy import stats

from annotation.imports.preferences import plan_preferences
from annotation.imports.ratings import plan_ratings
from evalhub.benchmarks.add_outputs import plan_outputs
from evalhub.kinds.text.add_references import plan_references
from evalhub.scoring.add_scores import plan_scores
from evalhub.site.benchmarks.creation import plan_benchmark
from tests.evalhub.reports.conftest import EDITS
from tests.evalhub.reports.test_trust import by_key
from tests.fixtures import leaderboard_of, make_public, report_of

SYSTEMS = list(EDITS)
RATED = SYSTEMS[:4]
DESIGNS = {
    "star": [(SYSTEMS[0], other) for other in SYSTEMS[1:]],
    "ring": list(zip(SYSTEMS, SYSTEMS[1:] + SYSTEMS[:1], strict=True)),
}


def test_at_system_level_a_metric_is_computed_again_on_the_rated_items(study):
    ids = [f"i{at}" for at in range(40)]
    references = [[study.texts[key] for key in ids]]
    chrf = [corpus_chrf([study.texts[system, key] for key in ids], references).score for system in RATED]
    ratings = [leaderboard_of(study)[system]["human:fluency"]["value"] for system in RATED]
    report = report_of(study, "correlations", level="system", metric="chrf")
    row = by_key(report.document()["correlations"])["chrf", "system", "pearson"]
    assert row["value"] == pytest.approx(stats.pearsonr(chrf, ratings)[0], abs=1e-9) and not row["covers_unrated"]
    assert sorted(mark.x for mark in report.plot().marks) == pytest.approx(sorted(chrf))


def test_a_score_for_whole_systems_stays_and_is_said_to_cover_unrated_items(study, store, write):
    rows = [{"system": system, "metric": "whole", "score": -edits} for system, edits in EDITS.items()]
    store(plan_scores, study, write("whole.jsonl", rows))
    report = report_of(study, "correlations")
    row = by_key(report.document()["correlations"])["whole", "system", "pearson"]
    assert row["value"] > 0.9 and row["covers_unrated"]
    assert any("The system scores of whole came whole" in note for note in report.notes())
    assert "This level cannot judge whole." in report.findings()[0]


def test_a_judge_that_made_the_preferences_is_perfect_and_so_are_raters_who_agree(study, store, write, client_of):
    rng = random.Random(0)
    scores = {(f"i{at}", system): rng.randint(3, 9) - EDITS[system] // 4 for at in range(60) for system in SYSTEMS}
    rows = [{"id": key, "system": system, "metric": "judge", "score": score} for (key, system), score in scores.items()]
    store(plan_scores, study, write("judge.jsonl", rows))
    preferences = [
        {"id": key, "system_a": a, "system_b": b, "rater": rater, "criterion": design}
        | {"winner": ["tie", "a", "b"][np.sign(scores[key, a] - scores[key, b])]}
        for design, pairs in DESIGNS.items()
        for key in (f"i{at}" for at in range(50))
        for a, b in pairs
        for rater in ("ann", "bo")
    ]
    store(plan_preferences, study, write("pairs.jsonl", preferences))

    for design, pairs in DESIGNS.items():
        document = report_of(study, "correlations", criterion=design).document()
        perfect = [row for row in document["correlations"] if row["metric"].endswith("judge")]
        perfect += [row for row in document["baselines"] if row["metric"] == "(raters)"]
        assert [row["value"] for row in perfect if not row["reason"]] == pytest.approx([1] * 24)
        assert document["verdicts"][0]["best"].endswith("judge") and not document["focus"]["disagreements"]

        wrong = report_of(study, "correlations", criterion=design, metric="ter").document()["focus"]["disagreements"]
        assert len(wrong) == 10
        for entry in wrong:
            chosen, other = entry["system"], entry["opponent"]["system"]
            assert (chosen, other) in pairs or (other, chosen) in pairs
            assert scores[entry["id"], chosen] > scores[entry["id"], other]
            assert entry["score"] > entry["opponent"]["score"]
        fit = report_of(study, "combination", criterion=design).document()
        assert max(fit["effects"], key=fit["effects"].get).endswith("judge")
    for level in ("system", "pooled", "item"):
        page = client_of("owner").get(f"/b/study/correlation/?criterion=star&metric=ter&level={level}").text
        assert "Chosen by the metric" in page and "only the pairs that people compared" in page


def trust_figures(study):
    documents = [report_of(study, name).document() for name in ("correlations", "combination", "powered")]
    correlations = [row["value"] for row in documents[0]["correlations"] + documents[0]["baselines"]]
    figures = [*correlations, *documents[1]["weights"].values(), *(row["value"] for row in documents[2]["systems"])]
    return figures, [document["left_out"] for document in documents]


def add_rated_system(study, store, write, name, texts):
    store(plan_outputs, study, [write(f"{name}.txt", texts)])
    rated = {"system": name, "criterion": "fluency", "rater": "ann"}
    ratings = [rated | {"id": f"i{at}", "score": 20 + at} for at in range(40)]
    store(plan_ratings, study, write("more.jsonl", ratings), pool="experts", scale="0:100")


def test_references_uploaded_as_a_system_change_no_figure(study, store, write):
    before, _ = trust_figures(study)
    add_rated_system(study, store, write, "mimic", [study.texts[f"i{at}"] for at in range(60)])
    after, left_out = trust_figures(study)
    assert after == pytest.approx(before) and left_out == [["mimic"]] * 3


@pytest.mark.parametrize(("usual", "left_out"), [(0, ["mostly"]), (8, [])])
def test_a_system_with_many_copies_goes_unless_matching_a_reference_is_usual(store, write, usual, left_out):
    references = [f"the answer is {at}" for at in range(20)]
    benchmark = store(plan_benchmark, "quiz", refs=[write("ref.txt", references)], metrics=["length"]).benchmark
    copied = {"mostly": 16, "one": usual, "two": usual}
    files = [write(f"{name}.txt", references[:count] + [name] * (20 - count)) for name, count in copied.items()]
    store(plan_outputs, benchmark, files)
    assert report_of(benchmark, "correlations").document()["left_out"] == left_out


def test_a_system_goes_once_it_becomes_a_reference_and_only_those_who_may_know_are_told(study, store, write, client_of):
    def systems_with_length():
        return by_key(report_of(study, "correlations").baselines)["(length)", "system", "pearson"]["n"]

    texts = [f"another way to say number {at}" for at in range(60)]
    add_rated_system(study, store, write, "mimic", texts)
    assert systems_with_length() == 5
    store(plan_references, study, [write("refB.txt", texts)])
    assert systems_with_length() == 4

    make_public(study, hide_references=True)
    assert "copies of them: mimic." in client_of("owner").get("/b/study/correlation/").text
    assert client_of(None).get("/api/benchmarks/study/correlations").json()["left_out"] == []
    page = client_of(None).get("/b/study/correlation/").text
    assert "mimic" not in page and "Any system that copies the references is left out." in page


def test_the_verdict_takes_the_level_that_has_the_data_and_makes_one_table(study):
    report = report_of(study, "correlations")
    (table,) = report.tables()
    assert report.verdicts[0]["level"] == "item" and table.header == ["Metric", "fluency"]
    assert [row[0] for row in table.rows[-3:]] == ["Length (baseline)", "Constant (baseline)", "Half of the raters"]
    (verdict,) = report_of(study, "correlations", level="system").verdicts
    assert verdict["level"] == "system" and "only 4 systems" in verdict["sentence"] and verdict["best"] is None
