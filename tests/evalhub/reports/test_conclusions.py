"""Raters, uneven coverage, few documents and slices, as a user meets them."""

import re

import numpy as np
import pytest
from sacrebleu import corpus_chrf
from scipy import stats

from annotation.imports.preferences import plan_preferences
from annotation.imports.ratings import plan_ratings
from evalhub.benchmarks.access import Access
from evalhub.benchmarks.add_outputs import plan_outputs
from evalhub.benchmarks.changes import change_settings
from evalhub.reports.options import REPORTS
from evalhub.reports.suite_report import SuiteReport
from evalhub.reports.suites import save_suite
from evalhub.scoring.add_scores import plan_scores
from evalhub.site.benchmarks.creation import plan_benchmark
from metrics.errors import InputError
from tests.evalhub.reports.conftest import EDITS
from tests.fixtures import leaderboard_of, report_of

SYSTEMS = ["a", "b", "c"]


@pytest.fixture
def plain(store, write, people):
    """Makes a benchmark with three systems and no metric but length. Each item has the fields that are given."""

    def make(name="plain", count=60, **fields):
        items = [{"id": at, "source": "s"} | {key: value(at) for key, value in fields.items()} for at in range(count)]
        benchmark = store(
            plan_benchmark, name, items=write("items.jsonl", items), metrics=["length"], owner=people["owner"]
        ).benchmark
        outputs = [{"id": at, "system": system, "output": system} for at in range(count) for system in SYSTEMS]
        store(plan_outputs, benchmark, [write("outputs.jsonl", outputs)])
        return benchmark

    return make


@pytest.fixture
def give(store, write):
    """Stores [system, item] ratings by [system, item] raters, or with no raters the scores of a metric m."""

    def give(benchmark, scores, raters=None):
        cells = [(system, item, scores[system, item]) for system, item in np.argwhere(~np.isnan(scores)).tolist()]
        rows = [{"id": item, "system": SYSTEMS[system], "score": score} for system, item, score in cells]
        if raters is None:
            return store(plan_scores, benchmark, write("m.jsonl", [row | {"metric": "m"} for row in rows]))
        given = [
            row | {"criterion": "q", "rater": f"r{raters[cell[:2]]}"} for row, cell in zip(rows, cells, strict=True)
        ]
        return store(plan_ratings, benchmark, write("q.jsonl", given), scale="0:100")

    return give


def noise(seed=0, items=60):
    return np.random.default_rng(seed).normal(size=(3, items))


def test_a_lenient_rater_lifts_the_plain_mean_and_not_the_rank_and_both_are_shown(plain, give, client_of):
    lenient = np.random.default_rng(0).random((3, 60)) < [[0.2], [0.8], [0.5]]
    scores = np.array([[55], [50], [45]]) + 20 * lenient + noise()
    give(benchmark := plain(), scores, lenient.astype(int))
    cells = [leaderboard_of(benchmark)[system]["human:q"] for system in SYSTEMS]
    assert [cell["value"] for cell in cells] == pytest.approx(scores.mean(axis=1))
    assert cells[1]["value"] > cells[0]["value"]
    assert [cell["rank_range"] for cell in cells] == [[1, 1], [2, 2], [3, 3]]
    assert np.diff([cell["adjusted"] for cell in cells]) == pytest.approx([-5, -5], abs=0.5)
    page = client_of("owner").get("/b/plain/").text
    assert f"<b>{cells[1]['adjusted']:.2f}</b>" in page and f"plain {cells[1]['value']:.2f}" in page
    assert report_of(benchmark, "comparison", a="b", b="a").findings()[0].startswith("a leads b by")


def test_systems_that_each_have_their_own_rater_get_no_verdict_but_a_reason(plain, give):
    give(benchmark := plain(), 50 + 10 * np.arange(3)[:, None] + noise(), np.indices((3, 60))[0])
    assert {cells["human:q"]["rank_range"] for cells in leaderboard_of(benchmark).values()} == {None}
    for name in ("leaderboard", "head-to-head", "comparison"):
        assert "had different raters" in " ".join(report_of(benchmark, name).findings())


def bold_in_paper(benchmark, column):
    systems = report_of(benchmark, "paper", columns=column).document()["systems"]
    return {system for system, cells in systems.items() if cells[column]["bold"]}


def test_a_system_whose_rater_rated_no_other_is_not_bold_in_a_paper(plain, give):
    raters = np.repeat([[0], [0], [1]], 60, axis=1)
    give(benchmark := plain(), np.array([[70], [60], [20]]) + noise(), raters)
    assert leaderboard_of(benchmark)["c"]["human:q"]["rank_range"] == [1, 3]
    assert bold_in_paper(benchmark, "human:q") == {"a"}
    assert "†: not tested" in report_of(benchmark, "paper", columns="q").table.caption


def test_equal_systems_are_both_bold_and_a_score_of_one_item_is_not(plain, give):
    scores = np.tile(noise()[0], (3, 1))
    scores[2, 1:] = np.nan
    give(benchmark := plain(), scores)
    assert bold_in_paper(benchmark, "m") == {"a", "b"}


def test_the_leaderboard_opens_on_people_though_they_rated_fewer_systems(study):
    assert report_of(study, "leaderboard").sorter.column.name == "human:fluency"
    unrated = list(EDITS)[-1]
    assert report_of(study, "comparison", a="twin", b=unrated).column.name == "chrf"


def test_a_partial_copy_and_a_run_of_one_item_change_nothing_for_the_others(study, store, write):
    def others():
        return {system: leaderboard_of(study)[system]["ter"] for system in EDITS}

    before = others()
    store(plan_outputs, study, [write("one.jsonl", [{"id": "i0", "output": "nothing"}])], partial=True)
    assert others() == before
    assert "as it has too few items: one." in " ".join(report_of(study, "leaderboard", column="ter").findings())

    worst = list(EDITS)[-1]
    rows = [{"id": f"i{at}", "output": study.texts[worst, f"i{at}"]} for at in range(59)]
    store(plan_outputs, study, [write("copy.jsonl", rows)], partial=True)
    cells = others()
    assert sorted(cells, key=lambda system: cells[system]["rank"]) == sorted(cells, key=lambda s: cells[s]["value"])
    assert [cell["adjusted"] for cell in cells.values()] == [cell["value"] for cell in cells.values()]
    assert leaderboard_of(study)["copy"]["ter"]["rank_range"][1] == 6


def test_a_pair_that_disagrees_with_the_ranks_says_why_and_narrows_no_range(plain, give):
    scores = 0.1 * noise() + np.array([[1], [0], [-9]])
    scores[0, 30:] -= 8
    scores[1, 30:] = np.nan
    give(benchmark := plain(), scores)
    cells = {system: own["m"] for system, own in leaderboard_of(benchmark).items()}
    assert [(cells[system]["rank"], cells[system]["rank_range"]) for system in "ba"] == [(1, [1, 2]), (2, [1, 2])]
    lead, caveat = report_of(benchmark, "comparison", column="m", a="a", b="b").findings()
    assert lead.startswith("a leads b") and caveat.startswith("b ranks higher all the same")


def test_a_system_rated_only_on_easy_items_does_not_win_a_suite(plain, give):
    tracks = [plain("first"), plain("second")]
    for seed, track in enumerate(tracks):
        scores = np.array([[50], [45], [40]]) + 40 * (np.arange(60) < 20) + noise(seed)
        scores[2, 20:] = np.nan
        give(track, scores, np.indices((3, 60))[1] % 4)
    report = SuiteReport(save_suite("both", tracks, None), list(map(Access, tracks)), "human:q")
    overall = {system: entry["overall"] for system, entry in report.document()["systems"].items()}
    assert [(system, cell["rank_range"]) for system, cell in overall.items()] == [
        ("a", [1, 1]),
        ("b", [2, 2]),
        ("c", [3, 3]),
    ]
    assert overall["c"]["value"] > overall["a"]["value"] > overall["c"]["adjusted"]
    assert "a is significantly better" in report.findings()[1]


def test_two_losses_give_an_interval_with_width(plain, store, write):
    rows = ["id,system_a,system_b,rater,winner", "1,a,b,u,a", "2,b,a,v,tie", "3,c,a,v,a", "4,b,c,u,b"]
    store(plan_preferences, benchmark := plain(), write("p.csv", rows))
    cell = leaderboard_of(benchmark)["c"]["human:preference"]
    assert 0 < cell["value"] < 50 < cell["high"]


@pytest.mark.parametrize(("documents", "leads_with"), [(5, None), (30, 30)])
def test_few_documents_give_two_answers_and_many_give_one(plain, give, documents, leads_with):
    benchmark = plain(doc=lambda at: at % documents)
    give(
        benchmark, np.array([[1], [0.5], [0]]) + 0.1 * noise() + 0.5 * noise(1, documents)[:, np.arange(60) % documents]
    )
    report = report_of(benchmark, "leaderboard", column="m")
    assert report.document()["columns"]["m"]["documents"] == leads_with
    said = re.search(r"For new documents, (no pair|\d)", " ".join(report.findings()))
    assert bool(said) == (documents == 5)
    for_new = report_of(benchmark, "head-to-head", column="m", documents="new").document()
    assert for_new["documents"] == documents
    if said:
        assert said[1].replace("no pair", "0") == str(sum(pair["significant"] for pair in for_new["pairs"]))


def test_a_slice_is_the_leaderboard_where_the_field_has_that_value(study):
    sliced = report_of(study, "leaderboard", by="genre").document()
    assert list(sliced["slices"]) == ["news", "reproduce"]
    only = report_of(study, "leaderboard", where=["genre=news"]).document()
    assert only["item_count"] == sliced["slices"]["news"]["item_count"] == 30
    for system, cells in only["systems"].items():
        for column, cell in cells.items():
            assert cell.pop("signature").endswith("|where:genre=news")
            in_slice = sliced["slices"]["news"]["systems"][system][column]
            for key, figure in cell.items():
                assert in_slice[key] == pytest.approx(figure), key
    news = [f"i{at}" for at in range(0, 60, 2)]
    expected = corpus_chrf([study.texts["twin", key] for key in news], [[study.texts[key] for key in news]]).score
    assert only["systems"]["twin"]["chrf"]["value"] == pytest.approx(expected)


def test_the_macro_average_counts_each_slice_alike_and_says_when_that_changes_the_winner(plain, give):
    benchmark = plain(count=61, year=lambda at: 2 if at < 50 else 10 if at < 60 else 1)
    scores = 0.1 * noise(items=61)
    scores[0, :50] += 1
    scores[1, 50:60] += 3
    give(benchmark, scores)
    report = report_of(benchmark, "leaderboard", columns="m", by="year")
    document = report.document()
    assert list(document["slices"]) == ["1", "2", "10"]
    assert [next(iter(part["systems"])) for part in (document, document["macro"])] == ["a", "b"]
    cell, (large, small) = document["macro"]["systems"]["b"]["m"], (scores[1, :50], scores[1, 50:60])
    welch = stats.ttest_ind(large, -small, equal_var=False).confidence_interval()
    assert (cell["value"], cell["rank_range"]) == (pytest.approx((large.mean() + small.mean()) / 2), [1, 1])
    assert [cell["low"], cell["high"]] == pytest.approx(np.array(welch) / 2, abs=0.005)
    assert report.findings()[1:] == [
        "First in the macro-average is b, and with every item counting alike a.",
        "The macro-average leaves out each year with only one scored item: 1.",
    ]


def test_two_systems_slices_keep_each_year_apart_and_in_order(plain, give):
    benchmark = plain(day=lambda at: 20230101 + at, month=lambda at: 1 + at % 12)
    give(benchmark, noise())

    def names(field):
        return [row["slice"] for row in report_of(benchmark, "comparison", column="m", by=field).slices]

    assert names("month") == [str(month) for month in range(1, 13)]
    assert names("day")[0] == "20230101 to 20230112"


def test_wilcoxon_by_name_has_scipys_p_values_and_draws_its_clusters(plain, give):
    scores = np.array([[1], [0.9], [0]]) + noise()
    give(benchmark := plain(), scores)
    for pair in report_of(benchmark, "head-to-head", column="m", test="wilcoxon").document()["pairs"]:
        rows = scores[[SYSTEMS.index(pair["a"]), SYSTEMS.index(pair["b"])]]
        assert pair["p"] == pytest.approx(stats.wilcoxon(*rows).pvalue)
    report = report_of(benchmark, "leaderboard", column="m", test="wilcoxon")
    assert [cells["m"]["cluster"] for cells in report.document()["systems"].values()] == [1, 1, 2]
    assert "WMT24" in report.findings()[0]


@pytest.mark.parametrize("name", REPORTS)
def test_every_report_takes_where_by_page_and_endpoint_and_says_so(study, client_of, name):
    client, query = client_of("owner"), "?where=genre=news&where=doc=d0&where=doc=d1&where=doc=d2&where=doc=d3"
    page = client.get(f"/b/study/{REPORTS[name].path}{query}")
    assert "the 10 items whose doc is d0 or d1 or d2 or d3 and genre is news" in page.text
    whole, part = (client.get(f"/api/benchmarks/study/{name}{each}") for each in ("", query))
    assert part.status_code == 200 and part.json() != whole.json()
    assert not re.search(r'"i(\d?[13579]|[2-5]\d)"', part.text), "It lists an item that was not asked for."


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"where": ["genre"]}, "FIELD=VALUE"),
        ({"where": ["genre=News"]}, "The values are: news, reproduce"),
        ({"by": "domain"}, "The fields are: doc, genre"),
    ],
)
def test_a_wrong_field_or_value_is_refused_with_the_choices(study, options, problem):
    with pytest.raises(InputError, match=problem):
        report_of(study, "leaderboard", **options)


def test_hidden_fields_cannot_be_probed_by_slicing(study, client):
    change_settings(study, public=True, hide_references=True)
    assert "reproduce" not in client.get("/b/study/").text
    answers = [
        client.get(f"/api/benchmarks/study/leaderboard?{query}")
        for query in ("by=genre", "where=genre=news", "where=x=y")
    ]
    assert {(answer.status_code, answer.text) for answer in answers} == {(400, answers[0].text)}


def test_a_refused_choice_keeps_its_controls(study, client_of):
    page = client_of("owner").get("/b/study/compare/pair/?a=twin&b=twin")
    assert page.status_code == 400 and "two different systems" in page.text
    assert page.text.count('<option value="twin" selected>') == 2


def test_links_between_reports_keep_the_items_and_the_documents(study, client_of):
    client, scope = client_of("owner"), "where=genre%3Dnews&amp;documents=new"
    matrix = client.get("/b/study/compare/?where=genre=news&documents=new").text
    links = re.findall(r'href="(/b/study/compare/\w[^"]*)"', matrix)
    assert len(links) > 12 and all(scope in link for link in links)
    assert f"/paper/?{scope}" in client.get("/b/study/?where=genre=news&documents=new").text


def test_the_first_page_of_every_score_starts_at_the_chosen_items(study):
    outputs = report_of(study, "output-scores", where=["doc=d11"]).document()["outputs"]
    assert {row["id"] for row in outputs} == {f"i{at}" for at in range(55, 60)}


@pytest.mark.parametrize("column", ["fluency", "chrf"])
def test_a_slice_of_two_systems_is_their_comparison_on_those_items(study, column):
    pair = {"column": column, "a": "twin", "b": "<b>", "documents": "new"}
    in_slice = report_of(study, "comparison", by="genre", **pair).slices[0]
    alone = report_of(study, "comparison", where=["genre=news"], **pair).document()
    for key in ("difference", "low", "high", "n"):
        assert in_slice[key] == pytest.approx(alone[key])


def test_wins_by_preference_count_only_the_pair_itself(plain, store, write):
    rows = [f"{at},a,b,r,a" for at in range(20)] + [f"{at},c,{'ab'[at % 2]},r,{'cb'[at % 2]}" for at in range(30)]
    store(plan_preferences, benchmark := plain(), write("p.csv", ["id,system_a,system_b,rater,winner", *rows]))
    found = report_of(benchmark, "comparison", a="b", b="a").document()
    assert found["wins"] == {"a": 0, "b": 20, "tie": 0}
    assert all(abs(row[end] or 0) <= 100 for row in [found, *found["slices"]] for end in ("low", "high"))


def test_a_system_that_no_comparison_links_is_named(study, store, write):
    first, second, third, fourth, fifth = EDITS
    pairs = [(first, second), (second, third), (fourth, fifth)]
    rows = [
        {"id": f"i{at}", "system_a": a, "system_b": b, "rater": "r", "winner": a} for a, b in pairs for at in range(30)
    ]
    store(plan_preferences, study, write("p.jsonl", rows))
    findings = " ".join(report_of(study, "leaderboard", column="preference").findings())
    assert "every other ranked system" in findings and "no chain of comparisons links it" in findings


def test_a_system_that_lacks_a_slice_is_named_and_not_taken_for_a_changed_winner(plain, give):
    scores = np.array([[0], [1], [9]]) + 0.1 * noise()
    scores[2, 30:] = np.nan
    give(benchmark := plain(half=lambda at: at // 30), scores)
    assert report_of(benchmark, "leaderboard", columns="m", by="half").findings()[1:] == [
        "Not ranked, as it has no rank in some slice: c."
    ]


def test_many_small_slices_still_tell_clear_differences(plain, give):
    raters = np.random.default_rng(0).integers(12, size=(3, 60))
    give(benchmark := plain(part=lambda at: at // 3), 50 + np.array([[2], [1], [0]]) + raters % 3 + noise(), raters)
    macro = report_of(benchmark, "leaderboard", by="part").document()["macro"]["systems"]
    assert macro["a"]["human:q"]["rank_range"] == [1, 1]


def test_a_combination_on_a_slice_does_not_become_a_column(study, client_of):
    client = client_of("owner")
    assert "Add as a column" in client.get("/b/study/correlation/combine/").text
    assert "Add as a column" not in client.get("/b/study/correlation/combine/?where=genre=news").text
    answer = client.post(
        "/api/benchmarks/study/combinations", {"where": ["genre=news"]}, content_type="application/json"
    )
    assert answer.status_code == 400 and not study.combinations.exists()


def test_a_suites_links_to_its_tracks_keep_the_items(plain, give):
    tracks = [plain(name, half=lambda at: at // 30) for name in ("first", "second")]
    for track in tracks:
        give(track, noise())
    report = SuiteReport(save_suite("both", tracks, None), list(map(Access, tracks)), "m", ["half=1"])
    assert report.tables()[0].header[2].url == "/b/first/?column=m&where=half%3D1"


def test_a_baseline_is_not_told_what_all_pairs_allow_for_new_documents(plain, give):
    benchmark = plain(doc=lambda at: at % 5)
    # Over five documents, a leads each of the others with p = 0.02: enough for its two pairs, and not for all three.
    by_document = np.array([[1.67] * 5, stats.zscore(range(5), ddof=1), stats.zscore([1, 0, 2, 4, 3], ddof=1)])
    give(benchmark, by_document[:, np.arange(60) % 5])
    asked = {"column": "m", "baseline": "a"}
    for_new = report_of(benchmark, "head-to-head", documents="new", **asked).document()["pairs"]
    assert all(pair["significant"] for pair in for_new)
    assert "no pair can be told apart" in report_of(benchmark, "head-to-head", column="m").findings()[1]
    assert "no pair can be told apart" not in report_of(benchmark, "head-to-head", **asked).findings()[1]


def test_a_versions_change_has_the_interval_of_their_comparison(plain, store, write):
    benchmark = plain()
    store(plan_outputs, benchmark, [write("a.txt", ["other"] * 60)], new_version=True)
    rows = [f"{at},a@v2,a@v1,r,a" for at in range(12)]
    store(plan_preferences, benchmark, write("p.csv", ["id,system_a,system_b,rater,winner", *rows]))
    change = report_of(benchmark, "history", system="a").document()["versions"][1]
    pair = report_of(benchmark, "comparison", a="a@v2", b="a").document()
    assert (change["change_low"], change["change_high"]) == (pair["low"], 100)


def test_with_one_rater_a_papers_caption_claims_no_adjustment_for_raters(plain, give):
    scores = 50 + 20 * (np.arange(60) < 30) + noise()
    scores[2, 30:] = np.nan
    give(benchmark := plain(), scores, np.zeros((3, 60), int))
    assert "adjusted for the items that each system met" in report_of(benchmark, "paper").document()["caption"]
