"""Models on the best device, kept warm within a memory budget."""

import gc
import os
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from functools import cache
from typing import Any, Protocol, TypeVar

import torch
import transformers
from huggingface_hub.errors import StrictDataclassError
from safetensors import SafetensorError

from metrics.errors import InputError
from metrics.neural.checkpoints import Checkpoint, unavailable
from metrics.neural.runtime.architectures import UNLIMITED, stated_length
from metrics.neural.trained import config_of

# Its warnings are about unused heads and long texts, which we check for ourselves.
transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()

_DEFAULT_MEMORY_MB = 4096
_LENGTH_IF_UNSTATED = 512
_BUILT_IN_ATTENTION = (None, "eager", "sdpa")
# It would fetch compiled code from the hub for some models.
os.environ.setdefault("USE_HUB_KERNELS", "NO")


class Loaded(Protocol):
    """Anything that `warm` can keep."""

    # In bytes.
    size: int


LoadedT = TypeVar("LoadedT", bound=Loaded)
_warm: OrderedDict[Hashable, Any] = OrderedDict()
_lock = threading.Lock()


@cache
def device() -> torch.device:
    """The one that EVALHUB_DEVICE names, or else the best that there is."""
    if chosen := os.environ.get("EVALHUB_DEVICE"):
        return torch.device(chosen)
    if torch.cuda.is_available():
        return torch.device("cuda")
    if torch.backends.mps.is_available():
        return torch.device("mps")
    return torch.device("cpu")


def load_cached(kind: Callable[..., LoadedT], *arguments: Hashable) -> LoadedT:
    """`kind(*arguments)`, loaded once. Over the budget the least recently used go, but never this one."""
    key = (kind, arguments)
    budget = float(os.environ.get("EVALHUB_MODEL_MEMORY_MB") or _DEFAULT_MEMORY_MB) * 2**20
    with _lock:
        if key not in _warm:
            _warm[key] = kind(*arguments)
        _warm.move_to_end(key)
        while len(_warm) > 1 and sum(loaded.size for loaded in _warm.values()) > budget:
            _warm.popitem(last=False)
            gc.collect()
            torch.cuda.empty_cache()
        loaded: LoadedT = _warm[key]
        return loaded


def pretrained(kind: Any, checkpoint: Checkpoint, **options: Any) -> Any:
    """A configuration, tokenizer or model. A checkpoint's own code is never run."""
    attention = config_of(checkpoint).get("attn_implementation")
    if attention not in _BUILT_IN_ATTENTION:
        raise checkpoint.not_understood(f"attn_implementation = {attention!r}", "config.json")
    try:
        return kind.from_pretrained(
            checkpoint.location, revision=checkpoint.revision, trust_remote_code=False, **options
        )
    except OSError:
        raise unavailable(checkpoint.name) from None
    except KeyError as error:
        # An activation or a kind of rotary embedding that transformers does not have.
        raise checkpoint.not_understood(f"the setting {error}", "config.json") from None
    except (ValueError, ImportError, StrictDataclassError, SafetensorError) as error:
        cause = error.__cause__ if isinstance(error, StrictDataclassError) else None
        reason = str(cause or error).partition("\n")[0].replace(checkpoint.location, checkpoint.name)
        raise InputError(f"The model {checkpoint.name!r} does not fit this use: {reason}") from None


def refuse_dropped_settings(checkpoint: Checkpoint, config: Any) -> None:
    """transformers 5 took these out of BERT and its relatives, and loads such a model as if it did not have them."""
    stated = config_of(checkpoint)
    for setting, plain in (("position_embedding_type", "absolute"), ("pruned_heads", {})):
        if stated.get(setting) not in (None, plain) and not hasattr(type(config), setting):
            raise checkpoint.not_understood(f"{setting} = {stated[setting]!r}", "config.json")


def load_model(kind: Any, checkpoint: Checkpoint, *, unused: tuple[str, ...] = (), **options: Any) -> Any:
    """A frozen model on the device. It may lack only the weights whose names hold one of the `unused` words."""
    dtype = getattr(torch, checkpoint.precision)
    model, report = pretrained(
        kind, checkpoint, dtype=dtype, output_loading_info=True, ignore_mismatched_sizes=True, **options
    )
    refuse_dropped_settings(checkpoint, model.config)
    # transformers would fill these with random numbers, and the scores would look like any others.
    misshapen = [key for key, *_ in report["mismatched_keys"]]
    if misshapen:
        raise InputError(f"The config.json of the model {checkpoint.name!r} does not fit its {min(misshapen)}.")
    missing = [key for key in report["missing_keys"] if not any(part in key for part in unused)]
    if missing:
        raise InputError(f"The model {checkpoint.name!r} was not trained for this use: it has no {min(missing)}.")
    return model.eval().requires_grad_(False).to(device())


def size_of(model: torch.nn.Module) -> int:
    """The bytes that a model's weights take."""
    return sum(parameter.nbytes for parameter in model.parameters())


def longest_input(tokenizer: Any, model: Any) -> int:
    """The most tokens that both the model and its tokenizer allow."""
    positions = stated_length(model.config)
    # RoBERTa's positions start after its padding index.
    embeddings = getattr(model.base_model, "embeddings", None)
    position_table = getattr(embeddings, "position_embeddings", None)
    padding_index = getattr(position_table, "padding_idx", None)
    if padding_index is not None:
        positions -= padding_index + 1
    stated = [limit for limit in (tokenizer.model_max_length, positions) if 0 < limit < UNLIMITED]
    return int(min(stated, default=_LENGTH_IF_UNSTATED))
