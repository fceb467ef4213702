import subprocess
import sys
from pathlib import Path

import pytest
from sacrebleu import corpus_chrf

from tests.fixtures import OUTPUTS, REFERENCES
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
    assert [mine[name] for name in ("pearson", "spearman", "kendall")] == pytest.approx([1] * 3)
    assert "human:fluency" in evalhub.run("leaderboard", "toy").stdout
    assert "mine agrees best with people (Kendall 1.00)" in evalhub.run("correlate", "toy").stdout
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
    assert "look like JSON" in said and "put another --refs" in said


def test_a_terminal_that_is_not_utf8_gets_its_table(instance, files, write):
    instance.environment["PYTHONIOENCODING"] = "ascii"
    assert r"gr\xfcn" in instance.run("score", write("grün.txt", OUTPUTS["good"]), "--refs", files[1]).stdout
