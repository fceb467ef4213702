"""Makes models.tar.xz and expected.json: a model of each kind that `evalhub train` writes, and what each gives.

It is run with commit d775adb and that commit's requirements installed, and not with today's code. Take
uses.py as it was when expected.json was committed:

    python make.py

The base models are random, and the texts are put together from model-written phrases.
"""

import json
import os
import random
import tarfile
import tempfile
from itertools import product
from pathlib import Path

import sentencepiece
import torch
import transformers
import uses
from bleurt_pytorch import BleurtConfig, BleurtForSequenceClassification
from bleurt_pytorch.bleurt.tokenization_bleurt_sp import BleurtSPTokenizer
from tokenizers import BertWordPieceTokenizer, ByteLevelBPETokenizer, pre_tokenizers

from evalhub.training import train

HERE = Path(__file__).resolve().parent
PEOPLE = ["baker", "pilot", "nurse", "cook"]
# One for each section of a document.
DEEDS = {"morning": "found", "noon": "sold", "evening": "lost"}
THINGS = ["a cake", "a map", "a coat", "my keys"]
FORMAL = [f"The {person} {deed} {thing}." for person, deed, thing in product(PEOPLE, DEEDS.values(), THINGS)]
INFORMAL = [f"hey {text.lower().rstrip('.')} lol" for text in FORMAL]
RARE = "café 한국어 σοφος σοφοσ fine 1999"
SIZES = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "initializer_range": 0.15}


def word_pieces(lowercase=True):
    trainer = BertWordPieceTokenizer(lowercase=lowercase)
    trainer.train_from_iterator([*FORMAL, *INFORMAL, RARE], show_progress=False)
    return transformers.BertTokenizerFast(*trainer.save_model("."), do_lower_case=lowercase)


def byte_pairs():
    trainer = ByteLevelBPETokenizer()
    trainer.train_from_iterator(FORMAL + INFORMAL, special_tokens=["<|endoftext|>"], show_progress=False)
    return transformers.GPT2TokenizerFast(*trainer.save_model("."))


def roberta_byte_pairs():
    trainer = ByteLevelBPETokenizer()
    specials = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    trainer.train_from_iterator(FORMAL + INFORMAL, special_tokens=specials, show_progress=False)
    return transformers.RobertaTokenizerFast(*trainer.save_model("."))


def byte_pairs_of_single_digits():
    """As in SmolLM2, tokenizer.json has a step that the tokenizer's class does not."""
    trainer = ByteLevelBPETokenizer()
    trainer.train_from_iterator(FORMAL + [RARE] * 2, special_tokens=["<|endoftext|>"], show_progress=False)
    tokenizer = transformers.GPT2TokenizerFast(*trainer.save_model("."))
    steps = [pre_tokenizers.Digits(individual_digits=True), pre_tokenizers.ByteLevel(add_prefix_space=False)]
    tokenizer.backend_tokenizer.pre_tokenizer = pre_tokenizers.Sequence(steps)
    return tokenizer


def usual_sentence_pieces():
    """The file of a model with SentencePiece's usual rules of normalisation."""
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([*FORMAL, *INFORMAL, RARE]),
        model_prefix="usual",
        hard_vocab_limit=False,
        character_coverage=1,
        control_symbols=["[PAD]", "[CLS]", "[SEP]", "[MASK]"],
        minloglevel=2,
    )
    return "usual.model"


def sentence_pieces():
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([*FORMAL, *INFORMAL, "Paraphrase:"]),
        model_prefix="spiece",
        vocab_size=39,
        character_coverage=1,
        normalization_rule_tsv="rules.tsv",
        pad_id=0,
        eos_id=1,
        unk_id=2,
        bos_id=-1,
        minloglevel=2,
    )
    return transformers.T5TokenizerFast("spiece.model", extra_ids=0)


def save_bleurt(name, tokenizer, **settings):
    torch.manual_seed(0)
    config = BleurtConfig(vocab_size=len(tokenizer), embedding_size=8, **settings)
    BleurtForSequenceClassification(config).save_pretrained(f"models/{name}")
    tokenizer.save_pretrained(f"models/{name}")


def save_base(family, head, tokenizer, name=None, **settings):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(family, vocab_size=len(tokenizer), **settings)
    head.from_config(config).save_pretrained(f"models/{name or family}")
    tokenizer.save_pretrained(f"models/{name or family}")


def save_bases():
    # The usual rules would take 240 kB in each copy of the tokenizer. This one turns é into e.
    Path("rules.tsv").write_text("E9\t65\n")
    causal = SIZES | {"bos_token_id": 0, "eos_token_id": 0, "max_position_embeddings": 128}
    llama = {"intermediate_size": 32, "num_key_value_heads": 1, "rope_theta": 50.0}
    # As in FLAN-T5, the output layer has weights of its own.
    t5 = {"d_model": 16, "d_kv": 8, "d_ff": 32, "num_layers": 1, "num_heads": 2, "tie_word_embeddings": False}
    t5 |= {"feed_forward_proj": "gated-gelu", "decoder_start_token_id": 0, "initializer_factor": 0.5}
    bert = SIZES | {"intermediate_size": 32, "max_position_embeddings": 64}
    save_base("bert", transformers.AutoModel, word_pieces(), **bert)
    save_base("gpt2", transformers.AutoModelForCausalLM, byte_pairs(), **causal)
    save_base("llama", transformers.AutoModelForCausalLM, byte_pairs(), **causal, **llama)
    save_base("t5", transformers.AutoModelForSeq2SeqLM, sentence_pieces(), **t5)
    save_base("bert", transformers.AutoModel, word_pieces(lowercase=False), "cased-bert", **bert)
    save_base("roberta", transformers.AutoModel, roberta_byte_pairs(), **bert)
    save_base("xlm-roberta", transformers.AutoModel, transformers.XLMRobertaTokenizer(usual_sentence_pieces()), **bert)
    save_base("gpt2", transformers.AutoModelForCausalLM, byte_pairs_of_single_digits(), "digits", **causal)
    # With this activation, the package's own forward pass is used.
    save_bleurt("bleurt-word-pieces", word_pieces(), hidden_act="gelu_new", **bert)
    save_bleurt("bleurt-sentence-pieces", BleurtSPTokenizer(usual_sentence_pieces()), **bert)


def documents():
    rng = random.Random(0)
    for _ in range(60):
        sections = [section for section in DEEDS for _ in range(rng.randint(2, 4))]
        sentences = [f"The {rng.choice(PEOPLE)} {DEEDS[section]} {rng.choice(THINGS)}." for section in sections]
        yield {"sentences": sentences, "sections": sections}


def name_the_folders():
    """Under these names, no path gets into a trained model's files."""
    Path("models.toml").write_text(uses.folders_policy(Path("models").resolve()))


def train_one(name, kind, rows, **settings):
    data = Path("data.jsonl")
    data.write_text("".join(json.dumps(row) + "\n" for row in rows))
    train(kind, data, Path("models", name), settings, lambda fraction, step: None)
    name_the_folders()


def train_all():
    labelled = [{"text": text, "label": "formal" if text in FORMAL else "informal"} for text in FORMAL + INFORMAL]
    rated = [{"text": text, "score": len(text)} for text in FORMAL + INFORMAL]
    pairs = [{"source": source, "reference": text} for source, text in zip(INFORMAL, FORMAL, strict=True)]
    brief = {"epochs": 10, "learning_rate": 0.005, "batch_size": 8}
    longer = {"epochs": 40, "learning_rate": 0.02}
    decoder = {"decoder_epochs": 12, "decoder_learning_rate": 0.02, "batch_tokens": 300}
    encoder = {"model": "bert", "width": 16, "dimensions": 4, "epochs": 10}
    train_one("classifier", "classifier", labelled, model="bert", **brief)
    train_one("regressor", "classifier", rated, model="bert", **brief)
    train_one("guiding-classifier", "classifier", labelled, model="bert", vocabulary="gpt2", **brief)
    train_one("discriminator", "discriminator", labelled, vocabulary="gpt2", width=8, **brief)
    train_one("reverse-lm", "reverse-lm", labelled, model="gpt2", **brief)
    train_one("paraphraser", "paraphraser", pairs, model="t5", most_overlap=1, **longer)
    train_one("inverse-paraphraser", "inverse-paraphraser", labelled, model="gpt2", paraphraser="paraphraser", **longer)
    train_one("time-control", "time-control", documents(), decoder_model="gpt2", **encoder, **decoder)
    train_one("document-lm", "document-lm", documents(), decoder_model="llama", **decoder)
    train_one("ilm", "ilm", documents(), decoder_model="gpt2", **decoder)


def without_owner(member):
    return member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)


def main():
    with tempfile.TemporaryDirectory() as home:
        os.environ["EVALHUB_HOME"] = home
        os.chdir(home)
        save_bases()
        name_the_folders()
        train_all()
        expected = {
            "scorings": {name: uses.scored(name) for name in uses.SCORINGS},
            "runs": {name: uses.generated(name) for name in uses.RUNS},
        }
        (HERE / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")
        with tarfile.open(HERE / "models.tar.xz", "w:xz") as archive:
            archive.add("models", filter=without_owner)


if __name__ == "__main__":
    main()
