import pytest

from generators import generate
from generators.decoding.local import writer_of
from generators.runtime.context import Context
from generators.training.examples import differ_enough
from generators.training.options import ParaphraserOptions
from metrics import score
from metrics.neural.checkpoints import resolve
from tests.tiny_models import tiny_language_model, tiny_model, tiny_translator

WORDS = ["we", "you", "it", "the", "to", "and", "have", "will"]


def train(kind, file, out, **settings):
    from evalhub.training.files import train

    return train(kind, file, out, {"learning_rate": 5e-3, "epochs": 12, "batch_size": 8} | settings, lambda *_: None)


def test_a_reverse_model_predicts_what_comes_before(write, tmp_path):
    texts = [f"the meeting {a} {b}" for a in WORDS for b in WORDS]
    train("reverse-lm", write("texts.txt", texts), tmp_path / "model", model=tiny_language_model("gpt2"))
    writer = writer_of(resolve(str(tmp_path / "model")))
    context = Context(writer, [writer.start, *writer.continuation("meeting you will")[::-1]], 1)
    assert writer.text([context.first_logits.argmax()]) == " the"


@pytest.mark.parametrize("base", [lambda: tiny_language_model("llama"), lambda: tiny_translator("marian")])
def test_strap_learns_to_take_a_style_out_and_to_put_it_back(base, write, tmp_path):
    plain = [f"{a} {b}" for a in WORDS for b in WORDS]
    pairs = [{"source": f"{text} {mark}", "reference": f"{text} is"} for text in plain for mark in ("meeting", "not")]
    styled = [{"text": f"{text} {mark}", "label": mark} for text in plain for mark in ("meeting", "not")]
    first, second = tmp_path / "paraphraser", tmp_path / "inverse"
    train("paraphraser", write("pairs.jsonl", pairs), first, model=base())
    report = train(
        "inverse-paraphraser",
        write("styled.jsonl", styled),
        second,
        model=base(),
        paraphraser=str(first),
        label="meeting",
    )
    assert sum(report["examples"].values()) == len(plain) and str(tmp_path) not in (second / "config.json").read_text()
    assert generate(["we have not"], "greedy", {"model": str(first)})[0].text.endswith(" is")
    assert generate(["we have not"], "strap", {"model": str(second), "paraphrase_model": str(first)})[0].text.endswith(
        " meeting"
    )


def test_a_classifier_on_a_generators_vocabulary_sees_capitals_and_is_a_metric_too(write, tmp_path):
    rows = [
        {"text": f"{case(a)} {b} {c}", "score": n}
        for n, case in [(2, str.title), (-2, str)]
        for a in WORDS
        for b in WORDS
        for c in WORDS[:2]
    ]
    settings = {
        "model": tiny_model("bert"),
        "vocabulary": tiny_language_model("gpt2"),
        "split_at": 0,
        "learning_rate": 2e-3,
    }
    assert train("classifier", write("rated.jsonl", rows), tmp_path / "model", **settings)["held_out"]["accuracy"] > 0.9
    options = {"classifier": {"model": str(tmp_path / "model"), "label": "high", "decide": True}}
    assert list(
        score({"s": ["We have it", "we have it"]}, None, ["classifier"], options=options)["s"]["classifier"].per_item
    ) == [1, 0]


def test_near_copies_are_left_out_of_a_paraphrasers_pairs():
    strap = ParaphraserOptions(most_overlap=0.5, most_order=0)
    assert differ_enough("the dog bit a man", "a man was attacked by one dog", strap)
    assert not differ_enough("the dog bit a man", "one dog attacked some man", strap)
    assert not differ_enough("the dog bit a man", "man a bit dog the", strap)
