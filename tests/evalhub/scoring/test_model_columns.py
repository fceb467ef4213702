import os
import shutil
from pathlib import Path

import pytest

from evalhub.benchmarks.add_outputs import plan_outputs
from evalhub.scoring.columns import add_column
from evalhub.site.benchmarks.creation import plan_benchmark
from metrics import score
from metrics.neural.base import ModelMetric
from metrics.registry import metric_class, metric_names
from tests.fixtures import OUTPUTS, REFERENCES, leaderboard_of, make_public
from tests.mock_endpoint import KEY, completion
from tests.tiny_models import tiny_language_model, tiny_model


def publish(revision, folder):
    """Put a checkpoint into the hub's cache as the newest revision of lab/encoder."""
    repository = Path(os.environ["HF_HUB_CACHE"]) / "models--lab--encoder"
    shutil.copytree(folder, repository / "snapshots" / revision, dirs_exist_ok=True)
    (repository / "refs").mkdir(exist_ok=True)
    (repository / "refs" / "main").write_text(revision)


def test_a_column_keeps_its_models_revision_when_the_hub_moves_on(toy, store, write, run_jobs):
    options = {"model": "lab/encoder", "layer": 2}
    publish("a" * 40, tiny_model("bert"))
    jobs = add_column(toy, "bertscore", options, by_operator=True)
    assert [job.queue for job in jobs] == ["models"]
    run_jobs()
    direct = score(OUTPUTS, REFERENCES, ["bertscore"], options={"bertscore": options})["fair"]["bertscore"]
    publish("b" * 40, tiny_model("bert", seed=1))
    store(plan_outputs, toy, [write("twin.txt", OUTPUTS["fair"])])
    for system in ("fair", "twin"):
        cell = leaderboard_of(toy)[system]["bertscore"]
        assert (cell["value"], cell["signature"]) == (pytest.approx(direct.value, abs=1e-6), direct.signature)
    assert "lab/encoder@aaaaaaaaaaaa" in direct.signature


def test_a_model_that_cannot_be_had_fails_only_its_own_column(toy, store, write, client_of):
    add_column(toy, "bleurt", {})
    add_column(toy, "perplexity", {"model": tiny_language_model()}, by_operator=True)
    outcome = store(plan_outputs, toy, [write("late.txt", REFERENCES[::-1])])
    assert [toy.jobs.get(pk=job.pk).state for job in outcome.jobs] == ["done", "failed", "done"]
    cells = leaderboard_of(toy)["late"]
    assert cells["bleurt"]["value"] is None and cells["bleu"]["value"] is not None
    assert cells["perplexity"]["low"] < cells["perplexity"]["value"] < cells["perplexity"]["high"]
    page = client_of("member").get("/b/toy/").text
    assert "could not be had" in page and os.environ["EVALHUB_HOME"] not in page


def test_a_web_user_can_name_only_what_the_operator_allowed(toy, client_of, policy, write, run_jobs):
    client, folder = client_of("owner"), tiny_model("bert")

    def add(metric, **options):
        body = {"metric": metric, "options": options}
        return client.post("/api/benchmarks/toy/columns", body, content_type="application/json")

    for response in (add("usim", model=folder), add("usim", model="some/model"), add("joint", style_model=folder)):
        assert "not allowed" in response.json()["detail"]
    with write("ref.txt", REFERENCES).open("rb") as file:
        form = {"name": "new", "refs": [file], "metrics": "bertscore", "settings": [f"bertscore.model={folder}"]}
        assert "not allowed" in client.post("/api/benchmarks", form).json()["detail"]
    assert client.post("/b/toy/metrics/add/usim/", {"model": folder}).context["form"].errors

    policy(f'[folders]\nours = "{folder}"')
    assert client.post("/b/toy/metrics/add/usim/", {"model": "ours"}).status_code == 302
    run_jobs()
    cell = leaderboard_of(toy)["good"]["usim"]
    assert "model:ours@" in cell["signature"] and cell["value"] > 0


@pytest.mark.parametrize("metric", [name for name in metric_names() if metric_class(name).uses_models])
def test_each_model_metric_has_a_form(toy, client_of, metric):
    assert "precision" in client_of("member").get(f"/b/toy/metrics/add/{metric}/").context["form"].fields


def test_a_judges_reasoning_bias_and_cost_are_shown_but_give_no_hidden_reference_away(
    toy, endpoint, run_jobs, client_of
):
    endpoint.answer = lambda prompt: completion(f"<b>I read {prompt.partition('<A>')[2][:30]}. Better: A")
    add_column(toy, "judge_pairwise", {"endpoint": "lab"})
    log = run_jobs()[0].log
    assert "22 requests, 22,000 prompt and 220 completion tokens" in log and KEY not in log
    member = client_of("member")
    assert "100% position-biased" in member.get("/b/toy/").text
    assert "&lt;b&gt;I read" in member.get("/b/toy/items/2/").text
    make_public(toy, hide_references=True)
    for path in ("/b/toy/items/2/", "/api/benchmarks/toy/items/2"):
        assert REFERENCES[1] not in client_of(None).get(path).text


def test_a_rescore_notices_that_an_upgrade_reads_a_model_differently(toy, run_jobs, client_of, monkeypatch, tmp_path):
    folder = shutil.copytree(tiny_language_model(), tmp_path / "model")
    add_column(toy, "perplexity", {"model": str(folder)}, by_operator=True)
    run_jobs()
    monkeypatch.setattr(ModelMetric, "scores_differently", lambda self, checkpoint: True)
    for _ in range(2):
        client_of("member").post("/api/benchmarks/toy/rescore")
        assert {job.state for job in run_jobs()} == {"done"}
        cell = leaderboard_of(toy)["good"]["perplexity"]
        assert cell["signature"].endswith("v:2") and cell["value"] > 0
        # A complete column does not fail for want of its model.
        shutil.rmtree(folder, ignore_errors=True)


def test_an_overlap_metrics_flags_reach_the_items_page(store, write, client_of):
    words = [f"w{at}" for at in range(400)]
    benchmark = store(plan_benchmark, "long", refs=[write("ref.txt", [" ".join(words)])], metrics=["ter"]).benchmark
    store(plan_outputs, benchmark, [write("padded.txt", [" ".join(["extra"] * 100 + words)])])
    (output,) = client_of("administrator").get("/api/benchmarks/long/items/1").json()["outputs"]
    assert output["flags"]["ter"]
