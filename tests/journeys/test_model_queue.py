import os
import signal
import threading

import pytest
import requests
from playwright.sync_api import expect

from tests.fixtures import OUTPUTS, REFERENCES
from tests.journeys.test_server import only_the_model_worker_has_torch, query
from tests.journeys.visitor import Visitor
from tests.mock_endpoint import KEY, chat_reply, completion
from tests.services import model_processes, wait_for
from tests.tiny_models import tiny_model


@pytest.mark.parametrize("any_instance", ["embedded"], indirect=True)
def test_a_stalled_model_job_holds_up_no_overlap_score(any_instance, browser, endpoint, write):
    released = threading.Event()

    def answer_once_released(prompt):
        released.wait(120)
        return completion("It reads well. Score:", {" 4": 0.5, " 5": 0.5})

    endpoint.answer = answer_once_released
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


# A plug-in generator that, as a broken GPU would, fails for as long as the process that first ran it lives.
FRAGILE = """
import os
from pathlib import Path

from generators.decoding.endpoint import Endpoint

class Fragile(Endpoint):
    def decode(self, problem, seed, trace):
        first = Path(__file__).with_name("first-process")
        if not first.exists():
            first.write_text(str(os.getpid()))
        if first.read_text() == str(os.getpid()):
            raise RuntimeError("device-side assert triggered")
        return super().decode(problem, seed, trace)
"""


@pytest.mark.parametrize("any_instance", ["embedded"], indirect=True)
def test_celery_replaces_a_damaged_or_dead_model_process_and_a_short_run_passes_a_long_one(
    any_instance, endpoint, write, monkeypatch, tmp_path
):
    write("plug-in/fragile.py", [FRAGILE])
    (tmp_path / "plug-in/fragile-1.dist-info").mkdir()
    write("plug-in/fragile-1.dist-info/METADATA", ["Name: fragile", "Version: 1"])
    write("plug-in/fragile-1.dist-info/entry_points.txt", ["[evalhub.generators]", "fragile = fragile:Fragile"])
    evalhub = any_instance
    import_path = os.pathsep.join([str(tmp_path / "plug-in"), *filter(None, [os.environ.get("PYTHONPATH")])])
    evalhub.environment |= {"PYTHONPATH": import_path, "EVALHUB_HEARTBEAT_SECONDS": "0.5"}
    sources = write("s.txt", [f"item {number}" for number in range(80)])
    evalhub.run("add", "benchmark", "toy", "--sources", sources, "--metrics", "length")
    url = f"http://127.0.0.1:{endpoint.server_port}/v1"
    (evalhub.home / "models.toml").write_text(f'[endpoints.lab]\nmodels = ["big"]\nconcurrency = 1\nurl = "{url}"')
    token = evalhub.administrators_token()
    released = threading.Event()
    endpoint.answer = lambda prompt: released.wait(120) and chat_reply(prompt.upper())
    # A researcher's own module must not hide ours from the worker's child either.
    monkeypatch.chdir(write("own/metrics.py", ["raise ImportError"]).parent)

    with evalhub.serve() as server:

        def api(method, path, **options):
            address = f"{server.address}/api/benchmarks/toy/{path}"
            response = requests.request(method, address, headers={"Authorization": f"Bearer {token}"}, **options)
            assert response.ok, response.text
            return response.json()

        def start(generator, **body):
            (run,) = api("POST", "runs", json={"generator": generator, "settings": {"endpoint": "lab"}} | body)
            return run["job"]["id"]

        def ended(job):
            wait_for(lambda: api("GET", f"jobs/{job}")["state"] == "done")
            return api("GET", f"jobs/{job}")["finished"]

        long = start("fragile")
        wait_for(lambda: endpoint.requests)
        (second_process,) = model_processes(server.pid)
        assert second_process != int((tmp_path / "plug-in/first-process").read_text())

        short = start("endpoint", limit=1, seed=1)
        released.set()
        assert ended(short) < ended(long)

        released.clear()
        endpoint.requests.clear()
        interrupted = start(
            "endpoint", system="interrupted", limit=20, seed=2, settings={"endpoint": "lab", "temperature": 1}
        )
        wait_for(lambda: endpoint.requests)
        os.kill(second_process, signal.SIGKILL)
        released.set()
        ended(interrupted)
        assert "is being started again" not in server.log()

        released.clear()
        endpoint.requests.clear()
        start("endpoint", system="given-back", limit=20, settings={"endpoint": "lab", "temperature": 0.5})
        wait_for(lambda: endpoint.requests)
        server.terminate()
        assert server.wait(60) == 0
        wait_for(lambda: not model_processes(server.pid))
        assert query(evalhub, "SELECT state FROM jobs_job WHERE kind = 'generate' AND state != 'done'") == [("queued",)]
