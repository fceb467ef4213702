"""A checkpoint's tokenizer, as its files describe it."""

import json
import re
from datetime import datetime
from typing import Any

from tokenizers import Tokenizer
from tokenizers.normalizers import BertNormalizer
from tokenizers.pre_tokenizers import ByteLevel
from transformers import AutoTokenizer

from metrics.errors import InputError
from metrics.neural.checkpoints import Checkpoint
from metrics.neural.runtime.loading import pretrained
from metrics.neural.trained import config_of

# Some chat templates print today's date, which would make results depend on it.
_CHAT_DATE = datetime(2025, 1, 1)
_TODAY = re.compile(r"""strftime_now\(\s*(["'])(?P<format>.*?)\1\s*\)""")


def load_tokenizer(checkpoint: Checkpoint, kind: Any = AutoTokenizer) -> Any:
    """The tokenizer, made to act as it did when the model was trained."""
    tokenizer = pretrained(kind, checkpoint)
    # Without files, transformers makes up a vocabulary of special tokens, in which every word is unknown.
    if len(tokenizer) <= len(tokenizer.added_tokens_decoder) + 1:
        raise InputError(f"The model {checkpoint.name!r} has no tokenizer. Save its tokenizer in the same folder.")
    stored = checkpoint.file("tokenizer.json")
    if tokenizer.is_fast and stored:
        _restore_steps(tokenizer.backend_tokenizer, Tokenizer.from_file(str(stored)))
    if _leaves_out_token_types(checkpoint):
        tokenizer.model_input_names = [*tokenizer.model_input_names, "token_type_ids"]
    return tokenizer


def _restore_steps(built: Tokenizer, stored: Tokenizer) -> None:
    """transformers keeps the vocabulary of tokenizer.json, but puts its class's usual steps in place of the file's.

    SmolLM2 would then no longer split digits, and FLAN-T5 would treat spaces in another way than in its training.
    """
    built.model = stored.model
    built.decoder = stored.decoder
    # The options of these two, such as do_lower_case and add_prefix_space, come from tokenizer_config.json.
    if not (isinstance(built.normalizer, BertNormalizer) and isinstance(stored.normalizer, BertNormalizer)):
        built.normalizer = stored.normalizer
    if not (isinstance(built.pre_tokenizer, ByteLevel) and isinstance(stored.pre_tokenizer, ByteLevel)):
        built.pre_tokenizer = stored.pre_tokenizer


def _leaves_out_token_types(checkpoint: Checkpoint) -> bool:
    """transformers 4's generic class told a model which text of a pair each token is from. Its successor does not."""
    settings = checkpoint.json("tokenizer_config.json") or {}
    return (
        settings.get("tokenizer_class") == "PreTrainedTokenizerFast"
        and "model_input_names" not in settings
        and config_of(checkpoint).get("type_vocab_size", 0) > 1
    )


def chat_prompt(tokenizer: Any, text: str) -> str:
    """A user's message in the model's chat template, up to where the reply begins."""
    template = _TODAY.sub(lambda call: json.dumps(_CHAT_DATE.strftime(call["format"])), tokenizer.get_chat_template())
    prompt: str = tokenizer.apply_chat_template(
        [{"role": "user", "content": text}],
        chat_template=template,
        tokenize=False,
        add_generation_prompt=True,
        enable_thinking=False,
        date_string="1 Jan 2025",
    )
    return prompt
