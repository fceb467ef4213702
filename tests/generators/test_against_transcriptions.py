import pytest
import torch

from generators.tasks import Problem
from tests.generators.plain import product
from tests.generators.plain.cold import cold
from tests.generators.plain.mix_and_match import mix_and_match
from tests.generators.plain.mucoco import mucoco
from tests.tiny_models import tiny_classifier, tiny_helper, tiny_language_model, tiny_model

STORY = Problem(left="We met at noon.", right="The meeting was postponed.", keywords=("meeting", "postponed"))
REWRITE = Problem(source="can we push it to tomorrow")


@pytest.mark.parametrize(("family", "whole_context"), [("gpt2", False), ("llama", True), ("gpt_neox", True)])
def test_cold(family, whole_context):
    models = {"model": tiny_language_model(family), "reverse_model": tiny_helper("reverse-lm"), "chat": False}
    settings = {"task": "abductive", "preset": "paper", "steps": 12, "chains": 3, "length": 5, "top_k": 4}
    settings["noise"] = "1 <4 0.5 <8 0.01"
    recipe = product.ready("cold", models | settings | {"future.whole_context": whole_context})
    (logits, tokens), (expected_logits, expected) = product.cold(recipe, STORY, 7), cold(recipe.settings, STORY, 7)
    assert tokens.tolist() == expected.tolist() and len(tokens.unique(dim=0)) > 1
    torch.testing.assert_close(logits, expected_logits, atol=5e-3, rtol=0)


def test_mucoco_with_several_lengths_at_once():
    settings = {
        "task": "style",
        "preset": "paper",
        "model": tiny_language_model("gpt2"),
        "prompt": "{source} means",
        "chat": False,
        "stop": "end",
        "steps": 14,
        "warm_up": 5,
        "length_spread": 1,
        "classifier.model": tiny_classifier("roberta", "plain", "formal"),
        "classifier.label": "formal",
        "classifier.threshold": 0.2,
        "usim.model": tiny_model("roberta"),
        "usim.threshold": 0.05,
    }
    recipe = product.ready("mucoco", settings)
    visited, expected = product.mucoco(recipe, REWRITE, 4), mucoco(recipe.settings, REWRITE, [3, 4, 5])
    assert visited.keys() == expected.keys() and len(visited) > 12
    for tokens, losses in expected.items():
        assert visited[tokens] == pytest.approx(losses, abs=1e-4)


@pytest.mark.parametrize("family", ["bert", "roberta", "distilbert"])
def test_mix_and_match(family):
    settings = {"task": "style", "preset": "paper", "chains": 3, "sweeps": 2, "hamming": 0.5, "classifier.weight": 3}
    models = {"model": tiny_model(family, "AutoModelForMaskedLM"), "classifier.label": "formal"}
    recipe = product.ready(
        "mix-and-match", settings | models | {"classifier.model": tiny_classifier("bert", "plain", "formal")}
    )
    texts = [recipe.write(REWRITE, seed).text for seed in range(2)]
    assert texts == [mix_and_match(recipe.settings, REWRITE, seed) for seed in range(2)]
    assert len({REWRITE.source, *texts}) == 3
