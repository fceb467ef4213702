"""Random checkpoints of the real architectures, small enough to build for each run."""

import json
import os
import re
from functools import cache
from pathlib import Path

import pytest

from evalhub.site.demo import ITEMS

DEMO = [json.loads(line) for line in ITEMS.read_text().splitlines()]
TEXTS = [text for item in DEMO for text in (item["source"], *item["references"])]
# Wider than the usual 0.02, so that scores differ between texts by far more than the tests' tolerance.
_SIZES = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 4, "initializer_range": 0.15}
_CHAT_TOKENS = ["<|start|>", "<|end|>"]
_CHAT = "{% for m in messages %}<|start|>{{ m.content }}<|end|>{% endfor %}<|start|>"


def _word_pieces(folder, family):
    from tokenizers import BertWordPieceTokenizer
    from transformers import BertTokenizer, DistilBertTokenizer

    trainer = BertWordPieceTokenizer()
    trainer.train_from_iterator(TEXTS, vocab_size=600, show_progress=False)
    # It states no length, as many published tokenizers do not.
    return (DistilBertTokenizer if family == "distilbert" else BertTokenizer)(*trainer.save_model(str(folder)))


def _byte_pairs(folder, family):
    from tokenizers import ByteLevelBPETokenizer
    from transformers import GPT2Tokenizer, RobertaTokenizer

    trainer, specials = ByteLevelBPETokenizer(), ["<s>", "<pad>", "</s>", "<unk>", "<mask>", "<|endoftext|>"]
    without_digits = [re.sub(r"\d", "", text) for text in TEXTS]
    trainer.train_from_iterator(without_digits, vocab_size=700, special_tokens=specials, show_progress=False)
    files = trainer.save_model(str(folder))
    if family == "roberta":
        return RobertaTokenizer(*files, extra_special_tokens=_CHAT_TOKENS, model_max_length=512)
    return GPT2Tokenizer(*files, extra_special_tokens=_CHAT_TOKENS, chat_template=_CHAT)


@cache
def tiny_model(family, head="AutoModel", labels=(), name=None, seed=0):
    """The folder of a checkpoint."""
    import torch
    import transformers

    folder = Path(os.environ["EVALHUB_HOME"]) / "models" / (name or "-".join([family, head, *labels, str(seed)]))
    folder.mkdir(parents=True)
    causal = family in ("gpt2", "llama", "gpt_neox")
    tokenizer = _byte_pairs(folder, family) if causal or family == "roberta" else _word_pieces(folder, family)
    sizes = _SIZES | {"vocab_size": len(tokenizer), "intermediate_size": 64, "hidden_dim": 64}
    if causal:
        sizes |= {
            "max_position_embeddings": 1024,
            "bos_token_id": tokenizer.bos_token_id,
            "eos_token_id": tokenizer.eos_token_id,
        }
    if family == "roberta":
        sizes["max_position_embeddings"] = 514
    if labels:
        sizes |= {"id2label": dict(enumerate(labels)), "label2id": {label: at for at, label in enumerate(labels)}}
    torch.manual_seed(seed)
    if family == "bleurt":
        from metrics.neural.runtime.bleurt_port import BleurtConfig, BleurtForSequenceClassification

        model = BleurtForSequenceClassification(BleurtConfig(**sizes, embedding_size=16))
    else:
        model = getattr(transformers, head).from_config(transformers.AutoConfig.for_model(family, **sizes))
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def tiny_classifier(family, *labels):
    return tiny_model(family, "AutoModelForSequenceClassification", labels)


def tiny_language_model(family="llama"):
    return tiny_model(family, "AutoModelForCausalLM")


@cache
def tiny_translator(family):
    """An encoder-decoder. Marian scales its embeddings outside their layer, and adds a bias to its logits."""
    import torch
    import transformers

    folder = Path(os.environ["EVALHUB_HOME"]) / "models" / family
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_language_model("gpt2"), pad_token="<pad>")
    sizes = {"vocab_size": len(tokenizer), "d_model": 32, "decoder_start_token_id": 1, "pad_token_id": 1}
    sizes |= {"eos_token_id": tokenizer.eos_token_id, "forced_eos_token_id": None}
    if family == "t5":
        sizes |= {"d_kv": 8, "d_ff": 64, "num_layers": 2, "num_heads": 4, "tie_word_embeddings": False}
    else:
        each = {"layers": 2, "attention_heads": 4, "ffn_dim": 64}
        sizes |= {f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in each.items()}
        sizes |= {"scale_embedding": True, "init_std": 0.15}
    torch.manual_seed(0)
    model = transformers.AutoModelForSeq2SeqLM.from_config(transformers.AutoConfig.for_model(family, **sizes))
    if family == "t5":
        # As in FLAN-T5, the output layer has weights of its own. A tied one would only repeat its input.
        model.lm_head.weight = torch.nn.Parameter(torch.randn_like(model.lm_head.weight) / 4)
    getattr(model, "final_logits_bias", torch.zeros(1)).normal_(std=0.3)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


@cache
def tiny_helper(name):
    """A helper of the tiny GPT-2, trained for a moment on the demo's texts."""
    from evalhub.training.files import train

    base, folder = tiny_language_model("gpt2"), Path(os.environ["EVALHUB_HOME"]) / "models" / f"helper-{name}"
    kind = name.removeprefix("other-").removeprefix("word-")
    rows = [{"text": text, "label": "formal" if at % 3 else "informal"} for at, text in enumerate(TEXTS)]
    settings = {"vocabulary" if kind in ("classifier", "discriminator") else "model": base, "epochs": 1}
    settings |= {"seed": len(name), "longest": 100}
    if kind == "classifier":
        settings["model"] = tiny_model("bert")
    elif kind == "discriminator":
        settings |= {"width": 32, "epochs": 20, "learning_rate": 0.01, "words": name != kind}
    elif kind == "paraphraser":
        rows, settings["most_length_gap"] = DEMO, 20
    elif kind == "inverse-paraphraser":
        settings["paraphraser"] = tiny_helper("paraphraser")
    (file := folder.with_suffix(".jsonl")).write_text("".join(json.dumps(row) + "\n" for row in rows))
    train(kind, file, folder, settings, lambda *_: None)
    return str(folder)


@cache
def tiny_judge():
    """A chat model that has been taught the form of a reply, and nothing about the texts."""
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    from metrics.judge.prompts import rating_prompt
    from metrics.rubrics import RUBRICS

    folder = tiny_model("llama", "AutoModelForCausalLM", name="judge")
    model, tokenizer = AutoModelForCausalLM.from_pretrained(folder), AutoTokenizer.from_pretrained(folder)
    optimiser = torch.optim.Adam(model.parameters(), 5e-3)
    for step, text in enumerate(TEXTS):
        chat = f"<|start|>{rating_prompt(RUBRICS['fluency'], {}, text, False).text}<|end|><|start|>"
        reply = tokenizer.encode(f"Score: {'434'[step % 3]}{tokenizer.eos_token}")
        ids = torch.tensor([tokenizer.encode(chat) + reply])
        logits = model(ids, logits_to_keep=len(reply) + 1).logits[0, :-1]
        torch.nn.functional.cross_entropy(logits, torch.tensor(reply)).backward()
        optimiser.step()
        optimiser.zero_grad()
    model.save_pretrained(folder)
    return folder


@pytest.fixture
def policy():
    """Write the operator's models.toml."""
    path = Path(os.environ["EVALHUB_HOME"]) / "models.toml"
    yield path.write_text
    path.unlink(missing_ok=True)


@cache
def tiny_long_model(kind, **others):
    """Trained on the toy documents until it knows their layout."""
    from generators.time_control.options import KINDS
    from generators.time_control.training import train
    from tests.toy_documents import documents

    folder = Path(os.environ["EVALHUB_HOME"]) / "models" / "-".join(["long", kind, *others])
    train(kind, documents(), folder, KINDS[kind](**long_settings(kind, **others)))
    return str(folder)


@cache
def _tiny_decoder():
    """Its embeddings stay random, so it needs larger logits to become sure of a token."""
    from transformers import AutoModelForCausalLM

    folder = tiny_model("gpt2", "AutoModelForCausalLM", name="decoder")
    model = AutoModelForCausalLM.from_pretrained(folder, n_layer=2, resid_pdrop=0, embd_pdrop=0)
    model.transformer.ln_f.weight.data *= 4
    model.save_pretrained(folder)
    return folder


def long_settings(kind, **others):
    encoder = (
        {"model": tiny_model("bert"), "width": 32, "dimensions": 4, "epochs": 30} if kind == "time-control" else {}
    )
    decoder = {"decoder_model": _tiny_decoder(), "decoder_epochs": 10, "decoder_learning_rate": 0.01}
    return encoder | decoder | {"batch_tokens": 200} | others


def unusual_model(folder, family, head, tokenizer_of, **settings):
    """A checkpoint of any family and settings, with the tokenizer of another tiny model."""
    import torch
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(tokenizer_of)
    sizes = _SIZES | {"vocab_size": len(tokenizer), "intermediate_size": 64}
    sizes |= {"pad_token_id": tokenizer.pad_token_id, "bos_token_id": tokenizer.bos_token_id}
    sizes |= {"eos_token_id": tokenizer.eos_token_id or tokenizer.sep_token_id}
    if "text_config" in settings:
        settings["text_config"] = sizes | settings["text_config"]
        sizes = {}
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(family, **sizes | settings)
    getattr(transformers, head).from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def edit_json(path, **settings):
    path.write_text(json.dumps(json.loads(path.read_text()) | settings))
