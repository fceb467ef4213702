"""bleurt-pytorch was written for transformers 4. This module supplies what it misses in version 5."""

import sys
from typing import Any

import torch
from torch import Tensor
from transformers import BertTokenizer, SentencePieceBackend, pytorch_utils
from transformers.models.bert import tokenization_bert

from metrics.errors import InputError
from metrics.neural.checkpoints import Checkpoint
from metrics.neural.runtime.encoders import Classifier
from metrics.neural.runtime.loading import load_model
from metrics.neural.runtime.tokenizing import load_tokenizer

# The package imports these two internals of transformers 4. Only the pruning of heads calls the first.
vars(pytorch_utils).setdefault("find_pruneable_heads_and_indices", None)
sys.modules.setdefault("transformers.models.bert.tokenization_bert_fast", tokenization_bert)

from bleurt_pytorch import BleurtConfig, BleurtForSequenceClassification  # noqa: E402
from bleurt_pytorch.bleurt.modeling_bleurt import BleurtModel  # noqa: E402

__all__ = ["BleurtClassifier", "BleurtConfig", "BleurtForSequenceClassification", "load_bleurt"]

_SPECIAL_TOKENS = {f"{role}_token": f"[{role.upper()}]" for role in ("unk", "sep", "pad", "cls", "mask")}


def _head_mask(model: Any, mask: None, layers: int) -> list[None]:
    return [None] * layers


def _additive_mask(model: Any, present: Tensor, shape: Any) -> Tensor:
    return (1 - present[:, None, None].to(model.dtype)) * torch.finfo(model.dtype).min


# A patch of the package's class, which inherited these two methods from transformers 4.
BleurtModel.get_head_mask = _head_mask
BleurtModel.get_extended_attention_mask = _additive_mask


class _SentencePieces(SentencePieceBackend):  # type: ignore[misc]
    """BLEURT-20's tokenizer. The package's own now only imitates SentencePiece, and differs on rarer characters."""

    vocab_files_names = {"vocab_file": "spm.model"}
    model_input_names = ["input_ids", "token_type_ids", "attention_mask"]

    def __init__(self, **settings: Any) -> None:
        for unknown in ("do_lower_case", "split_by_punct"):
            if settings.get(unknown):
                raise InputError(f"its tokenizer sets {unknown}, which BLEURT's does not have.")
        frame = {"special_tokens_pattern": "cls_sep", "token_type_ids_pattern": "bert_style"}
        super().__init__(**(_SPECIAL_TOKENS | settings | frame))


def load_bleurt(checkpoint: Checkpoint) -> tuple[Any, Any]:
    """The model and its tokenizer."""
    model = load_model(BleurtForSequenceClassification, checkpoint)
    # transformers leaves the buffers that a checkpoint lacks as uninitialised memory.
    embeddings = model.bleurt.embeddings
    embeddings.position_ids = torch.arange(model.config.max_position_embeddings, device=model.device)[None]
    embeddings.token_type_ids = torch.zeros_like(embeddings.position_ids)
    tokenizer_class = _SentencePieces if checkpoint.file("spm.model") else BertTokenizer
    return model, load_tokenizer(checkpoint, tokenizer_class)


class BleurtClassifier(Classifier):
    """A BLEURT model, whose one logit is the score."""

    def load(self, checkpoint: Checkpoint) -> tuple[Any, Any]:
        return load_bleurt(checkpoint)
