"""The table with a row for each output."""

import io
import json

import pandas
import pytest
from sacrebleu import sentence_bleu

from annotation.imports.preferences import plan_preferences
from annotation.imports.ratings import plan_ratings
from evalhub.benchmarks.add_outputs import plan_outputs
from evalhub.kinds.text.add_fields import plan_fields
from evalhub.reports import output_scores
from evalhub.scoring.add_scores import plan_scores
from metrics.errors import InputError
from tests.fixtures import OUTPUTS, REFERENCES, make_public, report_of


def rows_of(benchmark, **options):
    lines = report_of(benchmark, "output-scores", **options).file("jsonl").splitlines()
    return {(row["id"], row["system"], row["sample"]): row for row in map(json.loads, lines)}


def test_each_sample_has_its_own_scores_and_ratings(toy, store, write):
    samples = {"a": OUTPUTS["good"], "b": OUTPUTS["fair"]}
    outputs = [{"id": at + 1, "sample": name, "output": own[at]} for name, own in samples.items() for at in range(3)]
    store(plan_outputs, toy, [write("both.jsonl", outputs)], partial=True)
    ratings = ["1,both,a,ann,fluency,5", "1,both,a,bo,fluency,4", "1,both,b,ann,fluency,1", "2,good,,ann,fluency,3"]
    store(plan_ratings, toy, write("r.csv", ["id,system,sample,rater,criterion,score", *ratings]))
    choices = ["1,both,a,good,ann,style,both", "1,both,a,poor,ann,style,tie", "1,both,b,good,ann,style,good"]
    store(plan_preferences, toy, write("p.csv", ["id,system_a,sample_a,system_b,rater,criterion,winner", *choices]))
    store(plan_scores, toy, write("s.csv", ["id,system,metric,score", "1,both,comet,0.5", "1,good,comet,0"]))

    rows = rows_of(toy)
    assert len(rows) == 18
    for (item, system, sample), row in rows.items():
        text = (samples[sample] if sample else OUTPUTS[system])[int(item) - 1]
        assert row["bleu"] == pytest.approx(sentence_bleu(text, [REFERENCES[int(item) - 1]]).score)
    names = ["human:fluency", "human:style", "comet", "comet (mean of samples)"]
    assert [rows["1", "both", "a"][name] for name in names] == [4.5, 75, None, 0.5]
    assert [rows["1", "both", "b"][name] for name in names] == [1, 0, None, 0.5]
    assert [rows["1", "good", ""][name] for name in names] == [None, 50, 0, None]
    assert [rows["2", "both", "a"][name] for name in names] == [None] * 4


@pytest.mark.parametrize("format_name", ["csv", "xlsx"])
def test_fields_keep_apart_from_columns_and_every_digit_stays(rated, store, write, format_name):
    fields = [{"id": 2, "length": "long", "field:length": 1, "system": "ours", "about": {"a": 1}}]
    store(plan_fields, rated, write("f.jsonl", fields))
    file = io.BytesIO(report_of(rated, "output-scores").file(format_name))
    table = pandas.read_csv(file) if format_name == "csv" else pandas.read_excel(file, engine="openpyxl")
    row = table.set_index(["id", "system"]).loc[2, "fair"]
    names = ["field:field:length", "field:length", "field:system", "about", "length", "human:fluency"]
    assert row[names].tolist() == ["long", 1, "ours", '{"a": 1}', 5, 4]
    assert table["bleu"].tolist() == [each["bleu"] for each in rows_of(rated).values()]
    assert table["about"].isna().sum() == 9


def test_a_csv_file_does_not_alter_a_field(toy, store, write):
    store(plan_fields, toy, write("f.jsonl", [{"id": 1, "note": "=1+1"}]))
    with pytest.raises(InputError, match="Choose JSON Lines"):
        report_of(toy, "output-scores").file("csv")


def test_the_pages_together_are_the_file(study, monkeypatch):
    monkeypatch.setattr(output_scores, "_OUTPUTS_AT_ONCE", 35)
    pages = [report_of(study, "output-scores", page=page).document()["outputs"] for page in range(1, 7)]
    whole = json.loads(report_of(study, "output-scores").file("json"))["outputs"]
    assert [row for page in pages for row in page] == whole and len(whole) == 300


def test_a_visitor_gets_nothing_that_gives_hidden_references_away(rated, store, write, client_of):
    store(plan_fields, rated, write("f.csv", ["id,answer", "1,secret"]))
    store(plan_outputs, rated, [write("copy.txt", REFERENCES)])
    make_public(rated, hide_references=True)
    rows = client_of(None).get("/api/benchmarks/toy/output-scores").json()["outputs"]
    assert list(rows[0]) == ["id", "system", "sample", "human:fluency", "length"]
    # The first output of "good" is its reference.
    shown = {(str(item), system) for item in range(1, 5) for system in OUTPUTS} - {("1", "good")}
    assert {(row["id"], row["system"]) for row in rows} == shown
    make_public(rated, private_items="50%")
    assert client_of(None).get("/api/benchmarks/toy/output-scores?format=csv").status_code == 400
