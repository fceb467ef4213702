import io
import json

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from evalhub.benchmarks.add_outputs import plan_outputs
from evalhub.benchmarks.changes import change_settings
from evalhub.common.arrays import pack
from evalhub.exchange.archive import plan_archive, write_archive
from evalhub.generation.runs import start_runs
from evalhub.kinds.graph import work
from evalhub.kinds.graph.models import Network
from evalhub.site.benchmarks.creation import plan_benchmark
from metrics.errors import InputError
from metrics.graph import Graph
from tests.fixtures import leaderboard_of, report_of
from tests.toy_graphs import communities, edge_lines

GRAPH = communities()


@pytest.fixture
def towns(graph_benchmark, store, write):
    training = graph_benchmark.network.training()
    files = [
        write("copy.csv", edge_lines(training, "{:03}".format)),
        write("half.csv", edge_lines(training, "{:03}".format)[::2]),
    ]
    store(plan_outputs, graph_benchmark, files)
    return graph_benchmark


def test_the_split_does_not_depend_on_the_order_or_direction_of_the_rows(graph_benchmark, store, write):
    lines = [f"{second:03} {first:03}" for first, second in GRAPH.edges[::-1]] + ["x y"]
    outcome = store(plan_benchmark, "again", graph=write("again.txt", lines))
    assert outcome.benchmark.network.training().digest == graph_benchmark.network.training().digest
    assert "Kept the largest component, and dropped 2 nodes and 1 edge outside it." in outcome.plan.notes


def test_the_leaderboard_ranks_by_distance_and_a_copy_cannot_hide(towns):
    systems = leaderboard_of(towns)
    assert [(name, row["distance"]["rank"]) for name, row in systems.items()] == [
        ("training graph", None),
        ("copy", 1),
        ("half", 2),
    ]
    assert systems["copy"]["distance"]["flags"] == {"copy": 0} and not systems["training graph"]["distance"]["flags"]
    assert [systems[name]["triangles"]["rank"] for name in ("copy", "half")] == [1, 2]
    narrow = report_of(towns, "leaderboard", columns="triangles")
    assert list(narrow.document()["columns"]) == ["triangles", "edge_overlap", "link_auc"]
    assert narrow.findings() == [
        "On Triangles, copy comes first, but only by copying the training graph. "
        "Beside that stand Edge overlap 1.000 and Link AUC 0.500."
    ]
    assert report_of(towns, "head-to-head").column.name == "link_auc" and report_of(towns, "history").name == "copy"


def test_uploaded_scores_get_scikit_learns_auc_with_an_interval(towns, store, write):
    rng, pairs = np.random.default_rng(0), np.transpose(np.triu_indices(GRAPH.size, 1))
    scores = dict(
        zip(map(tuple, pairs.tolist()), (GRAPH.has(pairs) + rng.normal(size=len(pairs))).tolist(), strict=True)
    )
    file = write("guess.csv", ["source,target,score", *(f"{b:03},{a:03},{score}" for (a, b), score in scores.items())])
    store(plan_outputs, towns, [file])
    tested, cells = np.concatenate(towns.network.test()), leaderboard_of(towns)["guess"]
    expected = roc_auc_score(GRAPH.has(tested), [scores[tuple(pair)] for pair in tested.tolist()])
    assert cells["link_auc"]["low"] < cells["link_auc"]["value"] == pytest.approx(expected)
    assert cells["triangles"]["value"] is None
    assert not store(plan_outputs, towns, [file]).stored
    with pytest.raises(InputError, match="already stored with other outputs"):
        store(plan_outputs, towns, [file], system="copy")


def test_no_test_edge_reaches_a_generator(graph_benchmark, run_jobs, monkeypatch):
    """With other test edges in the database, it is given the same, and makes the same."""
    network, generate, seen = graph_benchmark.network, work.generate_graphs, []
    hidden = Graph(GRAPH.size, np.concatenate(network.test()))

    def watched(task, *arguments):
        assert not hidden.has(np.concatenate([task.training.edges, *task.validation])).any()
        seen.append(generate(task, *arguments))
        return seen[-1]

    monkeypatch.setattr(work, "generate_graphs", watched)
    monkeypatch.setattr("generators.graphs.learning._CACHE.put", lambda entries: None)
    for system in ("true", "swapped"):
        start_runs(graph_benchmark, "flowgen-fast", {"steps": 20, "batch_size": 8, "graphs": 1}, system=system)
        assert [job.state for job in run_jobs() + run_jobs()] == ["done"] * 2
        Network.objects.update(hidden=pack(test=np.array(network.test())[::-1]))
    assert seen[0].graphs[0].digest == seen[1].graphs[0].digest
    true, swapped = (leaderboard_of(graph_benchmark)[name]["link_auc"]["value"] for name in ("true", "swapped"))
    assert 0.8 < true == pytest.approx(1 - swapped)


def test_viewers_get_the_training_and_validation_edges_and_no_others(towns, client_of, store, write):
    client, network = client_of("member"), towns.network

    def pairs(part):
        rows = client.get(f"/api/benchmarks/towns/graph/{part}?format=jsonl").getvalue().splitlines()
        return [[int(row["source"]), int(row["target"])] for row in map(json.loads, rows)]

    assert sorted(pairs("training") + pairs("validation") + network.test().edges.tolist()) == GRAPH.edges.tolist()
    assert client.get("/api/benchmarks/towns/graph/test").status_code == 422
    assert [client_of(who).get("/api/benchmarks/towns/export").status_code for who in ("member", "owner")] == [403, 200]
    store(plan_outputs, towns, [write("whole.csv", edge_lines(GRAPH, "{:03}".format))])
    drawing = f"/b/towns/graphs/{towns.systems.get(name='whole').pk}.svg"
    assert [client_of(who).get(drawing).status_code for who in ("member", "owner")] == [404, 200]


def test_an_archive_restores_the_same_leaderboard(towns, store, run_jobs, tmp_path):
    start_runs(towns, "block-model", {"fits": 1, "graphs": 2})
    run_jobs(), run_jobs()
    write_archive(towns, buffer := io.BytesIO())
    (file := tmp_path / "towns.zip").write_bytes(buffer.getvalue())
    restored = store(lambda name: plan_archive(file, name=name), "again").benchmark
    assert leaderboard_of(restored) == leaderboard_of(towns) and "block-model" in leaderboard_of(towns)
    assert restored.runs.get().report == towns.runs.get().report


def test_the_api_creates_uploads_and_generates(db, client_of, write, run_jobs):
    client, file = client_of("owner"), write("g.csv", edge_lines(GRAPH))
    with file.open("rb") as graph, write("one.txt", ["n0 n1"]).open("rb") as output:
        assert client.post("/api/benchmarks", {"name": "g", "graph": graph, "metrics": "gini"}).json()["stored"]
        assert client.post("/api/benchmarks/g/outputs", {"files": output}).json()["stored"]
    assert client.post("/api/benchmarks/g/runs", {"generator": "adamic-adar"}, "application/json").status_code == 200
    assert (
        "no graph generator" in client.post("/api/benchmarks/g/runs", {"generator": "greedy"}, "application/json").text
    )
    run_jobs(), run_jobs()
    board = client.get("/api/benchmarks/g/leaderboard").json()
    assert list(board["columns"]) == ["distance", "edge_overlap", "link_auc", "gini"]
    assert board["systems"]["adamic-adar"]["link_auc"]["rank"] == 1


def test_a_submitter_uploads_within_the_quota_and_learns_no_file_name(graph_benchmark, client_of, write, run_jobs):
    change_settings(graph_benchmark, quota=2)
    client, training = client_of("submitter"), graph_benchmark.network.training().edges.tolist()

    def submit(name, lines):
        with write(name, lines).open("rb") as file:
            return client.post("/api/benchmarks/towns/outputs", {"files": file}).json()

    assert submit("a.txt", [f"{a:03} {b:03}" for a, b in training[::2]])["stored"]
    scores = ["source,target,score", *(f"{a:03},{b:03},{a}" for a, b in training)]
    assert "only training edges" in submit("b.csv", scores)["warnings"][0]
    assert "have 0 left" in submit("c.txt", ["000 001"])["detail"]
    run_jobs()
    board = client.get("/api/benchmarks/towns/leaderboard").json()
    assert (
        board["submitters"] == {"a": "submitter", "b": "submitter"} and board["systems"]["a"]["distance"]["rank"] == 1
    )
    for path in ("/b/towns/graphs/", "/api/benchmarks/towns/graph"):
        assert ["towns.csv" in each.get(path).text for each in (client, client_of("member"))] == [False, True]


def test_what_looks_like_a_mix_up_of_scores_and_edges_gets_a_warning(graph_benchmark, write):
    pairs = [f"{a:03},{b:03},1" for a in range(120) for b in range(a)]
    for column, warning in {"score": "are equal", "weight": "name their column"}.items():
        plan = plan_outputs(graph_benchmark, [write("x.csv", [f"source,target,{column}", *pairs])])
        assert any(warning in each for each in plan.warnings)
