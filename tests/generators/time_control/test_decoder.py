import re
from itertools import combinations
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from torch.nn.functional import scaled_dot_product_attention
from transformers import AutoModelForCausalLM

from generators import Item, generate
from generators.recipe import Recipe
from generators.tasks import Problem
from generators.time_control import attention, decoder, writing
from generators.time_control.collection import Collection
from generators.time_control.lines import Projection
from generators.time_control.options import KINDS, DecoderOptions, TimeControlOptions
from generators.time_control.training import train
from metrics import score
from metrics.documents import Document
from metrics.errors import InputError
from metrics.neural.checkpoints import resolve
from tests.tiny_models import long_settings, tiny_language_model, tiny_long_model
from tests.toy_documents import WORDS, documents


def written(kind, items, **settings):
    return [
        each.text
        for each in generate(
            items, kind, {"model": tiny_long_model(kind), "max_tokens": 300, "temperature": 0.5} | settings
        )
    ]


def latents_alone():
    return tiny_long_model("time-control", headings=0)


def sections_by_words(text):
    lines = [re.findall(r"\w+", line) for line in text.split("\n")]
    return [max(WORDS, key=lambda name: sum(word in WORDS[name] for word in line)) for line in lines]


@pytest.mark.parametrize("family", ["gpt2", "llama"])
def test_cached_rows_get_the_logits_of_training_also_past_the_window(family, tmp_path, monkeypatch):
    settings = long_settings("time-control", decoder_model=tiny_language_model(family), decoder_epochs=1, window=64)
    train("time-control", documents(), tmp_path / "model", TimeControlOptions(**settings))
    writer, seen = writing.DocumentWriter(resolve(str(tmp_path / "model"))), []
    model = AutoModelForCausalLM.from_pretrained(tmp_path / "model").requires_grad_(False)
    (projection := Projection(4, 3, 32)).load_state_dict(load_file(tmp_path / "model/projection.safetensors"))
    advance, newline = writer._advance, writer.lines.newline

    def check(row, logits, *others):
        tokens = [
            (token, at) for at, line in enumerate(row.lines) for token in (newline if at else writer.start, *line)
        ]
        ids, owners = torch.tensor(tokens[-row.cache.length :]).T
        early, late = projection(torch.tensor(row.plan).float()[owners]).chunk(2, -1)
        state = model.base_model(inputs_embeds=(model.get_input_embeddings()(ids) + early)[None])[0][0, -1]
        allowed = logits.isfinite()
        torch.testing.assert_close(logits[allowed], model.lm_head(state + late[-1])[allowed], atol=1e-4, rtol=0)
        seen.append(row.cache.length < len(tokens))
        return advance(row, logits, *others)

    monkeypatch.setattr(writer, "_advance", check)
    rngs = map(np.random.default_rng, range(3))
    rows = [writing.DocumentState(at, rng, [[9, 8]] * at, rng.normal(size=(40, 7)), 30) for at, rng in enumerate(rngs)]
    options = {"batch_size": 2, "temperature": 1, "top_p": 0.9, "min_tokens": 0, "max_tokens": 90}
    assert len(list(writer.write(rows, lambda: None, **options))) == 3
    assert set(seen) == {False, True}


@pytest.mark.parametrize("precision", [torch.float32, torch.bfloat16, torch.float16])
def test_attention_with_shared_heads_equals_torchs_in_each_precision(precision):
    torch.manual_seed(0)
    query, key, value = (torch.randn(1, heads, 9, 16).to(precision) for heads in (6, 2, 2))
    expected = scaled_dot_product_attention(query.float(), key.float(), value.float(), is_causal=True, enable_gqa=True)
    cache, layer = attention.Cache(), SimpleNamespace(layer_idx=0)
    for span in (slice(0, 7), slice(7, 8), slice(8, 9)):
        with attention.extending([cache], 12, span.stop - span.start):
            mixed, _ = attention._attend(layer, query[:, :, span], key[:, :, span], value[:, :, span], None)
        tolerance = 10 * torch.finfo(precision).eps
        torch.testing.assert_close(mixed.transpose(1, 2).float(), expected[:, :, span], atol=tolerance, rtol=0)


def test_the_sampled_softmax_estimates_the_exact_loss(monkeypatch):
    learner = decoder.DocumentLearner(DecoderOptions(decoder_model=tiny_language_model("gpt2")))
    windows = learner._windows(Collection(documents(), 0.1))[:2]
    exact = learner.surprisals(windows, 0, None, exact=True)
    torch.testing.assert_close(learner.surprisals(windows, 0, None, exact=False), exact, atol=0.02, rtol=0)
    monkeypatch.setattr(decoder, "_SAMPLED", 100)
    torch.manual_seed(0)
    sampled = [learner.surprisals(windows, 0, None, exact=False).mean() for _ in range(20)]
    assert np.mean(sampled) == pytest.approx(exact.mean().item(), abs=0.05)


@pytest.mark.parametrize("kind", KINDS)
def test_a_seed_gives_the_same_text_whatever_it_is_batched_with(kind):
    recipe = Recipe(kind, {"model": tiny_long_model(kind), "task": "infilling", "sentences": 3, "batch_size": 4})
    recipe.resolve_models()
    problems = {str(at): Problem(left="[a] we the. " * (1 + at), right="is was.") for at in range(9)}

    def texts(keys, seed=0):
        return {key: result.text for key, result in recipe.write_all({key: problems[key] for key in keys}, seed)}

    together = texts(problems)
    assert together == texts(reversed(problems)) == {key: texts([key])[key] for key in problems} != texts(problems, 1)
    assert {text.count("\n") for text in together.values()} == {2}


def test_the_decoder_writes_the_headings_of_its_plan():
    texts = {"written": written("time-control", [Item()] * 30, temperature=2, max_tokens=4000, sentences=6)}
    texts["planned"] = written("time-control", [Item()] * 30, write_headings=False)
    texts["shuffled"] = written("time-control", [Item()] * 30, write_headings=False, shuffle_plan=True)
    order = score(texts, None, ["section_order"], options={"section_order": {"sections": "a,b,c"}})
    assert (
        order["written"]["section_order"].value == 100
        and order["planned"]["section_order"].value >= 80 > 40 > order["shuffled"]["section_order"].value
    )


def test_the_decoder_follows_the_latents_alone_and_shuffling_them_hurts():
    def share_in_order(**settings):
        orders = map(sections_by_words, written("time-control", [Item()] * 100, **settings, model=latents_alone()))
        return np.mean([a < b for order in orders for a, b in combinations(order, 2) if a != b])

    planned, shuffled = share_in_order(), share_in_order(shuffle_plan=True)
    assert planned > max(0.8, shuffled + 0.1)


def test_waypoints_and_the_text_after_a_gap_steer_the_output():
    def share_of(section, items, line, **settings):
        texts = written("time-control", items, **settings, model=latents_alone())
        return np.mean([sections_by_words(text)[line] == section for text in texts])

    late = {"sentences": 9, "waypoints": "0.25: is was have will. | 0.4: will is was is."}
    assert share_of("c", [Item()] * 30, 3, **late) > share_of("c", [Item()] * 30, 3, sentences=9) + 0.3
    early, later = (
        [Item(fields={"left": "[a] we the you my.\nmy we the you.", "right": right})] * 30
        for right in ("you we the my.", "is was have will.")
    )
    assert share_of("a", early, 0) > share_of("a", later, 0) + 0.2


@pytest.mark.parametrize("kind", ["time-control", "document-lm"])
def test_documents_end_by_themselves_unless_forced_to_be_long(kind):
    plain, long = (written(kind, [Item()] * 8, min_tokens=least, max_tokens=2000) for least in (0, 1100))
    assert max(text.count("\n") for text in plain) < 60 < min(text.count("\n") for text in long)
    order = score({"s": plain}, None, ["section_order"], options={"section_order": {"sections": "a"}})
    assert order["s"]["section_order"].value > 50
    assert not any(Document.of(text).sections[:1] == ["a"] for text in written(kind, ["[a] we the you my."] * 3))


@pytest.mark.parametrize("stop_at", ["Encoder: epoch 2 ", "Decoder: epoch 2 "])
def test_a_stopped_training_resumes_to_the_same_model(stop_at, tmp_path):
    options, steps = TimeControlOptions(**long_settings("time-control", epochs=3, decoder_epochs=2)), []

    def stop(fraction, step):
        steps.append(step)
        if sum(each.startswith(stop_at) for each in steps) == 2:
            raise KeyboardInterrupt

    whole = train("time-control", documents(), tmp_path / "whole", options)
    with pytest.raises(KeyboardInterrupt):
        train("time-control", documents(), tmp_path / "resumed", options, stop)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["resumed.checkpoint", "whole"]
    steps.clear()
    assert (
        train("time-control", documents(), tmp_path / "resumed", options, lambda _, step: steps.append(step)) == whole
    )
    assert not any(step.startswith(stop_at.replace("2", "1")) for step in steps)
    assert resolve(str(tmp_path / "resumed")).revision == resolve(str(tmp_path / "whole")).revision
    assert not Path(tmp_path / "resumed.checkpoint").exists()


@pytest.mark.parametrize(
    ("kind", "settings", "message"),
    [
        ("time-control", {"model": ""}, "evalhub train time-control FILE"),
        ("time-control", {"task": "keywords"}, "The tasks of time-control are"),
        ("time-control", {"waypoints": "2: Too late."}, "its own time from 0 to 1"),
        ("document-lm", {}, "evalhub train document-lm FILE"),
        ("document-lm", {"task": "document", "min_tokens": 5000, "model": None}, "min_tokens is more"),
        ("greedy", {}, "does not write text"),
    ],
)
def test_what_cannot_work_is_refused(kind, settings, message):
    model = settings.get("model", tiny_long_model("time-control"))
    with pytest.raises(InputError, match=message):
        Recipe(kind, settings | {"model": tiny_long_model(kind) if model is None else model}).resolve_models()


def test_a_document_never_opens_as_only_the_later_windows_do(tmp_path):
    settings = long_settings("document-lm", decoder_epochs=1, window=64, decoder_tokens=1000)
    report = train("document-lm", documents(), tmp_path / "model", DecoderOptions(**settings))
    assert 1000 <= report["decoder_tokens"] < 1200
    texts = written("document-lm", [Item()] * 10, model=str(tmp_path / "model"), max_tokens=5)
    assert {text[0] for text in texts} == {"["}
