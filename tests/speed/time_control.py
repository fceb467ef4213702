"""Time Control against the loops that its authors' code runs."""

import os
import tempfile
from pathlib import Path
from unittest import mock

import torch

from evalhub.readers.long_texts import read_long_texts
from generators import Item, generate
from generators.tasks import GPT2
from generators.time_control.collection import Collection
from generators.time_control.options import DecoderOptions, TimeControlOptions
from generators.time_control.training import train
from tests.generators.plain.common import load
from tests.shared_data import DATA
from tests.speed.generation import once
from tests.speed.timing import duration, times_faster

EPOCHS, BATCH, TOKENS = 100, 32, 200


def row(job, peer, peer_time, ours):
    times = {"Peer's time": duration(peer_time), "Ours": duration(ours), "Ratio": times_faster(peer_time, ours)}
    return {"Job": job, "Peer": peer} | times


def articles(count):
    return read_long_texts(DATA / "documents/wikisection_cities.jsonl")[:count]


def encoder_row(count):
    """The peer's epoch is charged only for one pass of GPT-2 over each training sentence. The authors make three."""
    documents = articles(count)
    collection, (model, tokenizer) = Collection(documents, 0.12), load(GPT2, "AutoModel")
    texts = [text for at in collection.splits["train"] for text in collection.documents[at].sentences]
    tokenizer.pad_token, sample = tokenizer.eos_token, texts[: 10 * BATCH]

    @torch.no_grad()
    def encode():
        for start in range(0, len(sample), BATCH):
            model(**tokenizer(sample[start : start + BATCH], padding=True, return_tensors="pt"))

    peer = once(encode)[0] * len(texts) / len(sample) * EPOCHS
    with tempfile.TemporaryDirectory() as empty, mock.patch.dict(os.environ, EVALHUB_HOME=empty):
        options = TimeControlOptions(decoder=False, epochs=EPOCHS)
        ours = once(train, "time-control", documents, Path(empty, "model"), options)[0]
    return row(f"Encoder, {count} articles, {EPOCHS} epochs", "re-encoding, extrapolated", peer, ours)


def writing_row(folder, count):
    settings = {"model": str(folder), "min_tokens": TOKENS, "max_tokens": TOKENS}
    model, tokenizer = load(settings["model"], "AutoModelForCausalLM")
    start, lengths = (
        torch.full((count, 1), tokenizer.bos_token_id),
        {"min_new_tokens": TOKENS, "max_new_tokens": TOKENS},
    )
    peer = once(lambda: model.generate(start, do_sample=True, top_p=0.95, top_k=0, **lengths))[0]
    generate([Item()], "document-lm", settings | {"min_tokens": 0, "max_tokens": 2})
    ours = once(generate, [Item()] * count, "document-lm", settings)[0]
    return row(f"Writing {count} × {TOKENS} tokens", "transformers, one batch", peer, ours)


def rows():
    yield encoder_row(40)
    with tempfile.TemporaryDirectory() as scratch:
        # How well it is trained makes no difference to the time.
        train("document-lm", articles(32), folder := Path(scratch, "model"), DecoderOptions(decoder_tokens=3000))
        yield from (writing_row(folder, count) for count in (1, 16))
