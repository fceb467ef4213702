"""Each plot is the same file by page, endpoint and command, for those who may see it."""

import pytest
from lxml import html

from evalhub.benchmarks.add_outputs import plan_outputs
from evalhub.kinds.graph import commands as graph_commands
from evalhub.training import commands as time_control_commands
from tests.toy_graphs import communities, edge_lines

CURVE = [[1, 0.9], [2, 0.7], [3, 0.6]]


def offered(client, page):
    """The addresses of the PDFs of a page's plots, by the plots' names."""
    links = html.fromstring(client.get(page).text).xpath("//*[contains(@class, 'plot-downloads')]/a[text()='PDF']")
    return {link.get("aria-label").removesuffix(" as PDF"): page.partition("?")[0] + link.get("href") for link in links}


def pdf(client, address, **query):
    content = client.get(address, query).getvalue()
    assert content.startswith(b"%PDF")
    return content


@pytest.fixture
def written(monkeypatch, tmp_path):
    """Runs a command on the test's database, and gives the file that it wrote."""
    monkeypatch.setattr("evalhub.common.home.start_django", lambda: None)

    def run(command, *arguments, **options):
        command(*arguments, out=tmp_path / "plot.PDF", **options)
        return (tmp_path / "plot.PDF").read_bytes()

    return run


def test_a_report(toy, client_of):
    client = client_of("member")
    assert "?format=pdf" in client.get("/b/toy/").text
    assert pdf(client, "/b/toy/", format="pdf") == pdf(client, "/api/benchmarks/toy/leaderboard", format="pdf")


def test_a_models_losses(toy, client_of, written):
    client = client_of("member")
    training = toy.trainings.create(name="m", kind="ilm", settings={}, documents=[], curves={"Decoder:training": CURVE})
    endpoint = f"/api/benchmarks/toy/trainings/{training.pk}"
    from_page = pdf(client, offered(client, f"/b/toy/generate/models/{training.pk}/")["decoder"])
    assert from_page == pdf(client, endpoint, plot="decoder", format="pdf")
    assert from_page == written(time_control_commands.losses, "toy", "m")
    refusal = client.get(endpoint, {"plot": "encoder"})
    assert refusal.status_code == 400 and "The plots are: decoder" in refusal.text
    assert client.get(endpoint).json()["name"] == "m"


def test_a_trajectory(toy, client_of):
    client = client_of("member")
    view = {"values": [0, 0.9, 1], "low": [0, 0.2, 1], "high": [0, 0.8, 1]}
    document = {"sentences": ["A.", "B.", "C."], "coherence": 1, "views": {"progress": view, "detour": view}}
    result = {"documents": [document, document], "alignment": [[0, 0], [2, 2]], "distance": 0}
    row = toy.trajectories.create(model="m", texts=["a", "b"], job=toy.jobs.first(), result=result)
    links = offered(client, f"/b/toy/generate/trajectory/?show={row.pk}")
    assert list(links) == ["progress", "detour", "second-progress", "second-detour", "alignment"]
    endpoint = f"/api/benchmarks/toy/trajectories/{row.pk}"
    for name in ("second-detour", "alignment"):
        assert pdf(client, links[name]) == pdf(client, endpoint, plot=name, format="pdf")


def test_a_degree_distribution_only_for_those_who_may_see_the_graph(graph_benchmark, client_of, store, write, written):
    # The whole graph holds the test edges, which only owners may see.
    store(plan_outputs, graph_benchmark, [write("whole.csv", edge_lines(communities(), "{:03}".format))])
    owner, endpoint = client_of("owner"), "/api/benchmarks/towns/graph"
    from_page = pdf(owner, offered(owner, "/b/towns/graphs/")["whole"])
    assert from_page == pdf(owner, endpoint, plot="whole", format="pdf")
    assert from_page == written(graph_commands.graph_plot, "towns", "whole")
    for address in (endpoint, "/b/towns/graphs/"):
        assert client_of("member").get(address, {"plot": "whole"}).status_code == 400


def test_a_graph_generators_curve(graph_benchmark, client_of, written):
    client = client_of("member")
    recipe = {"generator": "cell", "version": 1, "settings": {}, "pins": {}, "seed": 0, "item_count": 1}
    run = graph_benchmark.runs.create(name="x", report={"curves": {"handover": CURVE}}, **recipe)
    from_page = pdf(client, offered(client, f"/b/towns/generate/{run.pk}/")["handover"])
    assert from_page == written(graph_commands.graph_plot, "towns", "handover", run="x")
    assert from_page == pdf(client, f"/api/benchmarks/towns/runs/{run.pk}", plot="handover", format="pdf")


def test_a_curve_of_the_playground(toy, client_of):
    client = client_of("member")
    recipe = {
        "generator": "greedy",
        "version": 1,
        "settings": {"task": "plain", "preset": "", "constraints": ""},
        "pins": {},
        "seed": 0,
        "item_count": 1,
    }
    run = toy.runs.create(name="x", trial={"source": "a", "keywords": [], "fields": {}}, **recipe)
    run.outputs.create(position=0, text="b", seconds=1, constraints={}, curves={"energy": [3, 2, 1]})
    from_page = pdf(client, offered(client, f"/b/toy/generate/playground/?like={run.pk}")["energy"])
    assert from_page == pdf(client, f"/api/benchmarks/toy/runs/{run.pk}", plot="energy", format="pdf")
