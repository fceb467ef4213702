"""A preview says all that follows, and what is then stored is what it showed."""

import unicodedata

import pytest
from django.urls import reverse

from annotation.corrections.criteria import plan_criterion_edit
from annotation.corrections.pools import plan_pool_edit
from annotation.imports.preferences import plan_preferences
from annotation.imports.ratings import plan_ratings
from annotation.models import Criterion, Preference, Rating
from annotation.results.export import export_answers
from evalhub.benchmarks.access import Access
from evalhub.benchmarks.add_outputs import plan_outputs
from evalhub.benchmarks.models import Inspection
from evalhub.benchmarks.system_corrections import plan_benchmark_deletion, plan_system_deletion, plan_system_edit
from evalhub.kinds.text.add_references import plan_references
from evalhub.readers import ColumnMapping
from evalhub.reports.suites import save_suite
from evalhub.scoring.add_scores import plan_scores
from evalhub.scoring.corrections import plan_score_correction
from evalhub.site.benchmarks.creation import plan_benchmark
from metrics import InputError
from tests.fixtures import OUTPUTS, REFERENCES, correct, leaderboard_of, make_public, merge_pool

API = "/api/benchmarks/toy"
SCORES = "id,system,metric,score"


@pytest.fixture
def versions(toy, store, write):
    """The three versions of good."""
    for word in ("two", "three"):
        store(plan_outputs, toy, [write("good.txt", [f"{text} {word}" for text in OUTPUTS["good"]])], new_version=True)
    return list(toy.systems.filter(name="good"))


@pytest.fixture
def comet(toy, store, write):
    rows = [f"{item},{system},comet,0.{item}{len(system)}" for item in range(1, 5) for system in OUTPUTS]
    store(plan_scores, toy, write("comet.csv", [SCORES, *rows]))
    return toy.columns.get(name="comet")


@pytest.mark.parametrize("compares", [False, True])
def test_an_export_follows_its_outputs_when_versions_are_renumbered(toy, versions, store, write, compares):
    planner = plan_preferences if compares else plan_ratings
    header = "id,system_a,system_b,winner" if compares else "id,system,criterion,score"
    store(planner, toy, write("first.csv", [header, "1,good@v2,fair,fair" if compares else "1,good@v2,fluency,4"]))
    with export_answers(toy.pools.get(), "csv").file as file:
        export = write("export.csv", file.read().decode("utf-8-sig").splitlines())

    correct(toy, plan_system_deletion, versions[0])
    warnings = store(planner, toy, export, pool="again").plan.warnings
    assert "The outputs that the file calls good@v2 are now good, which gets its rows." in warnings
    if compares:
        assert Preference.objects.get(criterion__pool__name="again").second.system == versions[1]
    else:
        assert Rating.objects.get(criterion__pool__name="again").output.system == versions[1]

    versions[1].refresh_from_db()
    correct(toy, plan_system_deletion, versions[1])
    with pytest.raises(InputError, match="other outputs than those stored as 'good@v2'"):
        store(planner, toy, export)


def test_a_previewed_upload_is_not_stored_once_its_label_has_passed_on(toy, versions, write, client_of):
    owner = client_of("owner")
    address = reverse("add-scores", args=["toy"])
    with write("comet.csv", [SCORES, "1,good@v2,comet,0.5"]).open("rb") as file:
        stage = owner.post(address, {"file": file}).context["stage"]
    correct(toy, plan_system_deletion, versions[0])
    assert "has become the name of another system" in owner.post(address, {"stage": stage}, follow=True).text
    assert not toy.columns.filter(name="comet").exists()


def test_a_score_is_not_confirmed_for_another_system_than_was_previewed(toy, comet, versions):
    def confirmation():
        return plan_score_correction(Access(toy), comet, system="good@v2", item="1", score=0.5).confirmation

    before = confirmation()
    correct(toy, plan_system_deletion, versions[0])
    assert confirmation() != before


def test_copies_in_another_spelling_or_of_earlier_references_stay_hidden(empty_benchmark, store, write, client):
    def seen():
        return "".join(client.get(f"{API}/items/{number}").text for number in range(1, 5))

    toy = empty_benchmark
    first = [f"secret café & l'été {text}" for text in REFERENCES]
    store(plan_references, toy, [write("refA.txt", first)], replace=True)
    make_public(toy, hide_references=True)
    copies = {
        "exact": first,
        "nfd": [unicodedata.normalize("NFD", text) for text in first],
        "moses": [text.replace("&", "&amp;").replace("'", "&apos; ") for text in first],
        "half": [*first[:2], "my own", "my own"],
    }
    files = [write(f"{name}.txt", texts) for name, texts in copies.items()]
    store(plan_outputs, toy, files, mapping=ColumnMapping.parse(fills=["text=keep"]))
    assert "secret" not in seen()

    store(plan_references, toy, [write("refA.txt", [f"{text} too" for text in first[:2]] + first[2:])], replace=True)
    store(plan_outputs, toy, [write("late.txt", [first[0], "a", "b", "c"])])
    assert "secret" not in seen() and "my own" in seen()
    Inspection.objects.all().delete()
    assert "secret" not in seen()


def test_one_corrected_score_is_checked_as_a_files_would_be(toy, comet):
    options = {"system": "good", "item": "3", "score": -999.0}
    with pytest.raises(InputError, match=r"-999 lies apart .* from 0.14 to 0.44.*--keep-outliers"):
        correct(toy, plan_score_correction, comet, **options)
    assert "to -999" in correct(toy, plan_score_correction, comet, **options, keep_outliers=True)[0]


def test_an_absurd_magnitude_is_refused_wherever_it_comes_in(toy, comet, rate, store, write, client_of):
    owner = client_of("owner")
    address = f"{API}/columns/{comet.pk}/score"
    for item in ("1", ""):
        body = {"system": "good", "item": item, "score": 1e308, "keep_outliers": True}
        assert "too large" in owner.put(address, body, "application/json").json()["detail"]
    with pytest.raises(InputError, match=r"line 2.*too large"):
        store(plan_scores, toy, write("big.csv", [SCORES, "1,good,big,-1e200"]), keep_outliers=True)
    with pytest.raises(InputError, match="too large"):
        rate([(1, "good", "r", 1e200)], scale="unbounded")
    with pytest.raises(InputError, match="too large"):
        rate([(1, "good", "r", 1)], scale="0:" + "9" * 400)

    rate([(item, system, "r", item) for item in range(1, 5) for system in OUTPUTS])
    combine(toy, comet)
    correct(toy, plan_score_correction, comet, system="good", item="1", score=9e29)
    assert leaderboard_of(toy)["good"]["combined:fluency"]["value"] == pytest.approx(9e29 / 4)


def combine(benchmark, column):
    terms = [[column.name, column.signature, 1.0]]
    benchmark.combinations.create(criterion="fluency", terms=terms, intercept=0, higher_is_better=True)


@pytest.mark.parametrize(("score", "options"), [(5, {"lower_is_better": True}), (7, {"replace": True})])
def test_an_import_that_parts_merged_pools_says_so(toy, rate, score, options):
    for pool in ("exp", "crowd"):
        rate([(1, "good", pool, 5), (1, "poor", pool, 1)], f"{pool}.csv")
    merge_pool(toy, "crowd", "exp")
    warnings = rate([(1, "good", "crowd", score)], "crowd.csv", **options).plan.warnings
    assert "The column human:fluency then holds the ratings of exp." in warnings
    assert "There is a new column human:fluency@crowd." in warnings
    assert "human:fluency@crowd" in leaderboard_of(toy)["good"]


def test_deleting_and_withdrawing_name_imported_scores_combinations_and_suites(rated, comet, people, store, write):
    combine(rated, comet)
    other = store(plan_benchmark, "other", refs=[write("refA.txt", REFERENCES)], metrics=["length"]).benchmark
    store(plan_outputs, other, [write("good.txt", OUTPUTS["good"])])
    save_suite("all", [rated, other], people["owner"])
    access = Access(rated)
    good = rated.systems.get(name="good")
    fitted = "The column combined:fluency keeps its weights, which may rest on the ratings of good, "
    fitted += "until it is fitted again."
    assert {"4 imported scores of comet.", fitted} <= set(plan_system_deletion(access, good).lines)
    lines = plan_benchmark_deletion(access).lines
    assert {"12 imported scores of comet.", "The column combined:fluency, with its fitted weights."} <= set(lines)
    lines = correct(rated, plan_system_edit, good, withdrawn=True)
    assert {"good leaves the overall ranking of the suite all.", fitted} <= set(lines)
    good.refresh_from_db()
    assert "good returns to the overall ranking of the suite all." in correct(
        rated, plan_system_edit, good, withdrawn=False
    )


@pytest.mark.parametrize(
    ("planner", "lines"),
    [
        (plan_ratings, ["id,system,criterion,score", "1,good,fluency,4"]),
        (plan_preferences, ["id,system_a,system_b,criterion,winner", "1,good,fair,fluency,good"]),
    ],
)
def test_a_renamed_criterion_warns_of_files_and_of_a_second_copy(toy, store, write, planner, lines):
    file = write("first.csv", lines)
    store(planner, toy, file)
    renaming = correct(toy, plan_criterion_edit, Criterion.objects.get(), name="flu")
    assert "Files that add to it or correct it must call the criterion flu." in renaming
    assert "fluency is already stored as flu, in first" in planner(toy, file).warnings[0]


def test_no_criterion_takes_the_name_of_a_standardised_column(rated, rate):
    rate([(1, "good", "r1", 3)], criterion="style")
    style = Criterion.objects.get(name="style")
    with pytest.raises(InputError, match="standardised"):
        correct(rated, plan_criterion_edit, style, name="fluency.z")
    correct(rated, plan_pool_edit, style.pool, standardised=True)
    with pytest.raises(InputError, match="standardised"):
        rate([(1, "good", "r1", 3)], criterion="fluency.z")
    rate([(1, "good", "r1", 3)], criterion="tone.z")
    with pytest.raises(InputError, match="standardised"):
        correct(rated, plan_criterion_edit, style, name="tone")
