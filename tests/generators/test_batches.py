"""Ordinary decoders write in batches, and no output may show it."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import TemperatureLogitsWarper, TopKLogitsWarper, TopPLogitsWarper, TypicalLogitsWarper

from generators import generate
from generators.decoding import ordinary
from generators.runtime import picking
from generators.runtime.picking import Sampling, pick
from metrics import InputError
from tests.tiny_models import TEXTS, tiny_language_model, tiny_translator

SAMPLINGS = st.builds(
    Sampling, *map(st.sampled_from, [(0.5, 1, 2), (0, 1, 5, 500), (1, 0.05, 0.5, 0.9), (1, 0.2, 0.9)])
)


def by_transformers(logits, sampling, gumbel):
    warpers = [TemperatureLogitsWarper(float(sampling.temperature))]
    warpers += [TopKLogitsWarper(sampling.top_k)] if sampling.top_k else []
    warpers += [TopPLogitsWarper(sampling.top_p)] if sampling.top_p < 1 else []
    warpers += [TypicalLogitsWarper(sampling.typical_p)] if sampling.typical_p < 1 else []
    scores = torch.tensor(logits)[None]
    for warper in warpers:
        scores = warper(None, scores)
    return int((scores[0].numpy() + gumbel).argmax())


@given(SAMPLINGS, st.integers(0, 2**32))
def test_a_pick_is_that_of_transformers(sampling, seed):
    rng = np.random.default_rng(seed)
    logits = np.where(rng.random(60) < 0.1, -np.inf, rng.normal(0, 2, 60))
    for gumbel in rng.gumbel(size=(30, 60)):
        assert pick(logits, sampling, gumbel, exact=True) == by_transformers(logits, sampling, gumbel)


@pytest.mark.parametrize(
    "sampling",
    [None, Sampling(), Sampling(top_k=3), Sampling(top_p=0.5), Sampling(0.7, 6, 0.8), Sampling(typical_p=0.5)],
)
def test_a_pick_that_rounding_could_change_is_declined(sampling):
    rng, changed, declined = np.random.default_rng(0), 0, 0
    for _ in range(1500):
        # Few distinct values, so that ties abound.
        logits = rng.integers(8, size=8) + rng.normal(0, 1e-4, 8)
        gumbel = rng.integers(4, size=8) if sampling else 0
        moved = logits + rng.uniform(-1e-4, 1e-4, 8)
        right, picked = pick(logits, sampling, gumbel, exact=True), pick(moved, sampling, gumbel, exact=False)
        assert picked in (right, None)
        changed += pick(moved, sampling, gumbel, exact=True) != right
        declined += picked is None
    assert 10 < changed < declined < 1000


@pytest.mark.parametrize("family", ["gpt2", "llama", "t5", "marian"])
@pytest.mark.parametrize(("generator", "stop"), [("greedy", "end"), ("nucleus", "sentence")])
def test_a_batch_gives_what_each_item_gives_alone_and_with_every_pick_made_again(monkeypatch, family, generator, stop):
    folder = tiny_translator(family) if family in ("t5", "marian") else tiny_language_model(family)
    sources = [text[: 5 + 9 * at] for at, text in enumerate(TEXTS[:5])]

    def texts():
        return [each.text for each in generate(sources, generator, {"model": folder, "max_tokens": 8, "stop": stop})]

    together = texts()
    assert any(together)
    monkeypatch.setattr(ordinary, "_MOST_ROWS", 1)
    assert texts() == together
    monkeypatch.undo()
    monkeypatch.setattr(picking, "_LOGIT_ERROR", 1e3)
    assert texts() == together


def test_an_item_that_is_too_long_is_named():
    with pytest.raises(InputError, match=r"Item 2: The model .* takes"):
        generate(["short", "long " * 5000], "greedy", {"model": tiny_language_model("gpt2"), "max_tokens": 8})
