"""Which system is better, and why."""

import numpy as np
import pytest
from sacrebleu import corpus_chrf, sentence_chrf
from scipy import stats

from evalhub.benchmarks.add_outputs import plan_outputs
from evalhub.benchmarks.changes import change_settings
from evalhub.scoring.add_scores import plan_scores
from evalhub.site.benchmarks.creation import plan_benchmark
from metrics.errors import InputError
from tests.evalhub.reports.conftest import EDITS
from tests.fixtures import OUTPUTS, REFERENCES, board_of, leaderboard_of, report_of


def test_equal_systems_tie_in_either_direction_and_the_sentence_says_so(study):
    for column in ("chrf", "ter"):
        cells = [leaderboard_of(study)[system][column] for system in EDITS]
        assert [cell["rank_range"] for cell in cells[:2]] == [[1, 2], [1, 2]] and cells[2]["rank_range"][0] == 3
        assert [cell["cluster"] for cell in cells[:3]] == [1, 1, 2]
    assert "could be the best" in report_of(study, "leaderboard", column="ter").findings()[0]


def test_with_few_documents_tests_go_by_item_unless_new_documents_are_asked_for(study):
    def p_value(**options):
        pairs = report_of(study, "head-to-head", column="rouge1", baseline="twin", **options).document()["pairs"]
        return next(pair["p"] for pair in pairs if pair["a"] == "=1+1")

    board = board_of(study)
    scores = board.data(board.column("rouge1")).per_item[[board.row("twin"), board.row("=1+1")]]
    assert p_value() == pytest.approx(stats.ttest_rel(*scores).pvalue)
    assert p_value(documents="new") == pytest.approx(stats.ttest_rel(*scores.reshape(2, 12, 5).mean(axis=2)).pvalue)
    change_settings(study, document_field="")
    assert p_value(documents="new") == pytest.approx(stats.ttest_rel(*scores).pvalue)
    with pytest.raises(InputError, match="no field 'dok'"):
        change_settings(study, document_field="dok")


@pytest.mark.parametrize("test", ["jackknife", "bootstrap", "randomisation"])
def test_each_test_tells_the_unequal_systems_apart(study, test):
    pairs = report_of(study, "head-to-head", column="chrf", test=test).document()["pairs"]
    assert len(pairs) == 10 and not pairs[0]["significant"] and pairs[3]["significant"]


def test_a_comparisons_slices_and_examples_equal_sacrebleu(study):
    found = report_of(study, "comparison", column="chrf", a="<b>", b="twin", by="genre").document()
    talks = [f"i{at}" for at in range(1, 60, 2)]
    expected = corpus_chrf([study.texts["<b>", key] for key in talks], [[study.texts[key] for key in talks]]).score
    assert [(row["slice"], row["n"]) for row in found["slices"]] == [("news", 30), ("reproduce", 30)]
    assert found["slices"][1]["a"] == pytest.approx(expected)

    def lead(key):
        return np.subtract(
            *(sentence_chrf(study.texts[system, key], [study.texts[key]]).score for system in ("twin", "<b>"))
        )

    assert [row["id"] for row in found["b_wins_most"]] == sorted((f"i{at}" for at in range(60)), key=lead)[:-6:-1]
    by_length = report_of(study, "comparison", column="ter", a="<b>", b="twin")
    assert [row["slice"] for row in by_length.slices][::4] == ["5 to 16", "53 to 64"]
    assert by_length.findings()[0].startswith("twin leads <b> by")


def test_a_close_pair_is_told_how_many_more_ratings_it_needs(study):
    report = report_of(study, "comparison", column="fluency", a="twin", b="=1+1", documents="new", where=["genre=news"])
    found = report.document()
    assert found["more_items"] == pytest.approx(2.5 * found["more_documents"], abs=3)
    assert found["more_ratings"] == 4 * found["more_items"]
    assert f"{found['more_ratings']:,} more ratings" in report.findings()[1]


def test_ngrams_that_one_system_gets_and_the_other_misses(toy):
    found = report_of(toy, "ngrams", a="good", b="fair").document()
    assert {"ngram": "we sail home", "a": 1, "b": 0} in found["favour_a"]
    assert "dawn" in [gram["ngram"] for gram in found["favour_b"]] and "noon" not in str(found)


def test_search_filters_by_text_score_and_field(study, toy, store, write):
    found = report_of(study, "search", column="ter", least=30, field="genre", value="news", order="highest").document()
    scores = [row["score"] for row in found["outputs"]]
    assert (
        scores == sorted(scores, reverse=True)
        and min(scores) >= 30
        and {row["number"] % 2 for row in found["outputs"]} == {1}
    )
    assert report_of(study, "search", page=6).document()["outputs"][-1]["output"] == study.texts["twin", "i59"]
    store(plan_outputs, toy, [write("other.txt", ["Größe (100%)", "x_y", "", ""])])
    for query, hits in {"FOX": 3, "GRÖ": 1, "ö.e": 0, "%": 1, "_": 1, "öße (1": 1}.items():
        assert report_of(toy, "search", q=query).document()["total"] == hits, query


def test_history_follows_the_versions(toy, store, write):
    store(plan_outputs, toy, [write("poor.txt", OUTPUTS["fair"])], new_version=True)
    first, second = report_of(toy, "history", column="bleu").document()["versions"]
    assert (first["change"], second["change"]) == (None, pytest.approx(second["value"] - first["value"]))
    assert second["value"] == leaderboard_of(toy)["fair"]["bleu"]["value"]


def test_the_front_follows_each_columns_direction(toy, store, write):
    rows = ["system,metric,score", "good,seconds,9", "fair,seconds,1", "poor,seconds,5"]
    store(plan_scores, toy, write("time.csv", rows), lower_is_better="seconds")
    systems = report_of(toy, "trade-off", x="seconds", y="ter").document()["systems"]
    assert {row["system"]: row["on_front"] for row in systems} == {"good": True, "fair": True, "poor": False}


def test_a_suite_ranks_in_each_track_and_overall_for_those_who_see_every_track(toy, store, write, people, client_of):
    second = store(
        plan_benchmark,
        "second",
        refs=[write("r.txt", REFERENCES)],
        metrics=["bleu", "ter"],
        settings=["ter.case_sensitive=true"],
        owner=people["owner"],
    ).benchmark
    store(plan_outputs, second, [write("good.txt", OUTPUTS["poor"]), write("fair.txt", OUTPUTS["fair"])])
    owner, body = client_of("owner"), {"benchmarks": ["toy", "second"]}
    assert client_of("member").put("/api/suites/both", body, content_type="application/json").status_code == 404
    owner.put("/api/suites/both", body, content_type="application/json")
    systems, scores = owner.get("/api/suites/both").json()["systems"], leaderboard_of(toy)
    assert list(systems) == ["fair", "good", "poor"] and systems["poor"]["overall"] is None
    assert systems["good"]["overall"]["value"] == pytest.approx(
        (scores["good"]["bleu"]["value"] + scores["poor"]["bleu"]["value"]) / 2
    )
    assert [systems["good"]["tracks"][track]["rank"] for track in ("toy", "second")] == [1, 2]
    assert "no overall score" in owner.get("/s/both/?column=ter").text
    member = client_of("member")
    assert (
        member.get("/s/both/").status_code == 404
        and "both" not in member.get("/").text + member.get("/api/suites").text
    )
    change_settings(second, public=True)
    assert member.get("/s/both/").status_code == 200 and member.delete("/api/suites/both").status_code == 403
    assert "is taken" in member.put("/api/suites/both", body, content_type="application/json").text


def test_no_win_is_claimed_over_a_system_that_shares_no_item(study, store, write):
    scores = {"twin": {at: 5 + at % 3 for at in range(50)}, "<b>": dict.fromkeys(range(50), 1), "=1+1": {55: 9, 59: 8}}
    rows = [f"i{at},{system},m,{score}" for system, own in scores.items() for at, score in own.items()]
    store(plan_scores, study, write("m.csv", ["id,system,metric,score", *rows]))
    claim, _, caveat = report_of(study, "leaderboard", columns="m").findings()
    assert claim.endswith("every other ranked system.") and caveat.endswith("with the others: =1+1.")


def test_whole_systems_scores_differ_untested_and_do_not_order_the_leaderboard(toy, store, write):
    store(plan_outputs, toy, [write("half.jsonl", [{"id": 1, "output": "x"}])], partial=True)
    store(plan_scores, toy, write("time.csv", ["system,metric,score", "good,seconds,9", "poor,seconds,5"]))
    assert report_of(toy, "leaderboard", columns="seconds,bleu").sorter.column.name == "bleu"
    (sentence,) = report_of(toy, "comparison", column="seconds").findings()
    assert sentence == "good leads poor by 4.000 on seconds. Scores of whole systems cannot be tested."
    assert report_of(toy, "head-to-head", column="seconds").tables()[0].rows[0][5] == "not tested"


def test_on_four_items_no_interval_claims_what_the_test_denies(toy):
    for pair in report_of(toy, "head-to-head", column="bleu").document()["pairs"]:
        assert pair["p"] >= 1 / 8 and (pair["low"] is None or pair["low"] <= 0 <= pair["high"])


def test_every_point_of_a_crowded_plot_gets_its_name():
    from evalhub.common.plots import Mark, Plot

    marks = [Mark(at % 5, at // 5, "", f"a rather long name {at}.") for at in range(20)] + [Mark(-30, -30, "")]
    assert Plot("x", "y", marks).svg().count("a rather long name") == 20
