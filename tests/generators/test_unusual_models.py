"""Decoders follow a model's rarer settings as transformers does, or refuse the model."""

import json
import shutil

import pytest
import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer import modules
from transformers import AutoModelForSequenceClassification

from evalhub.training.files import train
from generators import generate
from generators.runtime.context import Context
from generators.runtime.drafts import Draft, Noise, Support
from generators.runtime.prefix_cache import PrefixCache
from generators.runtime.writer import Writer
from generators.tasks import Problem
from generators.time_control.attention import ATTENTION, Cache, extending
from generators.time_control.decoder import DocumentLearner
from generators.time_control.options import DecoderOptions
from metrics import InputError
from metrics.neural.checkpoints import resolve
from tests.generators.plain.common import load
from tests.generators.plain.product import ready
from tests.tiny_models import TEXTS, tiny_language_model, tiny_model
from tests.unusual_settings import CAUSAL_MODELS, unusual_language_model

IDS = torch.arange(20, 40)[None]
ATTENDING = ["rope", "scaled-by-layer", "window", "capped", "nested"]


def plain_logits(folder, ids):
    model, _ = load(folder, "AutoModelForCausalLM")
    model.set_attn_implementation("eager")
    return model(input_ids=ids).logits[0]


@pytest.mark.parametrize("name", CAUSAL_MODELS)
def test_greedy_decoding_of_several_prompts_equals_a_direct_call_for_each(name):
    folder, sources = unusual_language_model(name), ["we", TEXTS[0]]
    model, tokenizer = load(folder, "AutoModelForCausalLM")
    results = generate(sources, "greedy", {"model": folder, "max_tokens": 5, "chat": False})
    for source, result in zip(sources, results, strict=True):
        prompt = torch.tensor([[tokenizer.bos_token_id, *tokenizer.encode(source)]])
        written = model.generate(prompt, attention_mask=torch.ones_like(prompt), max_new_tokens=5, do_sample=False)
        assert result.text == tokenizer.decode(written[0, prompt.shape[1] :], skip_special_tokens=True).strip()


@pytest.mark.parametrize("name", ATTENDING)
def test_going_on_from_a_prompt_equals_reading_the_whole_text(name):
    folder = unusual_language_model(name)
    context = Context(Writer(resolve(folder), False), IDS[0, :8].tolist(), 13)
    expected = plain_logits(folder, IDS)[7:]
    torch.testing.assert_close(context.predictions(IDS[:, 8:])[0], expected, atol=1e-4, rtol=0)
    reread = PrefixCache(context, Support(len(context.first_logits)))(IDS[:, 8:])
    torch.testing.assert_close(reread[0], expected[:-1], atol=1e-4, rtol=0)


@pytest.mark.parametrize(
    ("name", "message"), [("long-rope", "after 12 tokens"), ("convolution", "branch"), ("recurrent", "branch")]
)
def test_a_model_that_cannot_go_on_from_a_shared_prompt_is_refused(name, message):
    with pytest.raises(InputError, match=message):
        generate(["we"], "best-of-n", {"model": unusual_language_model(name), "max_tokens": 20, "chat": False})


@pytest.mark.parametrize("name", [*ATTENDING, "long-rope"])
@torch.no_grad()
def test_time_controls_attention_equals_the_models_own_within_its_window(name):
    folder = unusual_language_model(name)
    window = min(DocumentLearner(DecoderOptions(decoder_model=folder)).window, IDS.shape[1])
    writer, cache, logits = Writer(resolve(folder), False), Cache(), []
    writer.model.set_attn_implementation(ATTENTION)
    positions = torch.arange(window)
    for step in [positions[:3], *positions[3:].split(1)]:
        with extending([cache], window, len(step)):
            logits.append(writer.run(IDS[:, step], position_ids=step[None]).logits[0])
    torch.testing.assert_close(torch.cat(logits), plain_logits(folder, IDS[:, :window]), atol=1e-4, rtol=0)


@pytest.mark.parametrize("name", ["convolution", "recurrent"])
def test_time_control_refuses_a_decoder_with_other_layers_than_attention(name):
    with pytest.raises(InputError, match="own kind of attention"):
        DocumentLearner(DecoderOptions(decoder_model=unusual_language_model(name)))


def test_usims_differentiable_loss_is_that_of_the_sentence_models_own_embedding(tmp_path):
    # RoBERTa reads this generator's tokens, so a one-hot draft is the very text.
    steps = [modules.Transformer(tiny_model("roberta")), modules.Pooling(32, "max", False), modules.Dense(32, 8)]
    library = SentenceTransformer(modules=steps, prompts={"query": "question:"}, default_prompt_name="query")
    library.save(str(tmp_path), create_model_card=False)
    settings = {"model": tiny_language_model("gpt2"), "chat": True, "constraints": "usim", "usim.model": str(tmp_path)}
    generator, source, output = ready("mucoco", settings).generator, "we will meet", "the place is good"
    ids, size = generator.writer.continuation(output), len(generator.writer.outputs.rows)
    weights = torch.eye(size)[ids][None].requires_grad_()
    loss = generator.soft_losses(Problem(source))["usim"](Draft(weights, Support(size), [len(ids)], Noise(0)))
    vectors = library.encode([source, output], convert_to_tensor=True)
    assert loss.item() == pytest.approx(1 - torch.cosine_similarity(*vectors, dim=0).item(), abs=1e-5)
    assert torch.autograd.grad(loss, weights)[0].any()


def test_a_classifier_is_trained_in_full_precision_from_a_base_that_was_saved_in_half(tmp_path):
    base = shutil.copytree(tiny_model("bert"), tmp_path / "base")
    load(str(base), "AutoModel")[0].half().save_pretrained(base)
    data = tmp_path / "data.jsonl"
    data.write_text("".join(json.dumps({"text": text, "label": "ab"[at % 2]}) + "\n" for at, text in enumerate(TEXTS)))
    train("classifier", data, tmp_path / "out", {"model": str(base), "epochs": 1}, lambda *_: None)
    assert AutoModelForSequenceClassification.from_pretrained(tmp_path / "out").dtype == torch.float32
