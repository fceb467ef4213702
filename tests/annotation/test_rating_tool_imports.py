"""Other tools' exports, from the file to the leaderboard."""

import gzip

import pytest

from annotation.imports.preferences import plan_preferences
from annotation.imports.ratings import plan_ratings
from annotation.models import Rating
from annotation.results.export import export_answers
from evalhub.benchmarks.add_outputs import plan_outputs
from evalhub.benchmarks.models import Benchmark
from evalhub.site.benchmarks.creation import plan_benchmark
from tests.evalhub.readers import rating_tools as tools
from tests.fixtures import leaderboard_of


@pytest.fixture
def sea(store, write):
    """A benchmark whose items and outputs come from the MQM file."""
    path = write("mqm.tsv", [tools.MQM])
    store(plan_benchmark, "sea", items=path, metrics=["length"])
    benchmark = Benchmark.objects.get(name="sea")
    store(plan_outputs, benchmark, [path])
    return benchmark


def human_means(benchmark):
    return {
        (system, column): cell["value"]
        for system, row in leaderboard_of(benchmark).items()
        for column, cell in row.items()
        if column.startswith("human:")
    }


@pytest.mark.parametrize(
    ("name", "criterion", "alpha", "beta"),
    [
        ("mqm.tsv", "mqm", -3.05, 0),
        ("averages.tsv", "mqm", -1, -5),
        ("da.csv", "da", 89, 60),
        ("studio.csv", "fluency", 4, 2),
    ],
)
def test_the_leaderboard_has_the_real_ratings_and_no_other_column(sea, store, write, name, criterion, alpha, beta):
    store(plan_ratings, sea, write(name, [tools.RATINGS[name][0]]))
    expected = {("alpha", f"human:{criterion}"): alpha, ("beta", f"human:{criterion}"): beta}
    assert human_means(sea) == pytest.approx(expected)


def test_a_timing_in_a_plain_table_does_not_order_the_leaderboard(sea, store, write):
    rows = ["annotator,id,lead_time,fluency,system", "7,1,3.5,4,alpha", "7,1,99.5,2,beta"]
    store(plan_ratings, sea, write("timing.csv", rows))
    assert human_means(sea) == {("alpha", "human:fluency"): 4, ("beta", "human:fluency"): 2}


def test_a_gzipped_file_goes_into_the_pool_of_its_plain_name(sea, store, tmp_path):
    path = tmp_path / "pilot.csv.gz"
    path.write_bytes(gzip.compress(b"id,system,fluency\n1,alpha,4\n"))
    store(plan_ratings, sea, path)
    assert [pool.name for pool in sea.pools.all()] == ["pilot"]


def test_battles_reach_the_leaderboard(sea, store, write):
    store(plan_preferences, sea, write("battles.jsonl", [tools.ARENA]))
    means = human_means(sea)
    assert means["beta", "human:preference"] > means["alpha", "human:preference"]


def test_spans_are_stored_exported_and_read_back(sea, store, write, tmp_path):
    path = write("mqm.tsv", [tools.MQM])
    assert plan_ratings(sea, path).warnings == [
        'Left out 2 ratings of the reference "ref". To keep them, add it as a system.'
    ]
    store(plan_ratings, sea, path)
    worst = Rating.objects.get(score__lt=-5)
    assert [worst.output.text[span["start"] : span["end"]] for span in worst.spans] == ["Zeit", "."]
    for form in ("csv", "jsonl"):
        export = tmp_path / f"export.{form}"
        export.write_bytes(export_answers(sea.pools.get(name="mqm"), form).file.read())
        store(plan_ratings, sea, export, pool=form)
        assert Rating.objects.get(score__lt=-5, criterion__pool__name=form).spans == worst.spans


def test_marks_in_another_text_get_a_warning(sea, write):
    plan = plan_ratings(sea, write("other.tsv", [tools.MQM.replace("Zeit", "Flut")]))
    assert 'other.tsv, line 2: the marked words "Flut" are not in the stored output of alpha.' in plan.warnings[1]


def test_a_rare_penalty_of_nine_is_no_code_for_a_missing_rating(sea, store, write):
    rows = [f"alpha\t{score} 1" for score in [0, -1] * 30 + [-9]]
    store(plan_ratings, sea, write("averages.tsv", ["system mqm_avg_score seg_id", *rows]))
    assert Rating.objects.count() == 61
