"""The models whose scores are of version 2, because version 1 overlooked some of their settings.

Version 1 ran on transformers 4. It missed the settings that transformers 5 renamed, a length in a nested
configuration, the rarer options of attention, and that padding changes some models' states.
"""

from metrics.neural.checkpoints import Checkpoint
from metrics.neural.trained import config_of

# The families in which both versions were found to agree. No other may share a column with scores of version 1.
_UNCHANGED_FAMILIES = (
    *("albert", "bert", "bleurt", "camembert", "deberta", "deberta-v2", "distilbert", "electra", "ernie", "mpnet"),
    *("roberta", "roformer", "xlm-roberta", "bart", "t5"),
    *("bloom", "cohere", "gemma", "gemma3_text", "gpt2", "gpt_neox", "gptj", "granite", "llama", "mistral", "mixtral"),
    *("olmo2", "opt", "phi", "phi3", "qwen2", "qwen3", "smollm3", "starcoder2"),
)


def is_read_differently(checkpoint: Checkpoint) -> bool:
    """Whether this model's states can differ from those that version 1 computed."""
    config = config_of(checkpoint)
    # A Time Control encoder without a decoder has no family.
    if "model_type" not in config:
        return False
    return bool(
        config["model_type"] not in _UNCHANGED_FAMILIES
        or "rope_parameters" in config
        or "is_causal" in config
        or config.get("scale_attn_by_inverse_layer_idx")
        or not config.get("scale_attn_weights", True)
    )
