import io
import json
from pathlib import Path

import pytest

from evalhub.benchmarks.models import Benchmark
from evalhub.benchmarks.texts import load_runs, reference_texts
from evalhub.exchange.archive import plan_archive, write_archive
from evalhub.generation.models import Generated, Run
from evalhub.generation.runs import start_runs, swept
from evalhub.jobs import runner
from evalhub.jobs.control import cancel
from evalhub.jobs.models import Job
from evalhub.kinds.text.generation.runs import usual_task
from evalhub.site.benchmarks.creation import plan_benchmark
from evalhub.site.catalogue import reference_text
from generators import generate
from metrics import InputError, score
from tests.fixtures import REFERENCES, SOURCES, leaderboard_of, report_of
from tests.mock_endpoint import KEY, completion
from tests.tiny_models import tiny_language_model, tiny_model


def sampling(**changes):
    return {"model": tiny_language_model("gpt2"), "max_tokens": 6} | changes


def start(benchmark, generator="nucleus", settings=None, **options):
    return start_runs(benchmark, generator, settings or sampling(), by_operator=True, **options)


@pytest.fixture
def finish(run_jobs):
    def run_all():
        while jobs := run_jobs():
            assert [job.error for job in jobs if job.error] == []

    return run_all


def texts_of(benchmark, name):
    return load_runs(benchmark.systems.filter(name=name).last(), benchmark.item_count)[0]


def test_a_run_becomes_a_scored_system_equal_to_the_librarys_outputs(toy, finish):
    settings = sampling(constraints="length", **{"length.threshold": 3})
    (run,) = start(toy, settings=settings, seed=5)
    finish()
    results = generate(SOURCES, "nucleus", settings, seed=5)
    assert texts_of(toy, "nucleus") == [result.text for result in results]
    lengths = score({"s": texts_of(toy, "nucleus")}, None, ["length"])["s"]["length"].per_item
    row, met = leaderboard_of(toy)["nucleus"], list(lengths <= 3)
    assert row["ter"]["value"] > 0 and row["run:met"]["value"] == 25 * sum(met)
    assert row["run:seconds"]["value"] == pytest.approx(sum(run.outputs.values_list("seconds", flat=True)) / 4)
    assert leaderboard_of(toy)["good"]["run:seconds"]["value"] is None
    assert report_of(toy, "trade-off", x="run:seconds", y="bleu").plot()


def test_a_cancelled_run_resumes_where_it_stopped_with_the_same_outputs(toy, finish, monkeypatch):
    monkeypatch.setattr("evalhub.jobs.attempts._REPORT_SECONDS", 0)
    monkeypatch.setattr("generators.decoding.ordinary._MOST_ROWS", 2)
    (run,) = start(toy)
    runner.run_job(run.job.pk, lambda fraction, step: fraction == 0.5 and cancel(run.job))
    kept = set(run.outputs.values_list("pk", flat=True))
    assert len(kept) == 2 and not toy.systems.filter(name="nucleus").exists()
    assert start(toy) == [run]
    finish()
    monkeypatch.undo()
    assert set(run.outputs.values_list("pk", flat=True)) > kept
    assert texts_of(toy, "nucleus") == [result.text for result in generate(SOURCES, "nucleus", sampling())]


def test_the_same_request_changes_nothing_and_another_needs_a_new_name_or_version(toy, finish):
    (first,) = start(toy, limit=2)
    finish()
    assert start(toy, limit=2) == [first] and not Job.objects.filter(state="queued").exists()
    assert texts_of(toy, "nucleus")[2:] == [None, None]
    for options in ({"limit": 2, "seed": 1}, {}, {"system": "good"}):
        with pytest.raises(InputError, match="already a system"):
            start(toy, **options)
    (second,) = start(toy, new_version=True)
    finish()
    assert list(second.outputs.values_list("seconds"))[:2] == list(first.outputs.values_list("seconds"))
    assert "nucleus@v2" in leaderboard_of(toy)


def test_a_sweep_makes_every_system_or_none(toy, finish):
    with pytest.raises(InputError, match="top_p cannot be 7"):
        start(toy, variants=swept({"top_p": [0.5, 7]}))
    assert not Run.objects.exists()
    start(toy, system="s", variants=swept({"top_p": [0.1, 0.9], "seed": [1, 2]}))
    finish()
    assert texts_of(toy, "s top_p=0.1 seed=2") == [
        r.text for r in generate(SOURCES, "nucleus", sampling(top_p=0.1), seed=2)
    ]
    assert toy.systems.count() == 7


def test_a_changed_model_does_not_finish_another_models_run(toy, run_jobs):
    folder = tiny_model("gpt2", "AutoModelForCausalLM", name="changing")
    start(toy, settings=sampling(model=folder))
    (Path(folder) / "generation_config.json").write_text("{}")
    assert "has changed since this run began" in run_jobs()[0].error


def test_the_api_takes_only_allowed_models_and_shows_no_path(toy, client_of, policy, finish):
    def post(path, **body):
        return client.post(f"/api/benchmarks/toy/{path}", body, content_type="application/json")

    client, folder = client_of("member"), tiny_language_model("gpt2")
    for settings in (sampling(), {"constraints": "bertscore", "bertscore.model": folder}):
        assert "is not allowed" in post("runs", generator="greedy", settings=settings).json()["detail"]
    refused = post("runs", generator="mbr", settings={"metric": "usim", "metric_settings": f"model={folder}"})
    assert "is not allowed" in refused.json()["detail"]
    policy(f'[folders]\ntiny = "{folder}"')
    missing = post("runs", generator="fudge", settings=sampling(model="tiny", label="formal"))
    assert "evalhub train discriminator" in missing.json()["detail"] and not Run.objects.exists()

    (created,) = post("runs", generator="greedy", settings=sampling(model="tiny"), limit=3).json()
    trial = post(
        "trials", generator="cold", settings=sampling(model="tiny", task="keywords", steps=4), keywords=["the"]
    ).json()
    (by_command,) = start(toy)
    finish()
    run = client.get(f"/api/benchmarks/toy/runs/{created['id']}").json()
    assert (run["system"], run["job"]["state"]) == ("greedy", "done") and run["models"]["model"].startswith("tiny@")
    (output,) = client.get(f"/api/benchmarks/toy/runs/{trial['id']}/outputs").json()["items"]
    assert len(output["curves"]["loss:keywords"]) == 4 and not toy.systems.filter(name="cold").exists()
    pages = [
        "/api/benchmarks/toy/runs",
        f"/b/toy/generate/{by_command.pk}/",
        f"/b/toy/generate/new/?like={by_command.pk}",
    ]
    assert not any(str(Path(folder).parent) in client.get(page).text for page in pages)


@pytest.mark.django_db(transaction=True)
def test_an_endpoint_sees_no_reference_and_a_failure_keeps_what_was_paid_for(toy, endpoint, run_jobs, finish):
    endpoint.configure("retries = 0", "concurrency = 2")
    endpoint.answer = lambda prompt: (400, {}, {"error": KEY}) if prompt == SOURCES[3] else completion(prompt.upper())
    start(toy, "endpoint", {"endpoint": "lab"})
    (failed,) = run_jobs()
    assert failed.error.startswith("Item 4: ") and KEY not in failed.error and Generated.objects.count() == 3
    endpoint.answer = lambda prompt: completion(prompt.upper())
    start(toy, "endpoint", {"endpoint": "lab"})
    finish()
    assert texts_of(toy, "endpoint") == [source.upper() for source in SOURCES] and len(endpoint.requests) == 5
    assert not any(reference in json.dumps(endpoint.requests) for reference in REFERENCES)


def test_an_archive_keeps_how_a_system_was_made(toy, finish, store, tmp_path):
    start(toy)
    finish()
    cancel(start(toy, system="unfinished")[0].job)
    write_archive(toy, file := io.BytesIO())
    (tmp_path / "toy.zip").write_bytes(file.getvalue())
    copy = store(lambda _: plan_archive(tmp_path / "toy.zip", name="copy"), "").benchmark
    assert copy.runs.get().identity == toy.runs.get(name="nucleus").identity
    assert leaderboard_of(copy) == leaderboard_of(toy)


def test_the_task_files_layouts_are_read_as_they_are(store, write):
    story = {
        "premise": "A.",
        "counterfactual": "B.",
        "original_ending": "C. D.",
        "edited_endings": [["E.", "F."], ["G."]],
    }
    layouts = {"counterfactual": story, "keywords": {"concepts": ["a"]}, "abductive": {"obs1": "A.", "obs2": "B."}}
    for task, row in layouts.items():
        assert usual_task(store(plan_benchmark, task, items=write("items.jsonl", [row])).benchmark) == task
    assert reference_texts(Benchmark.objects.get(name="counterfactual")) == [["E. F.", "G."]]


def test_the_options_page_of_the_docs_is_current():
    assert (Path(__file__).parents[3] / "docs/generator-options.md").read_text() == reference_text() + "\n"
