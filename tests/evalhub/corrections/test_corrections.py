"""Each kind of thing can be renamed and deleted, and the preview says all that follows."""

import json

import pytest

from annotation.corrections.criteria import plan_criterion_deletion, plan_criterion_edit
from annotation.corrections.pools import plan_pool_deletion, plan_pool_edit
from annotation.imports.ratings import plan_ratings
from annotation.models import Criterion
from evalhub.benchmarks.add_outputs import plan_outputs
from evalhub.benchmarks.changes import change_settings
from evalhub.benchmarks.system_corrections import plan_benchmark_deletion, plan_system_deletion, plan_system_edit
from evalhub.jobs.models import Job
from evalhub.kinds.text.generation.records import read_runs
from evalhub.reports.snapshots import freeze
from evalhub.reports.suites import save_suite
from evalhub.scoring.columns import add_column
from evalhub.scoring.corrections import plan_column_deletion, plan_column_edit
from evalhub.site.benchmarks.creation import plan_benchmark
from evalhub.site.demo import RUNS
from metrics import InputError
from tests.fixtures import OUTPUTS, REFERENCES, correct, leaderboard_of, merge_pool, report_of
from tests.raters import ScriptedRater
from tests.tiny_models import tiny_model

API = "/api/benchmarks/toy"


def confirm(client, address, form=None):
    """Go through a correction's pages, and return the preview's lines."""
    preview = client.get(address) if form is None else client.post(address, form)
    correction = preview.context["correction"]
    assert client.post(address, (form or {}) | {"confirmation": correction.confirmation}).status_code == 302
    return correction.lines


def shown_form(client, address):
    """What a browser would send for the form as it is shown."""
    values = {field.name: field.value() for field in client.get(address).context["form"]}
    return {name: value for name, value in values.items() if value is not None and value is not False}


def columns_of(benchmark):
    return list(report_of(benchmark, "leaderboard").document()["columns"])


@pytest.fixture
def suite(toy, store, write, people):
    other = store(
        plan_benchmark, "other", refs=[write("refA.txt", REFERENCES)], metrics=["bleu"], owner=people["owner"]
    )
    store(plan_outputs, other.benchmark, [write(f"{name}.txt", OUTPUTS[name]) for name in ("good", "fair")])
    return save_suite("both", [toy, other.benchmark], people["owner"])


def test_a_renamed_system_keeps_its_figures_and_the_preview_names_suites_and_frozen_copies(rated, suite, client_of):
    before, frozen = leaderboard_of(rated), freeze(report_of(rated, "leaderboard"))
    address = f"/b/toy/settings/systems/{rated.systems.get(name='good').pk}/edit/"
    lines = confirm(client_of("owner"), address, {"name": "best", "description": "Ours."})
    assert lines[0] == "good becomes best."
    assert "In the suite both, best leaves the overall ranking, as names must match." in lines
    assert "good stays as it was in 1 frozen leaderboard." in lines
    assert leaderboard_of(rated) == {name.replace("good", "best"): cells for name, cells in before.items()}
    assert rated.snapshots.get().content == frozen.content


def test_versions_are_renamed_together_split_off_and_joined(toy, store, write):
    def rename(label, version, **options):
        correct(toy, plan_system_edit, toy.systems.get(name=label, version=version), **options)
        return {system.label: system.digest for system in toy.systems.all()}

    for texts in (REFERENCES, REFERENCES[::-1]):
        store(plan_outputs, toy, [write("good.txt", texts)], new_version=True)
    first, second, third = toy.systems.filter(name="good").values_list("digest", flat=True)
    assert {"ours": first, "ours@v2": second, "ours@v3": third}.items() < rename("good", 2, name="ours").items()
    split = rename("ours", 1, name="old", only_this_version=True)
    assert {"old": first, "ours": second, "ours@v2": third}.items() < split.items()
    for name, message in {"ours": "already a system", "x@v2": "marks a version", " ": "needs a name"}.items():
        with pytest.raises(InputError, match=message):
            rename("old", 1, name=name)
    assert rename("old", 1, name="ours", new_version=True)["ours@v3"] == first
    assert [each["version"] for each in report_of(toy, "history").document()["versions"]] == [1, 2, 3]


def test_a_suite_outlives_one_track_and_goes_with_its_last(toy, suite, client_of):
    other = suite.benchmarks.get(name="other")
    change_settings(other, public=True)
    lines = correct(toy, plan_benchmark_deletion)
    assert "This track leaves the suite both, whose overall scores then rest on the others." in lines
    assert "The other tracks are public, so anyone can then see the suite both." in lines
    assert client_of(None).get("/s/both/").status_code == 200
    assert "With its last track goes the suite both." in correct(other, plan_benchmark_deletion)
    assert "both" not in client_of("owner").get("/").text and client_of("owner").get("/s/both/").status_code == 404


def test_a_preview_does_not_name_a_suite_that_its_reader_cannot_see(toy, suite, client_of):
    suite.benchmarks.get(name="other").memberships.all().delete()
    lines = client_of("owner").delete(API).json()["lines"]
    assert "someone's private suite" in str(lines) and "both" not in str(lines)


def test_a_suite_is_renamed_and_deleted_by_its_owner(suite, client_of):
    owner = client_of("owner")
    assert owner.patch("/api/suites/both?dry_run=true", {"name": "pair"}, "application/json").json()["lines"]
    assert owner.patch("/api/suites/both", {"name": "pair"}, "application/json").json()["name"] == "pair"
    confirm(owner, "/s/pair/rename/", {"name": "two"})
    for benchmark in suite.benchmarks.all():
        change_settings(benchmark, public=True)
    assert client_of("member").get("/s/two/delete/").status_code == 403
    confirm(owner, "/s/two/delete/")
    assert owner.get("/api/suites").json() == []


def test_a_trial_campaign_gives_up_the_plain_name_and_then_goes(toy, open_campaign, rate, client_of):
    ScriptedRater(trial := open_campaign(name="trial")).work(3)
    rate([(item, "good", "r", 5) for item in (1, 2)], pool="experts")
    experts = toy.pools.get(name="experts")
    assert columns_of(toy)[:2] == ["human:fluency", "human:fluency@experts"]
    lines = correct(toy, plan_pool_edit, experts, plain_names=True)
    assert "The column human:fluency becomes human:fluency@trial." in lines
    assert leaderboard_of(toy)["good"]["human:fluency"]["value"] == 5

    owner = client_of("owner")
    assert owner.patch(f"{API}/campaigns/{trial.pk}", {"name": "oops"}, "application/json").json()["name"] == "oops"
    assert "human:fluency@oops" in columns_of(toy)
    lines = confirm(owner, f"/b/toy/campaigns/pools/{trial.pool_id}/delete/")
    assert lines[1:] == ["3 ratings of fluency, in oops.", "The column human:fluency@oops goes."]
    assert columns_of(toy) == ["human:fluency", "bleu", "ter", "length"]
    assert owner.get(trial.rater_path).status_code == 404
    correct(toy, plan_system_deletion, toy.systems.get(name="poor"))


def test_deleting_a_pool_separates_those_merged_into_it(toy, rate):
    for pool, score in {"first": 1, "second": 2, "third": 4}.items():
        rate([(1, "good", "r", score)], pool=pool, scale="1:5")
    merge_pool(toy, "second", "first")
    merge_pool(toy, "third", "first")
    lines = correct(toy, plan_pool_deletion, toy.pools.get(name="first"))
    assert "The column human:fluency then holds the ratings of second." in lines
    assert "There is a new column human:fluency@third." in lines
    assert [cell["value"] for cell in leaderboard_of(toy)["good"].values()][:2] == [2, 4]


def test_peoples_column_can_be_renamed_turned_and_deleted(rated, open_campaign):
    correct(rated, plan_criterion_edit, Criterion.objects.get(), name="errors", higher_is_better=False)
    assert leaderboard_of(rated)["poor"]["human:errors"]["rank"] == 1
    lines = correct(rated, plan_criterion_deletion, Criterion.objects.get())
    assert "The pool ratings goes, since it holds nothing else." in lines and not rated.pools.exists()
    ScriptedRater(open_campaign()).work(1)
    with pytest.raises(InputError, match="only with that campaign"):
        correct(rated, plan_criterion_deletion, Criterion.objects.get())


@pytest.fixture
def combined(wide, store, write):
    """With a combination of length and chrF, fitted to the second of two pools."""
    add_column(wide, "chrf", {})
    for shift, pool in enumerate(("trial", "experts")):
        rows = [f"i{at},s{system},r,fluency,{1 + (at + system + shift) % 5}" for at in range(40) for system in (0, 1)]
        store(plan_ratings, wide, write("r.csv", ["id,system,rater,criterion,score", *rows]), pool=pool)
    report_of(wide, "combination", criterion="fluency@experts").store()
    return wide


def test_a_combination_follows_its_columns(combined):
    def predicted(name):
        return leaderboard_of(combined)["s0"][name]["value"]

    before = predicted("combined:fluency@experts")
    lines = correct(combined, plan_pool_deletion, combined.pools.get(name="trial"))
    assert "The column combined:fluency@experts becomes combined:fluency." in lines
    correct(combined, plan_column_edit, combined.columns.get(name="chrf"), name="overlap")
    assert predicted("combined:fluency") == before
    lines = correct(combined, plan_column_deletion, combined.columns.get(name="overlap"))
    assert "The column combined:fluency goes blank until it is fitted again." in lines
    assert predicted("combined:fluency") is None
    correct(combined, plan_pool_deletion, combined.pools.get())
    assert columns_of(combined) == ["length"]


def test_a_race_keeps_its_guide_under_a_new_name(wide, open_campaign):
    from annotation.campaigns.find_best import race_state

    race = open_campaign(wide, goal="find-best", covariate="length")
    correct(wide, plan_column_edit, wide.columns.get(), name="words")
    assert race_state(race, race.schedule).race.covariate.tolist() == [7] * 6


@pytest.mark.parametrize("metric", ["bleu", "ter", "length", "usim", "judge"])
def test_a_columns_form_changes_nothing_as_it_stands_and_shows_no_path(toy, client_of, metric, settings):
    folder = tiny_model("bert")
    if metric in ("usim", "judge"):
        options = {"model": folder} | ({"reasoning": False} if metric == "judge" else {})
        add_column(toy, metric, options, by_operator=True)
    member, address = client_of("member"), f"/b/toy/metrics/{toy.columns.get(name=metric).pk}/edit/"
    assert member.post(address, shown_form(member, address)).context["correction"].lines == []
    assert folder not in member.get(address).text


def test_a_member_edits_a_column_within_what_the_operator_allows(toy, client_of, run_jobs):
    member, folder = client_of("member"), tiny_model("bert")
    address = f"/b/toy/metrics/{toy.columns.get(name='bleu').pk}/edit/"
    lines = confirm(member, address, shown_form(member, address) | {"option-order": 2})
    assert lines == ["bleu is computed again for every system, with order=2."]
    add_column(toy, "usim", {"model": folder}, by_operator=True)
    run_jobs()
    assert "order:2" in leaderboard_of(toy)["good"]["bleu"]["signature"]

    def patch(**body):
        return member.patch(f"{API}/columns/{toy.columns.get(name='usim').pk}", body, "application/json")

    assert "not allowed" in patch(options={"model": tiny_model("roberta")}).text
    assert "decides its direction" in patch(higher_is_better=False).text
    assert patch(nmae="x").status_code == 422
    assert patch(options={"precision": "bfloat16"}).status_code == 200
    assert toy.columns.get(name="usim").options["model"] == folder


def test_an_archive_holds_no_path_of_the_server(toy, client_of):
    import zipfile
    from io import BytesIO

    add_column(toy, "usim", {"model": (folder := tiny_model("bert"))}, by_operator=True)
    with zipfile.ZipFile(BytesIO(client_of("member").get(f"{API}/export").getvalue())) as archive:
        assert not [name for name in archive.namelist() if folder.encode() in archive.read(name)]


def test_runs_are_renamed_and_deleted_with_what_they_made(wide, write, client_of, people):
    wide.memberships.create(user=people["member"], role="member")
    read_runs(wide, write("runs.jsonl", [json.loads(RUNS.read_text().splitlines()[-1])]))
    done = wide.runs.get()
    job = Job.objects.create(benchmark=wide, kind="generate", state="failed")
    failed = wide.runs.create(name="oops", version=1, settings={}, pins={}, seed=0, item_count=40, job=job)
    member, owner = client_of("member"), client_of("owner")

    confirm(member, f"/b/wide/generate/{failed.pk}/edit/", {"name": "second"})
    assert confirm(member, f"/b/wide/generate/{failed.pk}/delete/") == ["The run second, with 0 outputs."]
    assert not Job.objects.filter(pk=job.pk).exists()
    assert member.delete(f"/api/benchmarks/wide/runs/{done.pk}").status_code == 403
    renamed = owner.patch(f"/api/benchmarks/wide/runs/{done.pk}", {"name": "ours"}, "application/json").json()
    assert renamed["name"] == renamed["system"] == "ours"
    assert confirm(owner, f"/b/wide/generate/{done.pk}/delete/")[0] == "The system ours, which it made."
    assert not wide.runs.exists() and "ours" not in leaderboard_of(wide)


def test_a_benchmark_is_renamed_and_a_frozen_copy_deleted(toy, client_of):
    owner, frozen = client_of("owner"), freeze(report_of(toy, "leaderboard"))
    assert "1 frozen leaderboard" in confirm(owner, "/b/toy/settings/rename/", {"name": "Toy"})[1]
    assert owner.put("/api/benchmarks/Toy/name", {"name": "game"}, "application/json").json()["name"] == "game"
    address = f"/api/benchmarks/game/snapshots/{frozen.key}"
    assert owner.delete(f"{address}?confirmation={owner.delete(address).json()['confirmation']}").json()["deleted"]
    assert owner.get(address).status_code == 404


def test_a_dry_run_changes_nothing(rated, client_of):
    owner, before = client_of("owner"), leaderboard_of(rated)
    bodies = {
        f"systems/{rated.systems.first().pk}": {"name": "x", "withdrawn": True},
        f"columns/{rated.columns.first().pk}": {"name": "x", "options": {"order": 2}},
        f"pools/{rated.pools.get().pk}": {"name": "x", "standardised": True},
        f"criteria/{Criterion.objects.get().pk}": {"name": "x", "higher_is_better": False},
    }
    for path, body in bodies.items():
        assert len(owner.patch(f"{API}/{path}?dry_run=true", body, "application/json").json()["lines"]) >= 2
    assert owner.delete(f"{API}/columns/{rated.columns.first().pk}?dry_run=true").json()["lines"]
    assert leaderboard_of(rated) == before
