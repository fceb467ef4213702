"""What a model's config.json says, read without loading the model."""

from functools import cache
from typing import Any

from metrics.errors import InputError
from metrics.neural.checkpoints import Checkpoint, resolve

# The key in config.json under which `evalhub train` describes its model, and that entry's format.
TRAINING_KEY = "evalhub"
TRAINING_FORMAT = 1


@cache
def config_of(checkpoint: Checkpoint) -> dict[str, Any]:
    """The model's config.json. Callers share the result, and must not change it."""
    config = checkpoint.json("config.json")
    if not isinstance(config, dict):
        raise checkpoint.unreadable("config.json")
    return config


def training_of(checkpoint: Checkpoint) -> dict[str, Any]:
    """What `evalhub train` recorded. Empty for other models."""
    training: dict[str, Any] = config_of(checkpoint).get(TRAINING_KEY, {})
    if training.get("format", TRAINING_FORMAT) > TRAINING_FORMAT:
        raise InputError(f"The model {checkpoint.name!r} was trained by a later evalhub. Upgrade to use it.")
    return training


def kind_of(checkpoint: Checkpoint) -> str:
    """What `evalhub train` made the model as, such as "time-control". Empty for other models."""
    return str(training_of(checkpoint).get("report", {}).get("kind", ""))


def features_model(checkpoint: Checkpoint) -> Checkpoint:
    """The frozen model under a Time Control encoder, exactly as it was in training."""
    if kind_of(checkpoint) != "time-control":
        raise InputError(
            f"The model {checkpoint.name!r} is no Time Control encoder. "
            "Make one with `evalhub train time-control FILE --out DIR --set decoder=false`."
        )
    features = training_of(checkpoint)["features"]
    found = resolve(features["model"], checkpoint.precision, features["revision"])
    if found.revision != features["revision"]:
        raise InputError(f"The model {found.name!r} has changed since {checkpoint.name!r} was trained on it.")
    return found
