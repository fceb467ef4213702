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

from metrics.errors import InputError
from metrics.neural.checkpoints import Checkpoint, unavailable

# Its warnings are about unused heads and long texts, which we check for ourselves.
transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()
_LENGTH_IF_UNSTATED = 512
_NO_LIMIT_STATED = 1_000_000


class Loaded(Protocol):
    size: int


LoadedT = TypeVar("LoadedT", bound=Loaded)
_warm: OrderedDict[Hashable, Any] = OrderedDict()
_lock = threading.Lock()


@cache
def device() -> torch.device:
    best = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    return torch.device(os.environ.get("EVALHUB_DEVICE") or best)


def warm(kind: Callable[..., LoadedT], *arguments: Hashable) -> LoadedT:
    """`kind(*arguments)`, loaded once. Over the budget the least recently used go, but never this one."""
    key, budget = (kind, arguments), float(os.environ.get("EVALHUB_MODEL_MEMORY_MB") or 4096) * 2**20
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
    try:
        return kind.from_pretrained(
            checkpoint.location, revision=checkpoint.revision, trust_remote_code=False, **options
        )
    except OSError:
        raise unavailable(checkpoint.name) from None
    except ValueError as error:
        reason = str(error).partition("\n")[0].replace(checkpoint.location, checkpoint.name)
        raise InputError(f"The model {checkpoint.name!r} does not fit this use: {reason}") from None


def load_model(kind: Any, checkpoint: Checkpoint, *, unused: tuple[str, ...] = (), **options: Any) -> Any:
    dtype = getattr(torch, checkpoint.precision)
    model, report = pretrained(kind, checkpoint, dtype=dtype, output_loading_info=True, **options)
    # transformers would fill these with random numbers, and the scores would look like any others.
    if missing := [key for key in report["missing_keys"] if not any(part in key for part in unused)]:
        raise InputError(f"The model {checkpoint.name!r} was not trained for this use: it has no {min(missing)}.")
    return model.eval().requires_grad_(False).to(device())


def size_of(model: torch.nn.Module) -> int:
    return sum(parameter.nbytes for parameter in model.parameters())


def longest_input(tokenizer: Any, model: Any) -> int:
    positions = getattr(model.config, "max_position_embeddings", None) or -1
    # RoBERTa's positions start after its padding index.
    table = getattr(getattr(model.base_model, "embeddings", None), "position_embeddings", None)
    if getattr(table, "padding_idx", None) is not None:
        positions -= table.padding_idx + 1  # type: ignore[union-attr]
    stated = [limit for limit in (tokenizer.model_max_length, positions) if 0 < limit < _NO_LIMIT_STATED]
    return int(min(stated, default=_LENGTH_IF_UNSTATED))
