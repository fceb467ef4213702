import runpy
import sys
import zipfile
from types import SimpleNamespace

import pytest

from annotation.imports.mt_metrics_eval import plan_layout
from evalhub.benchmarks.add_outputs import plan_outputs
from evalhub.benchmarks.models import Benchmark
from evalhub.benchmarks.texts import item_sources, load_runs, reference_texts
from evalhub.exchange.mt_metrics_eval import write_layout
from evalhub.scoring.add_scores import plan_scores
from evalhub.site.benchmarks.creation import plan_benchmark
from metrics.errors import InputError
from tests.fixtures import OUTPUTS, REFERENCES, SOURCES, board_of, leaderboard_of

# As the package's README specifies them.
FILES = {
    "sources/de-en.txt": SOURCES,
    "sources/fr-en.txt": ["autre"],
    "documents/de-en.docs": ["news\td1", "news d1", "talk  d2", "talk\td3"],
    "references/de-en.refA.txt": REFERENCES,
    "system-outputs/de-en/Online-A.1.txt": OUTPUTS["good"],
    "system-outputs/de-en/poor.txt": OUTPUTS["poor"],
    "system-outputs/de-en/refA.txt": REFERENCES,
    "human-scores/de-en.mqm.seg.score": [*(f"poor\t{score}" for score in (-5, "None", -1, -3)), *["refA 0"] * 4],
    "human-scores/de-en.mqm.domain.score": ["news poor -5"],
    "metric-scores/de-en/COMET-22-refA.seg.score": [
        "poor 0.1",
        "poor 0.2",
        "poor 0.3",
        "poor 0.6",
        *["Online-A.1 0.9"] * 4,
    ],
    "metric-scores/de-en/COMET-22-refA.sys.score": ["poor 0.3", "Online-A.1 0.95"],
}


@pytest.fixture
def load(store, tmp_path):
    def load_layout(source=None, changes=(), pair="de-en"):
        for name, lines in (FILES | dict(changes)).items():
            (path := tmp_path / "wmt" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes("\r\n".join(lines).encode("utf-8-sig"))
        return store(plan_layout, "in", source or tmp_path / "wmt", tmp_path, pair=pair, metrics=["bleu"]).benchmark

    return load_layout


def test_a_test_set_comes_in_with_its_documents_ratings_and_scores(load):
    benchmark = load()
    board = leaderboard_of(benchmark)
    assert (benchmark.language, board_of(benchmark).documents.tolist()) == ("en", [0, 0, 1, 2])
    assert [board["poor"]["human:mqm"][key] for key in ("value", "n")] == [-3, 3]
    assert board["poor"]["COMET-22-refA"]["low"] is not None and board["Online-A.1"]["COMET-22-refA"]["value"] == 0.95
    assert board["refA"]["bleu"]["value"] is None and board["refA"]["human:mqm"]["value"] == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pair": ""}, '"de-en", "fr-en"'),
        ({"changes": {"system-outputs/de-en/poor.txt": ["a"]}}, "poor.txt: it has 1 line"),
        ({"changes": {"human-scores/de-en.mqm.seg.score": ["poor 1"]}}, "should have 4"),
        ({"changes": {"metric-scores/de-en/m-src.sys.score": ["poor nan"]}}, "line 1: .* neither"),
        ({"changes": {"metric-scores/de-en/m-src.sys.score": ["other 1"]}}, "line 1: .* no file"),
    ],
)
def test_a_broken_test_set_stores_nothing(load, options, message):
    with pytest.raises(InputError, match=message):
        load(**options)
    assert not Benchmark.objects.exists()


def test_an_export_comes_back_with_the_same_scores_and_says_what_it_changed(rated, load, store, write, tmp_path):
    store(
        plan_outputs,
        rated,
        [write("o.jsonl", [{"id": at + 1, "system": "../a b", "output": "two\nlines"} for at in range(4)])],
    )
    with (tmp_path / "out.zip").open("wb") as file:
        notes = " ".join(write_layout(board_of(rated), file, "de-en"))
    assert all(
        note in notes for note in ("ter is negated", "../a b is written as _._a_b", "_._a_b is written as JSON Lines")
    )
    with zipfile.ZipFile(tmp_path / "out.zip") as archive:
        assert archive.read("toy/human-scores/de-en.fluency.seg.score").startswith(b"good\t5.0\ngood\t4.0\n")
    ours, theirs = leaderboard_of(rated)["fair"], leaderboard_of(load(tmp_path / "out.zip"))["fair"]
    assert [theirs[name]["value"] for name in ("bleu", "bleu-all", "ter-all", "human:fluency")] == pytest.approx(
        [ours["bleu"]["value"], ours["bleu"]["value"], -ours["ter"]["value"], ours["human:fluency"]["value"]]
    )


def test_texts_versions_and_documents_come_back_apart_and_exact(load, store, write, tmp_path):
    texts = ["\ufeffmarked", "two\nlines", "ends in\r", "one\u2028more"]
    documents = ["a b", "a_b", "a b", "c"]
    items = [{"source": text, "reference": f"{text}!", "doc": doc} for text, doc in zip(texts, documents, strict=True)]
    ours = store(plan_benchmark, "ours", items=write("items.jsonl", items), metrics=["chrf"]).benchmark
    for outputs in (texts, REFERENCES):
        store(plan_outputs, ours, [write("mine.jsonl", [{"output": text} for text in outputs])], new_version=True)
    with (tmp_path / "out.zip").open("wb") as file:
        assert "each document's items to stand together" in write_layout(board_of(ours), file, "de-en")[-1]
    theirs = load(tmp_path / "out.zip")
    assert item_sources(theirs) == texts and reference_texts(theirs) == reference_texts(ours)
    assert {each.label: load_runs(each, 4)[0] for each in theirs.systems.all()} == {
        "mine": texts,
        "mine_v2": REFERENCES,
    }
    assert board_of(theirs).documents.tolist() == [0, 1, 0, 2]


def test_human_system_scores_that_are_not_the_means_are_pointed_out(load, store, tmp_path):
    load(changes={"human-scores/de-en.mqm.sys.score": ["poor -7", "refA 0"]})
    plan = plan_layout("other", tmp_path / "wmt", tmp_path, pair="de-en")
    assert "system scores of mqm are not its segments' means" in plan.warnings[-1]


def test_an_exports_script_describes_the_files_beside_it(rated, store, write, tmp_path, monkeypatch):
    store(plan_scores, rated, write("comet.csv", ["system,metric,score", "good,comet,0.9", "fair,comet,0.7"]))
    with (tmp_path / "out.zip").open("wb") as file:
        notes = write_layout(board_of(rated), file, "de-en")
    zipfile.ZipFile(tmp_path / "out.zip").extractall(tmp_path / "sets")

    # Stand-ins with the signatures of Google's classes.
    def meta_info(std_ref, std_gold, outlier_systems, primary_metrics):
        return SimpleNamespace(**locals())

    def eval_set(name, lp, read_stored_metric_scores=False, info=None, path=None):
        return SimpleNamespace(**locals())

    package = SimpleNamespace(data=SimpleNamespace(EvalSet=eval_set), meta_info=SimpleNamespace(MetaInfo=meta_info))
    monkeypatch.setitem(sys.modules, "mt_metrics_eval", package)
    opened = runpy.run_path(str(tmp_path / "sets/toy/load.py"))["evs"]
    folder, info = tmp_path / opened.path / opened.name, opened.info
    assert (folder / f"references/{opened.lp}.{info.std_ref}.txt").exists()
    assert info.std_gold == {"sys": "fluency", "seg": "fluency"}
    assert info.primary_metrics == {path.name.rpartition("-")[0] for path in folder.glob("metric-scores/de-en/*")}
    assert info.outlier_systems == {"poor"} and notes[-1].endswith("correlations: poor.")


def test_a_translation_that_was_not_supplied_is_missing_and_has_no_scores(load):
    supplied = OUTPUTS["poor"][1:]
    rows = ['{"hypothesis": null}', *(f'{{"hypothesis": "{text}"}}' for text in supplied)]
    benchmark = load(
        changes={
            "system-outputs/de-en/poor.txt": ["[No translation supplied]", *supplied],
            "system-outputs/de-en/other.jsonl": rows,
        }
    )
    for system in benchmark.systems.filter(name__in=["poor", "other"]):
        assert load_runs(system, 4)[0] == [None, *supplied]
    assert [leaderboard_of(benchmark)["poor"]["human:mqm"][key] for key in ("value", "n")] == [-2, 2]
