import json

from evalhub.benchmarks.models import Benchmark
from evalhub.kinds.text.generation.records import write_runs
from evalhub.reproduce.tables import TABLES
from evalhub.site.demo import RUNS
from evalhub.site.demo.load import load_demo
from generators.recipe import Recipe
from tests.fixtures import leaderboard_of
from tests.tiny_models import DEMO


def test_there_are_forty_distinct_items_with_two_references_each():
    assert len(DEMO) == len({row["id"] for row in DEMO}) == len({row["source"] for row in DEMO}) == 40
    assert all(len(set(row["references"])) == 2 and row["topic"] for row in DEMO)


def test_the_demo_loads_whole_and_its_runs_are_valid_recipes_of_todays_generators(run_jobs, tmp_path):
    load_demo()
    run_jobs()
    demo = Benchmark.objects.get()
    board = leaderboard_of(demo)
    assert board.keys() == {"copy-input", *TABLES["demo"].systems}
    assert all(row["bleu"]["n"] == 40 for row in board.values())
    for run in demo.runs.all():
        assert Recipe(run.generator, run.settings).generator.version == run.version
    write_runs(demo, tmp_path / "runs.jsonl")
    stored, again = (list(map(json.loads, file.read_text().splitlines())) for file in (RUNS, tmp_path / "runs.jsonl"))
    assert again == stored
