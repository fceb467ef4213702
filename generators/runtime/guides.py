"""Encoders and classifiers that read a generator's tokens, so that gradients reach them."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from transformers import AutoConfig, AutoModel, AutoModelForSequenceClassification

from generators.runtime.drafts import Table, framed
from generators.runtime.writer import Tokenization, Writer, special_tokens_around
from metrics.neural.checkpoints import Checkpoint
from metrics.neural.runtime.linear import speed_up
from metrics.neural.runtime.loading import load_cached, load_model, longest_input, pretrained, size_of
from metrics.neural.runtime.tokenizing import load_tokenizer


def transfer_embeddings(rows: Tensor, tokenizer: Any, tokenization: Tokenization) -> Tensor:
    """An embedding table for another vocabulary: each token gets its own row, or else the mean of its pieces' rows."""
    own_ids = tokenizer.get_vocab()
    texts = tokenization.token_texts
    tokens = tokenization.tokenizer.convert_ids_to_tokens(list(range(len(texts))))
    if all(token in own_ids for token in tokens):
        return rows[[own_ids[token] for token in tokens]]

    pieces_by_token = tokenizer(texts, add_special_tokens=False, split_special_tokens=True)["input_ids"]
    piece_ids: list[int] = []
    offsets = []
    for text, pieces in zip(texts, pieces_by_token, strict=True):
        offsets.append(len(piece_ids))
        # WordPiece has rows of its own for the later parts of a word.
        if text.islower() and f"##{text}" in own_ids:
            piece_ids.append(own_ids[f"##{text}"])
        else:
            piece_ids += pieces
    return functional.embedding_bag(
        torch.tensor(piece_ids, device=rows.device), rows, torch.tensor(offsets, device=rows.device), mode="mean"
    )


class Guide:
    """An encoder or a classifier, whose `table` has an embedding for each token of a generator."""

    def __init__(self, checkpoint: Checkpoint, classifies: bool, generator: Checkpoint, vocabulary_size: int) -> None:
        tokenization = Tokenization(load_tokenizer(generator), pretrained(AutoConfig, generator), chats=False)
        if classifies:
            self.model = load_model(AutoModelForSequenceClassification, checkpoint)
        else:
            self.model = load_model(AutoModel, checkpoint, unused=("pooler",))
        tokenizer = load_tokenizer(checkpoint)
        own_embeddings = self.model.get_input_embeddings().weight.data
        rows = transfer_embeddings(own_embeddings, tokenizer, tokenization)
        # A generator's output layer may have more rows than its tokenizer has tokens.
        spare_rows = vocabulary_size - len(rows)
        self.table = Table(functional.pad(rows, (0, 0, 0, spare_rows)))
        self._frame = [own_embeddings[ids] for ids in special_tokens_around(tokenizer)]
        self._longest = longest_input(tokenizer, self.model)
        # Gradients need a transposed copy of the weights.
        self.size = 2 * size_of(self.model) + 2 * rows.nbytes
        speed_up(self.model)

    def read(self, embeddings: Sequence[Tensor], longest: int | None = None) -> tuple[Any, Tensor]:
        """The model's output for each [position, width] sequence, and which of its positions are no padding."""
        before, after = self._frame
        room = (longest or self._longest) - len(before) - len(after)
        inputs, present = framed(before, [row[:room] for row in embeddings], after)
        return self.model(inputs_embeds=inputs, attention_mask=present), present


def guide_for(writer: Writer, checkpoint: Checkpoint, *, classifies: bool) -> Guide:
    """The checkpoint as a guide of this writer. It is loaded once, and kept while there is memory for it."""
    return load_cached(Guide, checkpoint, classifies, writer.checkpoint, len(writer.outputs.rows))
