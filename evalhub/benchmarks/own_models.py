"""The models that a benchmark's members have trained. They go by name, and only within that benchmark."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from pathlib import PurePath
from typing import Any

from evalhub.benchmarks.models import Benchmark
from evalhub.common.extensions import implementations
from metrics.model_policy import check_allowed

TRAINED_FOLDER = "trained"


class ModelStore(ABC):
    """An extension that keeps trained models."""

    @abstractmethod
    def models(self, benchmark: Benchmark) -> Mapping[str, Callable[[], str]]:
        """For each name, what gives the model's folder on this host."""


def own_models(benchmark: Benchmark) -> dict[str, Callable[[], str]]:
    """For each, what gives its folder on this host."""
    models: dict[str, Callable[[], str]] = {}
    for store in implementations(ModelStore):
        models.update(store.models(benchmark))
    return models


def _own_name(model: str) -> str:
    """A stored option holds the folder that the model had on the host that stored it."""
    parts = PurePath(model).parts
    # Such a folder ends in trained/ANYTHING/NAME.
    is_trained = len(parts) >= 3 and parts[-3] == TRAINED_FOLDER
    return parts[-1] if is_trained else model


def _named_models(options: Mapping[str, Any]) -> dict[str, str]:
    """By option."""
    return {option: _own_name(str(value)) for option, value in options.items() if option.endswith("model") and value}


def with_own_folders(benchmark: Benchmark, options: Mapping[str, Any]) -> dict[str, Any]:
    """The options, with each of the benchmark's own models as its folder on this host."""
    named = _named_models(options)
    own = own_models(benchmark) if named else {}
    folders = {option: own[name]() for option, name in named.items() if name in own}
    return dict(options) | folders


def check_chosen(benchmark: Benchmark, models: Iterable[str]) -> None:
    """For models that a web user chose: each must be the benchmark's own, or one that the operator allows."""
    own = own_models(benchmark)

    def is_own(model: str) -> bool:
        folder_of = own.get(_own_name(model))
        return folder_of is not None and folder_of() == model

    check_allowed(model for model in models if not is_own(model))


def options_naming(options: Mapping[str, Any], model: str) -> list[str]:
    """Those of the options whose value is the benchmark's own model of that name."""
    return [option for option, name in _named_models(options).items() if name == model]


def renamed_pins(pins: Mapping[str, Any], options: Iterable[str], name: str) -> dict[str, Any]:
    """A pin is a name, an @ and a revision."""
    renamed = dict(pins)
    for option in options:
        if option in pins:
            _, _, revision = pins[option].rpartition("@")
            renamed[option] = f"{name}@{revision}"
    return renamed
