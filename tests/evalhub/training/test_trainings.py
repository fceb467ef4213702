import json

import pytest

from evalhub.benchmarks.add_outputs import plan_outputs
from evalhub.jobs.models import Job
from evalhub.site.benchmarks.creation import plan_benchmark
from tests.fixtures import leaderboard_of
from tests.tiny_models import long_settings
from tests.toy_documents import documents, rows

API = "/api/benchmarks/toy"
QUICK = {"epochs": 2, "decoder_epochs": 1}


@pytest.fixture
def start(empty_benchmark, client_of, write, policy):
    settings = long_settings("time-control", **QUICK)
    policy(f'[folders]\nfrozen = "{settings["model"]}"\ncausal = "{settings["decoder_model"]}"')

    def post(count=40, name="mine", **changes):
        options = settings | {"model": "frozen", "decoder_model": "causal"} | changes
        with write("documents.jsonl", rows(count)).open("rb") as file:
            form = {"file": file, "model": name, "set": [f"{key}={value}" for key, value in options.items()]}
            return client_of("member").post(f"{API}/trainings", form)

    return post


def test_a_trained_model_serves_its_own_benchmark_and_no_other(
    start, run_jobs, client_of, empty_benchmark, store, write, people, settings
):
    def post(path, body, root=API, person="member"):
        return client_of(person).post(f"{root}/{path}", body, "application/json")

    address = f"{API}/trainings/{start().json()['id']}"
    run = {"generator": "time-control", "settings": {"model": "mine", "task": "document", "sentences": 3}}
    assert "not allowed" in post("runs", run).json()["detail"]
    run_jobs()
    member = client_of("member")
    training = member.get(address).json()
    assert training["job"]["state"] == "done" and training["report"]["order_accuracy"]["5"] > 50
    assert training["curves"].keys() == {f"{a}:{b}" for a in ("Encoder", "Decoder") for b in ("training", "validation")}
    items = [json.loads(line) for line in b"".join(member.get(f"{address}/items")).splitlines()]
    assert len(items) == 5 and {item["reference"] for item in items} < {each.text for each in documents(40)}

    column = {"metric": "bridge_coherence", "options": {"model": "mine"}}
    picture = {"model": "mine", "first": "<b id=x> we. is was.", "second": documents()[0].text}
    answers = [post("runs", run), post("columns", column), post("trajectories", picture)]
    run_jobs(), run_jobs()
    assert leaderboard_of(empty_benchmark)["time-control"]["bridge_coherence"]["n"] > 0
    number = answers[-1].json()["id"]
    result = member.get(f"{API}/trajectories/{number}").json()["result"]
    assert result["alignment"][-1] == [1, len(documents()[0]) - 1]
    page = member.get(f"/b/toy/generate/trajectory/?show={number}").text
    assert "<b id=x>" not in page and "&lt;b id=x&gt;" in page
    assert str(settings.HOME) not in "".join(answer.text for answer in answers) + json.dumps(training) + page

    store(plan_benchmark, "other", sources=write("other.txt", ["a"]), owner=people["outsider"])
    for name in ("mine", str(empty_benchmark.trainings.get().folder)):
        bodies = {
            "runs": run | {"settings": {"model": name}},
            "columns": column | {"options": {"model": name}},
            "trajectories": picture | {"model": name},
        }
        for path, body in bodies.items():
            assert "not allowed" in post(path, body, "/api/benchmarks/other", "outsider").json()["detail"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"count": 10}, "It takes 30"),
        ({"name": "../up"}, "A model's name"),
        ({"name": "frozen"}, "already a model"),
        ({"decoder_model": "some/other"}, "not allowed"),
        ({"dimensions": 1}, "dimensions cannot be"),
        ({"dimension": 8}, "no option 'dimension'"),
    ],
)
def test_a_training_that_cannot_work_is_refused_and_leaves_nothing(start, changes, message):
    assert message in start(**changes).json()["detail"]
    assert not Job.objects.filter(kind="train").exists()


def test_a_name_is_free_again_only_once_its_training_was_given_up(start, client_of, empty_benchmark):
    job = start().json()["job"]["id"]
    assert "already a model" in start().json()["detail"]
    client_of("member").post(f"{API}/jobs/{job}/cancel")
    assert start(dimensions=8).status_code == 200
    assert empty_benchmark.trainings.get().settings["dimensions"] == 8


def test_a_trained_model_is_renamed_with_its_scores_and_deleted_with_its_columns(
    start, run_jobs, client_of, empty_benchmark, store, write
):
    owner, address = client_of("owner"), f"{API}/trainings/{start().json()['id']}"
    assert "while jobs may be using it" in owner.patch(address, {"name": "ours"}, "application/json").text
    run_jobs()
    owner.post(f"{API}/columns", {"metric": "bridge_coherence", "options": {"model": "mine"}}, "application/json")
    texts = [document.text.replace("\n", " ") for document in documents(4)]
    store(plan_outputs, empty_benchmark, [write("first.txt", texts)])
    before = leaderboard_of(empty_benchmark)["first"]["bridge_coherence"]

    assert client_of("member").patch(address, {"name": "ours"}, "application/json").status_code == 403
    assert owner.patch(address, {"name": "ours"}, "application/json").json()["name"] == "ours"
    renamed = leaderboard_of(empty_benchmark)["first"]["bridge_coherence"]
    assert renamed == before | {"signature": before["signature"].replace("mine@", "ours@")} != before
    store(plan_outputs, empty_benchmark, [write("second.txt", texts)])
    later = leaderboard_of(empty_benchmark)["second"]["bridge_coherence"]
    assert (later["value"], later["signature"]) == (pytest.approx(before["value"]), renamed["signature"])

    preview = owner.delete(address).json()
    assert "The column bridge_coherence, which uses it." in preview["lines"]
    owner.delete(f"{address}?confirmation={preview['confirmation']}")
    assert not empty_benchmark.trainings.exists() and "bridge_coherence" not in leaderboard_of(empty_benchmark)["first"]
