import random
import subprocess
import sys
from pathlib import Path

import pytest
from sacrebleu import corpus_chrf

from evalhub.client import Client
from tests.fixtures import OUTPUTS, REFERENCES
from tests.metrics.texts import edited, random_text
from tests.services import COMMAND, Instance

ROOT = Path(__file__).parents[2]


@pytest.fixture
def files(write):
    return [write(f"{name}.txt", lines) for name, lines in OUTPUTS.items()], write("ref.txt", REFERENCES)


@pytest.fixture
def instance(tmp_path):
    return Instance(tmp_path / "home", command=COMMAND)


def test_score_needs_no_database_and_loads_no_heavy_library(instance, files):
    outputs, references = files
    instance.environment["PYTHONPROFILEIMPORTTIME"] = "1"
    result = instance.run("score", *outputs, "--refs", references)
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "numba" in imported and not imported & {"django", "celery", "torch", "pandas", "nltk"}
    assert "rougeL" in result.stdout
    assert not instance.home.exists()


def test_score_gives_the_leaderboards_intervals_and_tests_without_a_database(instance, write):
    rng = random.Random(0)
    items = [{"id": at, "reference": random_text(rng, 8, 20), "doc": at // 2} for at in range(50)]
    rows = [
        {"id": item["id"], "system": f"s{edits}", "output": edited(rng, item["reference"], edits)}
        for edits in (1, 2, 5)
        for item in items
    ]
    items_file, outputs = write("items.jsonl", items), write("outputs.jsonl", rows)
    arguments = ["--items", items_file, "--metrics", "bleu,ter"]
    direct = instance.json("score", outputs, *arguments, "--intervals")
    assert "over 25 documents" in instance.run("score", outputs, *arguments, "--intervals").stdout
    assert not instance.home.exists()

    instance.run("add", "benchmark", "b", *arguments)
    instance.run("add", "outputs", "b", outputs)
    for system, cells in instance.json("leaderboard", "b")["systems"].items():
        for key in ("low", "high", "rank_range", "cluster"):
            assert direct["systems"][system]["ter"][key] == pytest.approx(cells["ter"][key])
    stored = instance.json("head-to-head", "b", "--column", "bleu")["pairs"]
    for ours, theirs in zip(direct["tests"]["bleu"]["pairs"], stored, strict=True):
        assert ours == pytest.approx({key: theirs[key] for key in ours})


def test_score_refuses_documents_for_a_graph(instance, write):
    graph = write("graph.txt", ["1 2", "2 3"])
    assert (
        "options for texts" in instance.run("score", graph, "--graph", graph, "--documents", "new", fails=True).stderr
    )


def test_score_prints_null_for_what_is_undefined(instance, write):
    arguments = [write("s.txt", ["a b", "c"]), "--refs", write("ref.txt", ["a b", ""]), "--metrics", "bleu,cider"]
    scores = instance.json("score", *arguments, "--per-item")["systems"]["s"]
    assert scores["bleu"]["per_item"] == [pytest.approx(100), None]
    assert scores["cider"]["value"] is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--metrics", "blue"], "no metric 'blue'"),
        (["--set", "bleu.lower=1"], "no option 'lower'"),
        (["--set", "bleu.order=0"], "bleu.order cannot be '0'"),
        (["--set", "meteor.tokenize=zh"], "not among the metrics"),
        (["--metrics", "coverage"], "needs keywords"),
        (["--language", "en-zh"], "language pair"),
        (["--sources", "absent.txt"], "absent.txt"),
    ],
)
def test_bad_input_gets_a_plain_message(instance, files, options, message):
    result = instance.run("score", files[0][0], "--refs", files[1], *options, fails=True)
    assert message in result.stderr
    assert not result.stdout


def test_the_stored_path_agrees_with_score_and_needs_no_server(any_instance, files, write):
    outputs, references = files
    evalhub = any_instance
    evalhub.run("add", "benchmark", "toy", "--refs", references, "--metrics", "bleu")
    evalhub.run("add", "outputs", "toy", *outputs, "--dry-run")
    assert evalhub.json("leaderboard", "toy")["systems"] == {}
    evalhub.run("add", "outputs", "toy", *outputs)
    evalhub.run("add", "metric", "toy", "chrf", "--set", "chrf.beta=1", "--column", "chrf1")
    evalhub.run("add", "references", "toy", write("refB.txt", OUTPUTS["fair"]))
    ratings = [f"1,{system},r,fluency,{score}" for system, score in zip(OUTPUTS, [5, 4, 1], strict=True)]
    evalhub.run("add", "ratings", "toy", write("ratings.csv", ["id,system,rater,criterion,score", *ratings]))
    scores = [f"{system},mine,{score}" for system, score in zip(OUTPUTS, [9, 7, 1], strict=True)]
    evalhub.run("add", "scores", "toy", write("scores.csv", ["system,metric,score", *scores]))
    evalhub.run("rescore", "toy")

    stored = evalhub.json("leaderboard", "toy")["systems"]["good"]
    direct = evalhub.json("score", *outputs, "--refs", references, "--refs", outputs[1])["systems"]["good"]["bleu"]
    assert (stored["bleu"]["value"], stored["bleu"]["signature"]) == (direct["value"], direct["signature"])
    assert stored["chrf1"]["value"] == pytest.approx(
        corpus_chrf(OUTPUTS["good"], [REFERENCES, OUTPUTS["fair"]], beta=1).score
    )
    rows = evalhub.json("correlate", "toy")["correlations"]
    mine = {row["statistic"]: row["value"] for row in rows if (row["metric"], row["level"]) == ("mine", "system")}
    assert [mine[name] for name in ("pearson", "spearman", "kendall")] == [None] * 3
    assert "human:fluency" in evalhub.run("leaderboard", "toy").stdout
    assert "copies of them: fair." in evalhub.run("correlate", "toy").stdout
    assert "The benchmarks are toy" in evalhub.run("leaderboard", "other", fails=True).stderr


def test_manage_py_takes_our_commands_and_finds_no_missing_migration(instance):
    for arguments in (["metrics"], ["makemigrations", "--check", "--dry-run"]):
        result = subprocess.run(
            [sys.executable, ROOT / "manage.py", *arguments], env=instance.environment, capture_output=True
        )
        assert result.returncode == 0, result.stdout + result.stderr


def test_score_warns_of_a_misread_file_and_of_references_among_the_outputs(instance, files, write):
    misnamed = write("mine.txt", [{"output": text} for text in OUTPUTS["good"]])
    said = instance.run("score", misnamed, "--refs", files[1], write("refB.txt", OUTPUTS["fair"])).stderr
    assert "read as JSON, despite its name" in said and "put another --refs" in said


def test_a_terminal_that_is_not_utf8_gets_its_table(instance, files, write):
    instance.environment["PYTHONIOENCODING"] = "ascii"
    assert r"gr\xfcn" in instance.run("score", write("grün.txt", OUTPUTS["good"]), "--refs", files[1]).stdout


def test_things_are_renamed_edited_and_deleted_by_command(tmp_path, files, write):
    outputs, references = files
    evalhub = Instance(tmp_path / "home")
    for name in ("toy", "other"):
        evalhub.run("add", "benchmark", name, "--refs", references, "--metrics", "bleu")
    evalhub.run("add", "suite", "both", "toy", "other")
    evalhub.run("add", "outputs", "toy", *outputs)
    evalhub.run("add", "outputs", "toy", write("v2/good.txt", REFERENCES), "--new-version")
    evalhub.run("add", "ratings", "toy", write("trial.csv", ["id,system,criterion,score", "1,fair,fluency,3"]))

    assert "good@v2 becomes best@v2." in evalhub.run("rename", "toy", "--system", "good", "--to", "best").stdout
    evalhub.run("rename", "toy", "--system", "best@v2", "--to", "copy")
    evalhub.run("rename", "toy", "--column", "human:fluency", "--to", "errors")
    evalhub.run("edit", "toy", "--column", "human:errors", "--lower-is-better")
    evalhub.run("edit", "toy", "--column", "bleu", "--set", "bleu.order=1")
    assert "a change that it has" in evalhub.run("edit", "toy", "--system", "best", "--set", "a=1", fails=True).stderr
    assert "no system ''" in evalhub.run("delete", "toy", "--system", "", "--yes", fails=True).stderr
    assert "4 outputs" in evalhub.run("delete", "toy", "--system", "poor", "--dry-run").stderr
    evalhub.run("rename", "toy", "--to", "game")
    board = evalhub.json("leaderboard", "game")
    assert board["systems"].keys() == {"best", "copy", "fair", "poor"}
    assert board["columns"]["human:errors"]["higher_is_better"] is False
    assert board["systems"]["copy"]["bleu"]["value"] == pytest.approx(100)
    assert "order:1" in board["columns"]["bleu"]["signature"]

    evalhub.run("delete", "game", "--pool", "trial", "--yes")
    evalhub.run("delete", "game", "--column", "bleu", "--yes")
    assert evalhub.json("leaderboard", "game")["columns"] == {}
    evalhub.run("rename", "both", "--suite", "--to", "pair")
    evalhub.run("delete", "pair", "--suite", "--yes")
    assert "no suite" in evalhub.run("suite", "pair", fails=True).stderr


def test_a_broken_column_fails_no_upload_by_command_or_client(tmp_path, files, write):
    outputs, references = files
    evalhub = Instance(tmp_path / "home")
    evalhub.run("add", "benchmark", "toy", "--refs", references, "--metrics", "bleu")
    evalhub.run("add", "outputs", "toy", outputs[0])
    broken = ["judge_pairwise", "--set", "judge_pairwise.baseline=nobody"]
    assert "no system 'nobody'" in evalhub.run("add", "metric", "toy", *broken, fails=True).stderr
    assert "Warning: judge_pairwise failed" in evalhub.run("add", "outputs", "toy", outputs[1]).stderr
    evalhub.run("add", "metric", "toy", "chrf")
    evalhub.run("rescore", "toy", fails=True)

    evalhub.run("createsuperuser", "--no-input", "--username", "first", "--email", "")
    with evalhub.serve() as server:
        client = Client(server.address, evalhub.run("add", "token", "first").stdout.strip())
        with pytest.warns(UserWarning, match="judge_pairwise failed"):
            assert client.upload("toy", "poor", OUTPUTS["poor"]).stored
        assert client.leaderboard("toy")["chrf"].notna().sum() == 3
