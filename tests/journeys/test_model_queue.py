import threading

import pytest
from playwright.sync_api import expect

from tests.fixtures import OUTPUTS, REFERENCES
from tests.journeys.test_server import only_the_model_worker_has_torch
from tests.journeys.visitor import Visitor
from tests.mock_endpoint import KEY, completion
from tests.services import wait_for
from tests.tiny_models import tiny_model


@pytest.mark.parametrize("any_instance", ["embedded"], indirect=True)
def test_a_stalled_model_job_holds_up_no_overlap_score(any_instance, browser, endpoint, write):
    released = threading.Event()
    endpoint.answer = lambda prompt: (released.wait(120), completion("It reads well. Score:", {" 4": 0.5, " 5": 0.5}))[
        1
    ]
    evalhub = any_instance
    evalhub.environment["LAB_KEY"] = KEY
    evalhub.run("add", "benchmark", "toy", "--refs", write("ref.txt", REFERENCES), "--metrics", "bleu")
    evalhub.run("add", "outputs", "toy", write("good.txt", [*OUTPUTS["good"][:3], "rain " * 600]))
    (evalhub.home / "models.toml").write_text(
        f'[folders]\ntiny = "{tiny_model("bert")}"\n[endpoints.lab]\nmodels = ["big"]\ntimeout = 120\n'
        f'url = "http://127.0.0.1:{endpoint.server_port}/v1"'
    )
    with evalhub.serve() as server:
        owner = Visitor(browser, server.address)
        owner.create_account(server.link)
        owner.page.goto("/b/toy/metrics/add/judge/")
        owner.page.select_option("[name=endpoint]", "lab")
        owner.look("add-judge")
        owner.click("Add and score", "button")
        wait_for(lambda: endpoint.requests)

        owner.click("Upload")
        owner.preview_and_store("upload", "1 new system", files=write("fair.txt", OUTPUTS["fair"]))
        expect(owner.page.locator("tr", has_text="fair").locator("td b").first).not_to_have_text("–")
        assert owner.column("Judge")["good"] == ["–"]
        owner.look("model-job")
        released.set()

        owner.page.goto("/b/toy/metrics/add/bertscore/")
        owner.page.select_option("[name=model]", "tiny")
        owner.page.fill("[name=layer]", "2")
        owner.click("Add and score", "button")
        expect(owner.page.locator(".board")).to_contain_text("1 truncated")
        expect(owner.page.locator(".job")).to_have_count(0)
        assert owner.column("Judge")["fair"][0] == "4.500"
        owner.look("model-leaderboard")
        owner.page.goto("/b/toy/items/4/")
        owner.page.get_by_text("What Judge said").first.click()
        expect(owner.page.get_by_text("It reads well. Score: 4").first).to_be_visible()
        owner.look("model-item")

        assert only_the_model_worker_has_torch(server)
