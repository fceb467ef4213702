import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers import AutoModelForCausalLM, AutoTokenizer

from metrics import InputError, score
from metrics.neural.base import DefaultModels
from metrics.neural.checkpoints import resolve
from metrics.neural.perplexity import Perplexity
from metrics.neural.runtime import causal
from metrics.neural.runtime.loading import load_cached
from tests.metrics.texts import A, B, X
from tests.tiny_models import TEXTS, tiny_language_model, tiny_model


def surprise(folder, context, text):
    """The summed negative log-likelihood by transformers' own loss, and the count of tokens."""
    model, tokenizer = AutoModelForCausalLM.from_pretrained(folder), AutoTokenizer.from_pretrained(folder)
    before = [tokenizer.bos_token_id, *(id for piece in context for id in tokenizer.encode(piece))]
    ids = tokenizer.encode(text)
    with torch.no_grad():
        loss = model(torch.tensor([before + ids]), labels=torch.tensor([[-100] * len(before) + ids])).loss
    return np.array([float(loss) * len(ids), len(ids)])


@pytest.mark.parametrize("family", ["gpt2", "llama", "gpt_neox"])
@pytest.mark.parametrize("name", ["perplexity", "perplexity_given_source"])
def test_perplexity_is_that_of_all_tokens_together(family, name):
    folder, systems, sources = (
        tiny_language_model(family),
        {"p": [A, B + " now", ""], "q": [A + " too", B, X]},
        [X, A, B],
    )
    ours = score(systems, None, [name], sources=sources, options={name: {"model": folder}})["p"][name]
    rows = np.array([surprise(folder, [sources[i] + "\n"] * (name != "perplexity"), systems["p"][i]) for i in (0, 1)])
    assert ours.per_item[:2] == pytest.approx(np.exp(rows[:, 0] / rows[:, 1]), rel=1e-5)
    assert ours.value == pytest.approx(np.exp(rows[:, 0].sum() / rows[:, 1].sum()), rel=1e-5)
    assert ours.remarks.flags == {"empty": {2}}


def test_coherence_is_what_each_link_adds_to_the_likelihood():
    folder, names = tiny_language_model(), ["coherence_left", "coherence_right", "coherence_overall"]
    options = {name: {"model": folder, "left": "obs1", "right": "obs2"} for name in names}
    ours = score({"s": [B, B]}, None, names, fields=[{"obs1": A, "obs2": X}, {"obs1": A}], options=options)["s"]
    left, middle, right = f" {A}", f" {B}", f" {X}"
    alone, following = surprise(folder, [], middle), surprise(folder, [], right)
    first_link = alone[0] - surprise(folder, [left], middle)[0]
    second_link = surprise(folder, [left], right)[0] - surprise(folder, [left, middle], right)[0]
    expected = [
        first_link / alone[1],
        (following[0] - surprise(folder, [middle], right)[0]) / following[1],
        (first_link + second_link) / (alone[1] + following[1]),
    ]
    assert [ours[name].per_item[0] for name in names] == pytest.approx(expected, abs=1e-5)
    assert [ours[name].count for name in names] == [2, 1, 1]
    with pytest.raises(InputError, match="fields are: obs1"):
        score({"s": [B]}, None, names[1:2], fields=[{"obs1": A}], options={names[1]: {"model": folder}})


@settings(max_examples=25)
@given(
    st.lists(
        st.tuples(st.lists(st.integers(10, 12), min_size=1, max_size=9), st.integers(0, 8)), min_size=1, max_size=8
    ),
    st.sampled_from([1, 6, 500]),
    st.sampled_from(["gpt2", "llama"]),
)
def test_sharing_prefixes_changes_no_prediction(sequences, pack_tokens, family):
    model = load_cached(causal.LanguageModel, resolve(tiny_language_model(family)))
    queries = [causal.Query(tuple(ids), min(first, len(ids) - 1)) for ids, first in sequences]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(causal, "_PACK_TOKENS", pack_tokens)
        shared = model.read(queries, lambda query, predictions: predictions)
    for query, predictions in zip(queries, shared, strict=True):
        plain = model.model(torch.tensor([query.ids])).logits[0, query.first :].log_softmax(-1)
        torch.testing.assert_close(predictions, plain, atol=1e-5, rtol=0)


def test_a_masked_language_model_is_refused():
    with pytest.raises(InputError, match="left-to-right"):
        score(
            {"s": [A]},
            None,
            ["perplexity"],
            options={"perplexity": {"model": tiny_model("bert", "AutoModelForMaskedLM")}},
        )


def test_the_english_default_is_not_used_on_outputs_in_another_language(monkeypatch):
    monkeypatch.setattr(Perplexity, "default_models", {"model": DefaultModels(tiny_language_model())})
    assert score({"s": TEXTS[:20]}, None, ["perplexity"])["s"]["perplexity"].value > 1
    with pytest.raises(InputError, match="do not seem to be English"):
        score({"s": ["Wir sehen die Sterne über uns."] * 20}, None, ["perplexity"], sources=TEXTS[:20])
