"""Uploads are matched with stored items by any column that they share, and a submitter's by the public ones."""

import json

import pandas
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from evalhub.benchmarks import stored_keys
from evalhub.benchmarks.add_outputs import plan_outputs
from evalhub.benchmarks.texts import load_runs, stored_sets
from evalhub.client import _as_file
from evalhub.kinds.text.add_references import plan_references
from evalhub.site.benchmarks.creation import plan_benchmark
from metrics.errors import InputError
from tests.fixtures import REFERENCES, SOURCES, with_roles

FRAME = pandas.DataFrame(
    {
        "question_id": [81, 82, 83, 84],
        "source": SOURCES,
        "keywords": ["fox, jump", "sail", "cat", "rain"],
        "reference": REFERENCES,
        "split": ["dev", "test", "test", "dev"],
        "output": ["a", "b", "c", "d"],
    }
)
MOVED = FRAME.iloc[[2, 0, 3, 1]]


@pytest.fixture
def save(write):
    return lambda name, frame: write(name, frame.to_dict("records"))


@pytest.fixture
def create(store, save, people):
    def create(name, frame):
        items = save("items.jsonl", frame.drop(columns="output"))
        return with_roles(store(plan_benchmark, name, items=items, metrics=["chrf"]).benchmark, people)

    return create


@pytest.fixture
def quiz(create):
    return create("quiz", FRAME)


def upload(client, benchmark, outputs, **form):
    file = SimpleUploadedFile(*_as_file("mine", outputs))
    return client.post(f"/api/benchmarks/{benchmark.name}/outputs", {"files": file, **form}).json()


def stored_outputs(benchmark):
    return load_runs(benchmark.systems.get(), benchmark.item_count)[0]


@pytest.mark.parametrize("key", ["question_id", "source", "keywords", "reference"])
def test_a_members_outputs_are_matched_by_any_stored_column(quiz, client_of, key):
    reply = upload(client_of("member"), quiz, MOVED[[key, "output"]])
    assert f'mine.jsonl: Matched the rows with the items by "{key}".' in reply["notes"]
    assert stored_outputs(quiz) == ["a", "b", "c", "d"]


def test_later_references_are_matched_by_a_stored_field(quiz, store, save):
    moved = MOVED[["question_id", "output"]].rename(columns={"output": "reference"})
    store(plan_references, quiz, [save("more.jsonl", moved)])
    assert stored_sets(quiz)["more"] == ["a", "b", "c", "d"]


def test_references_can_be_replaced_by_the_same_texts_in_another_order(quiz, store, write):
    store(plan_references, quiz, [write("ref1.txt", REFERENCES[::-1])], replace=True)
    assert stored_sets(quiz) == {"ref1": REFERENCES[::-1]}


def test_a_benchmark_made_from_references_alone_keeps_their_key(store, save):
    refs = [save("refs.jsonl", FRAME[["source", "reference"]])]
    benchmark = store(plan_benchmark, "refs", refs=refs, metrics=["chrf"]).benchmark
    store(plan_outputs, benchmark, [save("mine.jsonl", MOVED[["source", "output"]])])
    assert stored_outputs(benchmark) == ["a", "b", "c", "d"]


def test_ids_with_two_meanings_are_refused_until_a_column_settles_them(create, store, save):
    benchmark = create("twice", FRAME.assign(question_id=[2, 1, 4, 3]))
    outputs = FRAME.assign(id=[1, 2, 3, 4])
    with pytest.raises(InputError, match='rename it to "question_id"'):
        plan_outputs(benchmark, [save("mine.jsonl", outputs[["id", "output"]])])
    store(plan_outputs, benchmark, [save("mine.jsonl", outputs[["id", "source", "output"]])])
    assert stored_outputs(benchmark) == ["a", "b", "c", "d"]


@pytest.mark.parametrize("key", ["source", "keywords"])
def test_a_submitters_outputs_are_matched_by_what_they_can_download(quiz, client_of, key):
    upload(client_of("submitter"), quiz, MOVED[[key, "question_id", "output"]])
    assert stored_outputs(quiz) == ["a", "b", "c", "d"]


def test_a_submitters_key_that_cannot_be_checked_is_refused(quiz, client_of):
    outputs = MOVED[["question_id", "output"]].reset_index(drop=True)
    assert 'Add them as "id" or "source"' in upload(client_of("submitter"), quiz, outputs)["detail"]


def test_nothing_that_a_submitter_is_told_depends_on_hidden_columns(quiz, create, client_of):
    hidden = ["question_id", "reference", "split"]
    other = create("other", FRAME.assign(**{name: MOVED[name].tolist() for name in hidden}))
    submitter = client_of("submitter")
    for name in hidden:
        for visible in ([], ["id"], ["source"]):
            outputs = FRAME.assign(id=[1, 2, 3, 4])[[*visible, name, "output"]]
            replies = [json.dumps(upload(submitter, each, outputs, dry_run=True)) for each in (quiz, other)]
            assert replies[0] == replies[1].replace("for other", "for quiz")


def test_fields_and_references_are_loaded_only_for_a_column_that_could_match(quiz, save, monkeypatch):
    loaded = []
    field_values = stored_keys.field_values
    monkeypatch.setattr(stored_keys, "field_values", lambda *each: loaded.append(each[1]) or field_values(*each))
    monkeypatch.setattr(stored_keys, "reference_texts", pytest.fail)
    own = FRAME.assign(seconds=[1, 2, 3, 4], remark=["w", "x", "y", "z"])
    plan_outputs(quiz, [save("mine.jsonl", own[["seconds", "remark", "output"]])])
    assert not loaded
    plan_outputs(quiz, [save("mine.jsonl", own[["question_id", "output"]])])
    assert loaded == ["question_id"]


@pytest.mark.parametrize(
    "outputs",
    [
        MOVED.set_index("question_id")[["output"]],
        MOVED.set_index(["question_id", "split"])[["output"]],
        MOVED.assign(id=[3, 1, 4, 2]).set_index("id")[["output"]],
    ],
)
def test_a_frames_index_identifies_its_rows(quiz, client_of, outputs):
    upload(client_of("member"), quiz, outputs)
    assert stored_outputs(quiz) == ["a", "b", "c", "d"]


def test_a_series_is_matched_by_its_named_index(create, client_of):
    benchmark = create("moved", MOVED.assign(idx=MOVED.index))
    upload(client_of("member"), benchmark, FRAME["output"].rename_axis("idx"))
    assert stored_outputs(benchmark) == ["c", "a", "d", "b"]


def test_a_sorted_frame_without_a_key_is_refused(quiz, client_of):
    assert '"frame index" is "2"' in upload(client_of("member"), quiz, MOVED[["output"]])["detail"]
