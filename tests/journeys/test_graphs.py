import networkx as nx
import pytest
from playwright.sync_api import expect

from tests.journeys.test_server import only_the_model_worker_has_torch
from tests.journeys.visitor import Visitor
from tests.toy_graphs import communities, edge_lines, network_of

GRAPH = communities()


def test_upload_a_graph_generate_and_compare_in_the_browser(instance, browser, write, tmp_path):
    with instance.serve("--no-demo") as server:
        owner = Visitor(browser, server.address)
        page = owner.page
        owner.create_account(server.link)
        owner.click("New benchmark")
        owner.click("start from a graph")
        page.fill("[name=name]", "towns")
        owner.preview_and_store("new-graph", "hidden ones for testing", graph=write("towns.csv", edge_lines(GRAPH)))

        owner.click("Generate")
        owner.click("Start a run")
        page.get_by_text("Options of FlowGen").click()
        for option, value in {"steps": 30, "check_every": 10, "batch_size": 16, "slow_layers": 2, "length": 8}.items():
            page.fill(f"[name={option}]", str(value))
        owner.look("new-graph-run")
        owner.click("Generate and score", "button")
        owner.click("Graphs")
        with page.expect_download() as download:
            owner.click("training")
        download.value.save_as(tmp_path / "copy.csv")
        owner.click("Upload")
        owner.preview_and_store("upload-graphs", "1 new system", files=tmp_path / "copy.csv")

        owner.click("Generate")
        owner.click("flowgen")
        expect(page.locator("#live")).to_contain_text("Share of unseen windows")
        owner.look("graph-run")
        owner.click("Leaderboard")
        expect(page.locator(".job")).to_have_count(0)
        assert list(owner.column("Distance").items())[:2] == [("training", ["0.000"]), ("copy", ["0.000", "copy"])]
        owner.look("graph-leaderboard")
        owner.click("Graphs")
        expect(page.locator(".drawing")).to_have_count(3)
        owner.look("graphs")
        owner.audit()
        assert only_the_model_worker_has_torch(server)


def test_the_command_scores_graphs_with_no_database(instance, write):
    lines = edge_lines(GRAPH)
    kept, held_out = [line for at, line in enumerate(lines) if at % 20 != 1], lines[1::20]
    files = [
        write("whole.csv", edge_lines(GRAPH)),
        "--graph",
        write("g.csv", kept),
        "--held-out",
        write("h.csv", held_out),
    ]
    scores = instance.json("score", *files)["systems"]["whole"]
    assert scores["clustering"]["value"] == pytest.approx(nx.transitivity(network_of(GRAPH)))
    assert scores["link_auc"]["value"] == scores["edge_overlap"]["value"] == 1
    assert not (instance.home / "evalhub.sqlite3").exists()
