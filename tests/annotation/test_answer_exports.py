"""An exported pool, imported again, gives the same figures."""

import json
from itertools import combinations
from random import Random

import pytest

from annotation.imports.preferences import plan_preferences
from annotation.imports.ratings import plan_ratings
from annotation.results.agreement import agreement_document
from annotation.results.export import export_answers
from annotation.results.raters import rater_records, set_excluded
from evalhub.benchmarks.add_outputs import plan_outputs
from evalhub.common.tables import FORMATS, save
from evalhub.site.benchmarks.creation import plan_benchmark
from metrics.errors import InputError
from tests.fixtures import OUTPUTS, leaderboard_of
from tests.raters import ScriptedRater

IDS = ["-1", "007", "7", "=A1", "@you"]
NAMES = ["=x", "'=x", "a", "b", "tie", "system_a", "GPT", "gpt", "-1"]
# A name that a file can give, and the sample.
OUTPUT_NAMES = [*((f"{name}@v1", "") for name in NAMES), ("a@v2", ""), ("sampler", "-1"), ("sampler", "=2")]


@pytest.fixture
def hostile(store, write):
    items = write("items.jsonl", [{"id": key, "source": "source"} for key in IDS])
    benchmark = store(plan_benchmark, "hostile", items=items, metrics=["length"]).benchmark
    files = [
        write(f"{at}.jsonl", [{"id": key, "system": name, "output": name} for key in IDS])
        for at, name in enumerate(NAMES)
    ]
    samples = [{"id": key, "sample": sample, "output": sample} for key in IDS for sample in ("-1", "=2")]
    store(plan_outputs, benchmark, [*files, write("sampler.jsonl", samples)])
    store(plan_outputs, benchmark, [write("a.txt", ["again"] * len(IDS))], new_version=True)
    return benchmark


@pytest.fixture
def round_trip(store, tmp_path):
    def export_and_import(pool, planner, format_name, meanwhile=lambda: None, **options):
        benchmark = pool.benchmark
        path = tmp_path / f"again.{format_name}"
        save(path, export_answers(pool, format_name, **options).file)
        meanwhile()
        store(planner, benchmark, path, pool="again")
        assert not store(planner, benchmark, path, pool="again").stored
        compared = []
        for row in leaderboard_of(benchmark).values():
            own = {name: cell for name, cell in row.items() if name.startswith("human:") and "@" not in name}
            for name, cell in own.items():
                again = row[f"{name}@again"]
                assert again["signature"] == cell["signature"].replace(f"pool:{pool.name}", "pool:again")
                for key in cell.keys() - {"signature"}:
                    assert again[key] == pytest.approx(cell[key], abs=1e-9), (name, key)
            compared += [name for name, cell in own.items() if cell["value"] is not None]
        agreements = agreement_document(benchmark)["criteria"]
        assert all(agreements[name] == agreements[f"{name}@again"] for name in agreements if "@" not in name)
        return set(compared)

    return export_and_import


def people_of(pool):
    return [(each.name, each.excluded, each.reason, each.agreement) for each in rater_records(pool, identified=False)]


@pytest.mark.parametrize("format_name", FORMATS)
def test_ratings_keep_their_scales_directions_and_exclusions(hostile, store, write, round_trip, format_name):
    rng = Random(0)
    kinds = {
        "declared": {"scale": "-10:10.5"},
        "-errors": {"lower_is_better": True},
        "relative": {"scale": "relative"},
        "unbounded": {"scale": "unbounded"},
    }
    for criterion, options in kinds.items():
        rows = [
            {"id": key, "system": system, "sample": sample, "rater": f"={rater}", "criterion": criterion}
            | {"score": rng.randint(1, 12) / 3}
            for key in IDS
            for system, sample in OUTPUT_NAMES
            for rater in rng.choices(range(11), k=3)
        ]
        store(plan_ratings, hostile, write("first.jsonl", rows), pool="first", **options)
    hostile.pools.update(standardised=True)
    pool = hostile.pools.get()
    set_excluded(pool, "rater-10", True, "- too fast")

    def add_a_version():
        store(plan_outputs, hostile, [write("b.txt", ["again"] * len(IDS))], new_version=True)

    compared = round_trip(pool, plan_ratings, format_name, add_a_version, with_excluded=True)
    assert compared == {f"human:{name}" for name in [*kinds, "declared.z", "-errors.z"]}
    assert people_of(hostile.pools.get(name="again")) == people_of(pool)


@pytest.mark.parametrize("format_name", FORMATS)
@pytest.mark.parametrize("options", [{}, {"with_excluded": True, "identified": True}])
def test_preferences_keep_their_winners_whatever_the_systems_are_called(
    hostile, store, write, round_trip, format_name, options
):
    rng = Random(0)
    rows = [
        {"id": key, "system_a": a[0], "sample_a": a[1], "system_b": b[0], "sample_b": b[1], "rater": rater}
        | {"winner": rng.choice(["left", "right", "draw"])}
        for key in IDS[:3]
        for a, b in combinations(OUTPUT_NAMES, 2)
        for rater in ("+r", "s", "t")
    ]
    store(plan_preferences, hostile, write("first.jsonl", rows))
    set_excluded(hostile.pools.get(), "rater-3", True)
    assert round_trip(hostile.pools.get(), plan_preferences, format_name, **options) == {"human:preference"}


@pytest.mark.parametrize("format_name", FORMATS)
@pytest.mark.parametrize(("protocol", "planner"), [("esa", plan_ratings), ("ranking", plan_preferences)])
def test_a_campaign_keeps_its_shared_texts_also_through_a_second_export(
    open_campaign, toy, store, write, round_trip, format_name, protocol, planner
):
    store(plan_outputs, toy, [write("twin.txt", OUTPUTS["good"])])
    campaign = open_campaign(protocol=protocol, criteria=["fluency"], raters_per_output=2)
    for seed in range(3):
        rng = Random(seed)
        ScriptedRater(campaign, lambda text, rng=rng: rng.randint(1, 5)).work()
        set_excluded(campaign.pool, "rater-1", True)
    compared = round_trip(campaign.pool, planner, format_name, with_excluded=True)
    assert compared == {"human:fluency", "human:fluency.z"} if protocol == "esa" else compared == {"human:fluency"}
    again = toy.pools.get(name="again")
    assert people_of(again) == people_of(campaign.pool)
    first, second = (records_of(pool) for pool in (campaign.pool, again))
    assert any(row["shared"] for row in second)
    assert sorted(map(str, second)) == sorted(str({key: row[key] for key in second[0]}) for row in first)


def records_of(pool):
    with export_answers(pool, "jsonl").file as file:
        return list(map(json.loads, file))


def test_spans_are_a_list_in_json_lines(open_campaign):
    campaign = open_campaign(protocol="mqm")
    ScriptedRater(campaign, lambda text: 4).work(1)
    spans = [{"start": None, "end": None, "severity": "major", "category": "Other"}]
    assert [row["spans"] for row in records_of(campaign.pool)] == [spans]


@pytest.mark.django_db(transaction=True)
def test_a_comment_that_xlsx_cannot_hold_is_refused_with_a_format_that_can(open_campaign):
    campaign = open_campaign()
    rater = ScriptedRater(campaign)
    for screen in rater.sync()["screens"]:
        rater.answer(screen, comment="see _x000D_")
    with pytest.raises(InputError, match=r"The comment of id .*JSON Lines"):
        export_answers(campaign.pool, "xlsx")
    assert {row["comment"] for row in records_of(campaign.pool)} == {"see _x000D_"}


def test_a_find_best_campaigns_ratings_are_averaged_only_on_request(open_campaign, wide, store, tmp_path):
    campaign = open_campaign(wide, goal="find-best", criteria=["fluency"])
    ScriptedRater(campaign).work(3)
    path = tmp_path / "race.csv"
    save(path, export_answers(campaign.pool, "csv").file)
    with pytest.raises(InputError, match=r"line 2.*find-best campaign.*--scale"):
        store(plan_ratings, wide, path)
    assert store(plan_ratings, wide, path, scale="0:100").stored


def test_a_file_excludes_all_of_a_raters_answers_or_none_and_restores_nobody(toy, store, write):
    def rate(*marks):
        rows = [f"{item},good,ann,fluency,{item},{mark}" for item, mark in enumerate(marks, 1)]
        return store(plan_ratings, toy, write("r.csv", ["id,system,rater,criterion,score,excluded", *rows]))

    with pytest.raises(InputError, match=r'line 3: "excluded" differs from line 2.*"ann"'):
        rate(True, False)
    rate(False, False)
    assert leaderboard_of(toy)["good"]["human:fluency"]["value"] == 1.5
    assert "marks 1 rater as excluded" in rate(True, True).plan.warnings[0]
    assert not rate(False, False).stored
    assert leaderboard_of(toy)["good"]["human:fluency"]["value"] is None
