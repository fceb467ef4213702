"""Encoders and classifiers that read a generator's tokens, so that gradients reach them."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from transformers import AutoConfig, AutoModel, AutoModelForSequenceClassification

from generators.runtime.drafts import Table, framed
from generators.runtime.writer import Spelling, Writer, surroundings
from metrics.neural.checkpoints import Checkpoint
from metrics.neural.runtime.linear import speed_up
from metrics.neural.runtime.loading import load_model, longest_input, pretrained, size_of, warm
from metrics.neural.runtime.tokenizing import load_tokenizer


def transplanted(rows: Tensor, tokenizer: Any, spelling: Spelling) -> Tensor:
    """An embedding table for another vocabulary: each token gets its own row, or else the mean of its pieces' rows."""
    known, tokens = tokenizer.get_vocab(), spelling.tokenizer.convert_ids_to_tokens(list(range(len(spelling.pieces))))
    if all(token in known for token in tokens):
        return rows[[known[token] for token in tokens]]
    split = tokenizer(spelling.pieces, add_special_tokens=False, split_special_tokens=True)["input_ids"]
    # WordPiece has rows of its own for the later parts of a word.
    bags = [
        [known[f"##{piece}"]] if piece.islower() and f"##{piece}" in known else ids
        for piece, ids in zip(spelling.pieces, split, strict=True)
    ]
    starts = torch.tensor([0, *map(len, bags[:-1])]).cumsum(0).to(rows.device)
    return functional.embedding_bag(torch.tensor([i for bag in bags for i in bag], device=rows.device), rows, starts)


class Guide:
    def __init__(self, checkpoint: Checkpoint, classifies: bool, generator: Checkpoint, size: int) -> None:
        spelling = Spelling(load_tokenizer(generator), pretrained(AutoConfig, generator), chats=False)
        kind = AutoModelForSequenceClassification if classifies else AutoModel
        self.model = load_model(kind, checkpoint, unused=() if classifies else ("pooler",))
        tokenizer, own = load_tokenizer(checkpoint), self.model.get_input_embeddings().weight.data
        rows = transplanted(own, tokenizer, spelling)
        self.table = Table(functional.pad(rows, (0, 0, 0, size - len(rows))))
        self._frame = [own[ids] for ids in surroundings(tokenizer)]
        self._longest = longest_input(tokenizer, self.model)
        self.size = 2 * size_of(self.model) + 2 * rows.nbytes
        speed_up(self.model)

    def read(self, embeddings: Sequence[Tensor], longest: int | None = None) -> tuple[Any, Tensor]:
        """The model's output for each [position, width] sequence, and which of its positions are no padding."""
        before, after = self._frame
        room = (longest or self._longest) - len(before) - len(after)
        inputs, present = framed(before, [row[:room] for row in embeddings], after)
        return self.model(inputs_embeds=inputs, attention_mask=present), present


def guide_for(writer: Writer, checkpoint: Checkpoint, *, classifies: bool) -> Guide:
    return warm(Guide, checkpoint, classifies, writer.checkpoint, len(writer.outputs.rows))
