"""What a model's configuration allows: how long a text, and which of our shortcuts."""

from typing import Any

from transformers import MODEL_FOR_MASKED_LM_MAPPING

from metrics.errors import InputError
from metrics.neural.checkpoints import Checkpoint

# Stands for a length that nothing limits.
UNLIMITED = 1_000_000
# Families that take any attention mask and explicit positions. Others run one sequence at a time.
_SHARING_FAMILIES = ("gpt2", "llama", "qwen2", "qwen3", "mistral")
# Families whose masks hide padding at the end of a text. In ConvBERT, FNet or XLNet it would change the result.
_PADDED_FAMILIES = (
    *("bert", "bleurt", "camembert", "distilbert", "mpnet", "roberta", "xlm-roberta"),
    *("albert", "deberta", "deberta-v2", "electra", "ernie", "longformer", "modernbert", "roformer"),
    *("bart", "mbart", "t5", "gemma3_text", "gpt2", "llama", "qwen2", "qwen3"),
)


def stated_length(config: Any) -> int:
    """The positions that a model has. One that also reads images states them in a part of its configuration."""
    text = config.get_text_config()
    # XLNet states -1.
    stated = getattr(text, "max_position_embeddings", None) or getattr(text, "max_seq_len", None) or 0
    return stated if stated > 0 else UNLIMITED


def steady_length(config: Any) -> int:
    """Up to this length, a token's state does not depend on how long its sequence, or its batch, is.

    LongRoPE switches to other frequencies for every position once any is past it.
    """
    rope = getattr(config.get_text_config(), "rope_parameters", None) or {}
    return int(rope["original_max_position_embeddings"]) if rope.get("rope_type") == "longrope" else UNLIMITED


def shares_prefixes(config: Any) -> bool:
    """Whether sequences can run as one row, in which a prefix that they share is computed once."""
    return (
        config.model_type in _SHARING_FAMILIES
        and not getattr(config, "sliding_window", None)
        and steady_length(config) == UNLIMITED
    )


def ignores_padding(config: Any) -> bool:
    """Whether texts of different lengths can share a batch without a change in their states."""
    # A BERT that is declared causal is so only in a batch without padding.
    return config.model_type in _PADDED_FAMILIES and not getattr(config, "is_causal", False)


def is_recurrent(config: Any) -> bool:
    """Whether any layer carries a state from token to token, in place of attending to all of them."""
    layer_types = getattr(config.get_text_config(), "layer_types", None) or ()
    return config.model_type in ("rwkv", "xlstm") or "linear_attention" in layer_types or "hybrid" in layer_types


def refuse_masked(checkpoint: Checkpoint, config: Any) -> None:
    """transformers would load BERT as a "causal" model that sees the words it is to predict."""
    text = config.get_text_config()
    decodes = config.is_encoder_decoder or getattr(text, "is_decoder", False) or getattr(text, "causal", False)
    is_masked_family = type(config) in MODEL_FOR_MASKED_LM_MAPPING and not decodes
    has_masked_head = any("MaskedLM" in name for name in config.architectures or ())
    is_causal = getattr(text, "is_causal", True)
    is_bidirectional = getattr(text, "use_bidirectional_attention", None) in (True, "all")
    if is_masked_family or has_masked_head or is_bidirectional or not is_causal:
        raise InputError(f"The model {checkpoint.name!r} is not a left-to-right language model.")
