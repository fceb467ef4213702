"""Every kind of training is a job, whose model its benchmark stores and uses."""

import json
import shlex
import shutil
from pathlib import Path

import pytest
from lxml import html
from typer.testing import CliRunner

from evalhub.benchmarks.add_outputs import plan_outputs
from evalhub.common.console import commands
from evalhub.jobs.control import cancel
from evalhub.jobs.models import Job
from evalhub.site import cli
from evalhub.training import folders
from evalhub.training.kinds import KINDS
from evalhub.training.trainings import start_training, uses_of
from metrics.errors import InputError
from metrics.neural.checkpoints import resolve
from tests.fixtures import OUTPUTS, leaderboard_of
from tests.tiny_models import DEMO, TEXTS, tiny_language_model, tiny_model, tiny_translator

API = "/api/benchmarks/toy"
PAGE = "/b/toy/generate/models/"
LABELLED = [{"text": text, "label": "formal" if row % 3 else "casual"} for row, text in enumerate(TEXTS[:45])]
SCORED = [{"text": text, "score": len(text)} for text in TEXTS[:45]]
ROWS = dict.fromkeys(KINDS, LABELLED) | {"paraphraser": DEMO}
SETTINGS = {
    "classifier": {"model": "encoder"},
    "discriminator": {"vocabulary": "writer", "width": 8},
    "reverse-lm": {"model": "writer"},
    "paraphraser": {"model": "writer", "longest": 100, "most_length_gap": 20},
    "inverse-paraphraser": {"model": "writer", "longest": 100, "paraphraser": "paraphraser"},
}


@pytest.fixture(autouse=True)
def _operators_models(policy):
    models = {"encoder": tiny_model("bert"), "writer": tiny_language_model("gpt2"), "t5": tiny_translator("t5")}
    models["masked"] = tiny_model("bert", "AutoModelForMaskedLM")
    policy("[folders]\n" + "".join(f'{name} = "{folder}"\n' for name, folder in models.items()))


@pytest.fixture
def start(empty_benchmark, client_of, write):
    """Ask for a training as a member. The model is named after its kind."""

    def post(kind, rows=None, name=None, **changes):
        options = {"epochs": 1} | SETTINGS.get(kind, {}) | changes
        with write("examples.jsonl", rows or ROWS[kind]).open("rb") as file:
            settings = [f"{key}={value}" for key, value in options.items()]
            form = {"file": file, "model": name or kind, "kind": kind, "set": settings}
            return client_of("member").post(f"{API}/trainings", form)

    return post


@pytest.fixture
def trained(start, run_jobs, empty_benchmark):
    """Train a model, and remove its folder, as if another host had trained it."""

    def train(kind, **others):
        answer = start(kind, **others)
        assert answer.status_code == 200, answer.text
        assert [(job.state, job.error) for job in run_jobs()] == [("done", "")]
        training = empty_benchmark.trainings.get(pk=answer.json()["id"])
        shutil.rmtree(training.folder.parent)
        return training

    return train


@pytest.fixture
def follow(client_of, run_jobs):
    """Do as a member what a model's page says."""

    def use_it(training, use=0, **others):
        use = uses_of(training)[use]
        settings = use.settings_for(training.name) | others
        if use.role == "metric":
            path, body = "columns", {"metric": use.name, "options": settings}
        else:
            path, body = "runs", {"generator": use.name, "settings": {"max_tokens": 3} | settings}
        answer = client_of("member").post(f"{API}/{path}", body, "application/json")
        assert answer.status_code == 200, answer.text
        assert {(job.state, job.error) for job in run_jobs() + run_jobs()} == {("done", "")}

    return use_it


@pytest.fixture
def command(monkeypatch):
    """Run a command on the test's database."""
    monkeypatch.setattr("evalhub.common.home.start_django", lambda: None)
    for module in cli.COMMAND_MODULES:
        __import__(module)
    return lambda *words: CliRunner().invoke(commands, [str(word) for word in words], catch_exceptions=False).stdout


def text_of(client, training):
    return " ".join(html.fromstring(client.get(f"{PAGE}{training.pk}/").text).text_content().split())


def test_a_classifier_and_a_regressor_score_outputs(trained, follow, store, write, empty_benchmark, client_of):
    store(plan_outputs, empty_benchmark, [write("good.txt", OUTPUTS["good"])])
    classifier = trained("classifier")
    follow(classifier)
    cell = leaderboard_of(empty_benchmark)["good"]["classifier"]
    assert 0 < cell["value"] < 1 and cell["n"] == 4 and "classifier@" in cell["signature"]
    page = text_of(client_of("member"), classifier)
    assert "Classes casual, formal" in page and f"Accuracy {classifier.report['held_out']['accuracy']:.3f}" in page

    empty_benchmark.columns.filter(metric="classifier").delete()
    regressor = trained("classifier", rows=SCORED, name="length")
    follow(regressor)
    lengths = [row["score"] for row in SCORED]
    assert min(lengths) < leaderboard_of(empty_benchmark)["good"]["classifier"]["value"] < max(lengths)
    page = text_of(client_of("member"), regressor)
    assert "Spearman correlation" in page and "Generate with it" not in page


@pytest.mark.parametrize(
    ("kind", "changes", "use", "others"),
    [
        ("classifier", {"vocabulary": "writer"}, 1, {"constraints": "classifier", "steps": 1, "samples": 1}),
        ("discriminator", {}, 0, {}),
        ("reverse-lm", {}, 0, {"steps": 1, "chains": 1}),
    ],
)
def test_a_helper_guides_a_run(trained, follow, empty_benchmark, kind, changes, use, others):
    training = trained(kind, **changes)
    follow(training, use, **others)
    run = empty_benchmark.runs.get()
    assert run.outputs.count() == 4
    assert f"{kind}@{resolve(str(training.folder)).revision}" in run.pins.values()


@pytest.mark.parametrize("kind", ["classifier", "discriminator", "reverse-lm"])
def test_a_models_buttons_open_forms_with_its_settings(trained, client_of, kind):
    client, training = client_of("member"), trained(kind)
    links = html.fromstring(client.get(f"{PAGE}{training.pk}/").text).xpath("//a[contains(., 'with it')]/@href")
    for use, link in zip(uses_of(training), links, strict=True):
        (form,) = html.fromstring(client.get(link).text).xpath("//main//form")
        assert use.settings_for(kind).items() <= dict(form.form_values()).items()


def test_an_inverse_paraphraser_builds_on_a_paraphraser_and_follows_its_name(
    trained, start, follow, run_jobs, client_of, empty_benchmark
):
    owner = client_of("owner")
    paraphraser = trained("paraphraser")
    offered = html.fromstring(owner.get(PAGE, {"kind": "inverse-paraphraser"}).text)
    assert "paraphraser" in offered.xpath("//*[@name='paraphraser']/option/@value")
    assert "paraphraser" not in offered.xpath("//*[@name='model']/option/@value")
    assert "not allowed here as model" in start("reverse-lm", model="paraphraser").text

    job = start("inverse-paraphraser").json()["job"]["id"]
    owner.post(f"{API}/jobs/{job}/cancel")
    owner.patch(f"{API}/trainings/{paraphraser.pk}", {"name": "plain"}, "application/json")
    owner.post(f"{API}/jobs/{job}/retry")
    run_jobs()
    follow(empty_benchmark.trainings.get(name="inverse-paraphraser"))
    assert empty_benchmark.runs.get().shown_settings["paraphrase_model"] == "plain"

    start("inverse-paraphraser", name="waiting", paraphraser="plain")
    preview = owner.delete(f"{API}/trainings/{paraphraser.pk}").json()
    assert "The unfinished training of waiting, which needs it." in preview["lines"]
    assert "The model inverse-paraphraser stays, but can no longer be used together with it." in preview["lines"]
    owner.delete(f"{API}/trainings/{paraphraser.pk}?confirmation={preview['confirmation']}")
    assert [training.name for training in empty_benchmark.trainings.all()] == ["inverse-paraphraser"]


@pytest.mark.parametrize(
    ("kind", "changes", "message"),
    [
        ("tagger", {"rows": LABELLED}, "no kind of model 'tagger'"),
        ("classifier", {"rows": LABELLED[:20]}, "It takes 30"),
        ("classifier", {"rows": [row | {"label": "same"} for row in LABELLED]}, "There are 1 different labels"),
        ("classifier", {"model": "some/other"}, "not allowed here as model"),
        ("classifier", {"vocabulary": "some/other"}, "not allowed here as vocabulary"),
        ("classifier", {"label_column": "mood"}, "no label column"),
        ("discriminator", {"rows": SCORED}, "Set split_at"),
        ("discriminator", {"vocabulary": ""}, "vocabulary cannot be ''"),
        ("discriminator", {"vocabulary": "masked"}, "does not write text"),
        ("reverse-lm", {"model": "t5"}, "is an encoder-decoder"),
        ("paraphraser", {"rows": DEMO[:5]}, "It takes 30"),
        ("paraphraser", {"rows": [{"source": text, "reference": text} for text in TEXTS[:40]]}, "leave out 40 pairs"),
        ("paraphraser", {"model": "masked"}, "does not write text"),
        ("inverse-paraphraser", {}, "not allowed here as paraphraser"),
        ("inverse-paraphraser", {"paraphraser": "writer"}, "is no paraphraser"),
        ("inverse-paraphraser", {"paraphraser": "writer", "label": "odd"}, "No text has the label 'odd'"),
        ("inverse-paraphraser", {"paraphraser": "writer", "label": "casual"}, "There are 15 different texts"),
    ],
)
def test_a_training_that_cannot_work_is_refused_before_there_is_a_job(start, kind, changes, message):
    answer = start(kind, **changes)
    assert answer.status_code == 400 and message in answer.json()["detail"]
    assert not Job.objects.filter(kind="train").exists()


def test_a_member_cannot_start_from_a_folder_of_the_server(start):
    assert "not allowed" in start("classifier", model=tiny_model("bert")).json()["detail"]


@pytest.mark.parametrize("name", KINDS)
def test_a_kinds_form_has_its_own_options_and_their_defaults(empty_benchmark, client_of, monkeypatch, write, name):
    sent = []

    def refuse(benchmark, model, kind, file, settings):
        sent.append((kind, settings))
        raise InputError("Seen.")

    monkeypatch.setattr("evalhub.training.views.start_training", refuse)
    client, kind = client_of("member"), KINDS[name]
    (form,) = html.fromstring(client.get(PAGE, {"kind": name}).text).xpath("//main//form")
    assert sorted(form.xpath(".//*[@id]/@name")) == sorted(["name", "file", *kind.options_type.model_fields])

    required = dict.fromkeys(form.xpath(".//select[@required]/@name"), "writer")
    with write("examples.txt", ["One."]).open("rb") as file:
        client.post(f"{PAGE}?kind={name}", dict(form.form_values()) | required | {"name": "mine", "file": file})
    assert [(each, kind.parse(settings)) for each, settings in sent] == [(name, kind.parse(required))]


def test_a_model_of_short_texts_has_no_held_out_items(start, client_of):
    answer = client_of("member").get(f"{API}/trainings/{start('classifier').json()['id']}/items")
    assert answer.status_code == 400 and "trained on documents" in answer.text


def test_files_in_sub_folders_and_empty_ones_reach_another_host(empty_benchmark, monkeypatch):
    monkeypatch.setattr(folders, "_PART_BYTES", 4)
    training = empty_benchmark.trainings.create(name="mine", kind="classifier", settings={}, documents=[])
    files = {"config.json": b"12345678", "templates/tools/config.json": b"123456789", "empty.txt": b""}
    for name, data in files.items():
        (training.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (training.folder / name).write_bytes(data)
    folders.store_files(training)
    # A copy was cut short on this host.
    training.folder.rename(training.folder.with_name(".arriving"))

    folder = Path(folders.local_folder(training))
    found = {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    assert found == files


def test_the_command_stores_the_model_that_it_would_write_to_a_folder(
    command, toy, write, tmp_path, client_of, monkeypatch
):
    base = Path(tiny_model("bert"))
    monkeypatch.chdir(base.parent)
    words = ["train", "classifier", write("rows.jsonl", LABELLED), "--set", f"model={base.name}", "--set", "epochs=1"]
    report = json.loads(command(*words, "--out", tmp_path / "model", "--json"))
    assert not toy.trainings.exists()

    # A cancelled training is resumed by the same command.
    settings = {"model": base.name, "epochs": 1}
    cancelled = start_training(toy, "mine", "classifier", words[2], settings, by_operator=True)
    cancel(cancelled.job)
    advice = command(*words, "--benchmark", "toy", "--name", "mine").splitlines()
    training = toy.trainings.get()
    assert training.pk == cancelled.pk and training.report == report | {"classes": ["casual", "formal"]}
    assert resolve(str(training.folder)).revision == resolve(str(tmp_path / "model")).revision

    member = client_of("member")
    assert training.settings["model"] == str(base.resolve())
    assert str(base.parent) not in member.get(f"{API}/trainings").text + member.get(f"{PAGE}{training.pk}/").text

    assert advice[2] == "  evalhub add metric toy classifier --set classifier.model=mine --set classifier.label=casual"
    command(*shlex.split(advice[2])[1:])
    assert leaderboard_of(toy)["good"]["classifier"]["n"] == 4
    with pytest.raises(InputError, match="already a model"):
        command(*words, "--benchmark", "toy", "--name", "mine")


@pytest.mark.parametrize("target", ["", "--benchmark toy", "--name mine", "--out model --benchmark toy --name mine"])
def test_the_command_takes_a_folder_or_a_benchmark_and_a_name(command, target):
    with pytest.raises(InputError, match="either --out"):
        command("train", "classifier", "rows.jsonl", *target.split())
