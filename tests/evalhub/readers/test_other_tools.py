import json

import pandas
import pytest

from evalhub.kinds.text.named_sets import named_test_set
from evalhub.readers import Caution, read_items, read_outputs
from metrics.errors import InputError


def sample(doc_id, answer, **changes):
    """The keys that lm-evaluation-harness 0.4.13 writes."""
    arguments = {"gen_args_0": {"arg_0": f"Translate {doc_id}:", "arg_1": {"until": ["\n"]}}}
    row = {"doc_id": doc_id, "doc": {"id": "x"}, "target": f"gold {doc_id}", "arguments": arguments, "filter": "none"}
    return json.dumps(row | {"resps": [[answer]], "filtered_resps": [answer], "bleu": [1, 2]} | changes) + "\n"


def test_a_harness_log_gives_items_and_outputs(write):
    log = write("samples_x.jsonl", sample(1, " b") + sample(0, "a") + sample(0, "other", filter="strict"))
    items = read_items(log)
    assert (items.ids, items.sources[0], items.references.texts[0], items.fields[0]) == (
        ["1", "0"],
        "Translate 1:",
        ["gold 1"],
        {},
    )
    outputs = read_outputs([log], ["0", "1"])
    assert outputs.systems[0].samples == {"": ["a", " b"]} and any(isinstance(note, Caution) for note in outputs.notes)
    choice = sample(0, ["-1.2", "False"], arguments={"gen_args_0": {"arg_0": "Q", "arg_1": " yes"}})
    with pytest.raises(InputError, match="line 1: this sample has no generated text"):
        read_outputs([write("choices.jsonl", choice)], ["0"])


def test_a_harness_log_whose_prompts_belong_to_other_ids_is_refused(write):
    log = write("samples_x.jsonl", sample(0, "a") + sample(1, "b"))
    with pytest.raises(InputError, match="The columns disagree"):
        read_outputs([log], ["0", "1"], sources=["Translate 1:", "Translate 0:"])


def test_parquet_reads_as_the_same_rows_in_json_lines_do(write, tmp_path):
    frame = pandas.DataFrame(
        {"id": [7, 8], "source": ["NA", "007"], "references": [["a", "b"], ["c"]], "weight": [0.5, None]}, [5, 3]
    )
    frame.to_parquet(tmp_path / "items.parquet")
    ours, theirs = (
        read_items(tmp_path / "items.parquet"),
        read_items(write("items.jsonl", frame.to_json(orient="records", lines=True))),
    )
    assert (ours.ids, ours.sources, ours.references.texts, ours.fields) == (
        theirs.ids,
        theirs.sources,
        theirs.references.texts,
        theirs.fields,
    )
    pandas.DataFrame({"output": ["a", None]}).to_parquet(tmp_path / "out.parquet")
    with pytest.raises(InputError, match=r"row 2.*null"):
        read_outputs([tmp_path / "out.parquet"], ours.ids)


def test_a_named_test_set_comes_from_sacrebleus_folder(tmp_path, monkeypatch):
    from sacrebleu.dataset import DATASETS

    dataset = DATASETS["wmt23"]
    monkeypatch.setattr(dataset, "_outdir", str(tmp_path / "wmt23"))
    monkeypatch.setattr(dataset, "_rawdir", str(tmp_path))
    monkeypatch.setattr(dataset, "maybe_download", lambda: None)
    (raw := tmp_path / dataset._get_langpair_path("en-de")).parent.mkdir(parents=True)
    (tmp_path / "wmt23").mkdir()
    raw.write_text(
        '<dataset><doc id="d" origlang="en" domain="news"><src lang="en"><p><seg id="1">Hello</seg></p></src>'
        '<ref lang="de" translator="refA"><p><seg id="1">Hallo</seg></p></ref></doc></dataset>'
    )
    source, references, language = named_test_set("wmt23:en-de", tmp_path)
    items = read_items(None, references, source)
    assert (items.sources, items.references.texts, language) == (["Hello"], [["Hallo"]], "de")
    for name, message in {"wmt99:en-de": "no test set", "wmt23": "language pairs"}.items():
        with pytest.raises(InputError, match=message):
            named_test_set(name, tmp_path)
