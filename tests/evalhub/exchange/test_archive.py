import json
import zipfile
from random import Random

import pytest
from django.apps import apps

from annotation.campaigns.lifecycle import change_campaign
from annotation.models import Campaign
from annotation.results.agreement import agreement_document
from annotation.results.export import export_answers
from annotation.results.raters import rater_records, set_excluded
from evalhub.benchmarks.add_outputs import plan_outputs
from evalhub.benchmarks.kinds import all_kinds
from evalhub.benchmarks.models import Benchmark
from evalhub.benchmarks.storing import carry_out
from evalhub.exchange.archive import parts_for, plan_archive, write_archive
from evalhub.kinds.text.add_references import plan_references
from evalhub.kinds.text.generation.records import read_runs
from evalhub.reports.options import REPORTS
from evalhub.reports.snapshots import freeze
from evalhub.scoring.columns import add_column
from evalhub.site.demo import RUNS
from metrics.errors import InputError
from tests.fixtures import merge_pool, report_of
from tests.raters import ScriptedRater, wide_text


@pytest.fixture
def full(wide, open_campaign, store, write):
    """A benchmark with a row of every kind."""
    rng = Random(0)
    add_column(wide, "chrf", {})
    store(plan_references, wide, [write("more.txt", [wide_text(9, at) for at in range(40)])])
    store(plan_outputs, wide, [write("s0.txt", [wide_text(1, at) for at in range(40)])], new_version=True)
    designs = {
        "first": {"raters_per_output": 2, "check_every": 5, "platform": "prolific", "completion_code": "SECRETCODE"},
        "second": {"seed": 1},
        "pairs": {"protocol": "pairwise", "criteria": ["coherence"]},
        "race": {"goal": "find-best", "include_reference": True},
    }
    for name, design in designs.items():
        campaign = open_campaign(wide, name=name, **design)
        for worker in range(3):
            ScriptedRater(
                campaign, lambda text: rng.randint(1, 5), PROLIFIC_PID=f"WORKER{worker}", SESSION_ID="WORKERS"
            ).work(25)
        set_excluded(campaign.pool, "rater-3", True)
    read_runs(wide, write("runs.jsonl", [json.loads(RUNS.read_text().splitlines()[-1])]))
    merge_pool(wide, "first", "second")
    report_of(wide, "combination").store()
    freeze(report_of(wide, "leaderboard"))
    return wide


def exported(benchmark, path, **options):
    with path.open("wb") as file:
        write_archive(benchmark, file, **options)
    return path


def restored(path):
    return carry_out(None, lambda: plan_archive(path, name="copy")).benchmark


def answers_of(pool):
    with export_answers(pool, "jsonl").file as file:
        return file.read()


def everything(benchmark):
    pools = [
        (answers_of(pool), [vars(r) | {"submissions": 0} for r in rater_records(pool, identified=False)])
        for pool in benchmark.pools.all()
    ]
    return [report_of(benchmark, name).document() for name in REPORTS], agreement_document(benchmark), pools


def test_a_restored_benchmark_has_every_row_and_gives_the_same_reports_and_can_go_on(full, tmp_path, run_jobs):
    run_jobs()
    copy = restored(exported(full, tmp_path / "a.zip"))
    for part in (part for part in parts_for(all_kinds().values()) if not part.name.startswith("graph")):
        counts = [part.model.objects.filter(**{part.path: benchmark.pk}).count() for benchmark in (full, copy)]
        assert counts[0] == counts[1] > 0, part.name
    assert everything(copy) == everything(full)
    race = Campaign.objects.get(pool__benchmark=copy, pool__name="race")
    assert race.state == "paused"
    before = everything(full)
    change_campaign(race, state="open")
    assert len(ScriptedRater(race).work(20)) == 20 and everything(full) == before != everything(copy)


def test_every_table_is_in_the_archive_or_is_known_not_to_belong():
    ours = {
        model
        for model in apps.get_models(include_auto_created=True)
        if model._meta.app_label not in ("accounts", "axes", "jobs", "auth", "contenttypes", "sessions")
    }
    left_out = {model.__name__ for model in ours - {part.model for part in parts_for(all_kinds().values())}}
    caches = {"ReportPart", "Inspection", "ReferenceInspection"}
    assert left_out == caches | {
        "MetricColumn_jobs",
        "ModelPart",
        "Suite",
        "Suite_benchmarks",
        "Training",
        "Trajectory",
    }


def test_an_archive_holds_no_link_and_no_raters_id_unless_asked(full, tmp_path, client_of):
    def text(**options):
        with zipfile.ZipFile(exported(full, tmp_path / "a.zip", **options)) as archive:
            return b"".join(map(archive.read, archive.namelist())).decode()

    assert not any(secret in text() for secret in ("WORKER", "SECRETCODE", Campaign.objects.first().secret))
    assert "WORKER1" in text(identified=True)
    full.memberships.update(role="member")
    assert client_of("owner").get("/api/benchmarks/wide/export?worker_ids=true").status_code == 403


@pytest.mark.parametrize(
    ("member", "change", "message"),
    [
        ("manifest.json", lambda text: json.dumps(json.loads(text) | {"version": 99}), "Upgrade"),
        ("manifest.json", lambda text: "{}", "not an archive"),
        ("outputs.jsonl", lambda text: text[:-30], "damaged"),
        ("scores.jsonl", lambda text: text.partition("\n")[2], "other rows than the manifest"),
        ("systems.jsonl", lambda text: text + text, "damaged"),
    ],
)
def test_a_damaged_or_newer_archive_stores_nothing(toy, tmp_path, member, change, message):
    with zipfile.ZipFile(exported(toy, tmp_path / "a.zip")) as old, zipfile.ZipFile(tmp_path / "b.zip", "w") as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name).decode()) if name == member else old.read(name))
    with pytest.raises(InputError, match=message):
        restored(tmp_path / "b.zip")
    assert Benchmark.objects.count() == 1
