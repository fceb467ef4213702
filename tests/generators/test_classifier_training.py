import random

import pytest
from transformers import pipeline

from evalhub.readers.labelled import read_labelled
from generators.training.classifier import train
from generators.training.options import ClassifierOptions
from generators.training.splits import split
from metrics import InputError, score
from metrics.neural.spacing import normal_spacing
from tests.tiny_models import tiny_model


def examples(count=300):
    """Texts with 0 to 2 times "not", which decides their label."""
    rng = random.Random(0)
    counts = [rng.randrange(3) for _ in range(count)]
    words = [["not"] * n + rng.choices(["the", "we", "it", "and", "to", "you"], k=6 - n) for n in counts]
    return [" ".join(rng.sample(text, 6)) for text in words], counts


def options(**changes):
    return ClassifierOptions(
        **{"model": tiny_model("bert"), "learning_rate": 3e-3, "batch_size": 16, "epochs": 6} | changes
    )


def test_a_regressor_learns_and_scores_on_its_labels_scale(instance, write, tmp_path):
    texts, counts = examples()
    file = write("data.jsonl", [{"text": text, "score": 10 + 20 * n} for text, n in zip(texts, counts, strict=True)])
    settings = [f"--set={key}={value}" for key, value in options().model_dump(exclude_unset=True).items()]
    report = instance.json("train", "classifier", file, "--out", tmp_path / "model", *settings)
    assert report["kind"] == "regressor" and report["held_out"]["spearman"] > 0.8
    probes, chosen = (
        ["we and it to you the", "not it and not we to"],
        {"classifier": {"model": str(tmp_path / "model")}},
    )
    ours = score({"s": probes}, None, ["classifier"], options=chosen)["s"]["classifier"].per_item
    assert ours == pytest.approx([10, 50], abs=10)
    plain = pipeline("text-classification", str(tmp_path / "model"), function_to_apply="none")(probes)
    assert ours == pytest.approx([result["score"] for result in plain], abs=1e-3)


def test_a_classifier_learns_and_a_seed_gives_the_same_model(tmp_path):
    texts, counts = examples()
    labels = ["negated" if n else "plain" for n in counts]
    reports = [train(texts, labels, tmp_path / name, options()) for name in ("first", "second")]
    assert reports[0]["held_out"]["accuracy"] > 0.9 > reports[0]["held_out"]["commonest_class"]
    assert len({(tmp_path / name / "model.safetensors").read_bytes() for name in ("first", "second")}) == 1
    with pytest.raises(InputError, match="not empty"):
        train(texts, labels, tmp_path / "first", options())


def test_no_held_out_text_is_also_trained_on():
    texts = examples(60)[0] * 3
    parts = {name: {texts[row] for row in rows} for name, rows in split(texts, 0.1, random.Random(0)).items()}
    assert sum(map(len, parts.values())) == len(set(texts))


def test_tokenised_text_becomes_the_same_as_plain_text():
    plain = "He didn't say \"hi\" (or pay $5), so we're gonna go."
    assert (
        normal_spacing("He did n't say `` hi '' ( or pay $ 5 ) , so we 're gon na go .")
        == normal_spacing(plain)
        == plain
    )


def test_labels_are_numbers_unless_they_are_words_or_binary(write):
    def labels(*cells, **options):
        return read_labelled(write("data.csv", ["Sentence;Label", *(f"text;{cell}" for cell in cells)]), **options)[1]

    assert labels("1,5", 2, 3) == [1.5, 2, 3]
    assert labels(0, 1, 1) == ["0", "1", "1"]
    assert labels(0, 1, 2, as_classes=True) == ["0", "1", "2"]
    with pytest.raises(InputError, match="line 3"):
        labels(1, "", 2, 3)
    with pytest.raises(InputError, match=r"line 4.*summary"):
        read_labelled(write("sheet.csv", ["text,score", "a,1", "b,2", "Total,3"]))
