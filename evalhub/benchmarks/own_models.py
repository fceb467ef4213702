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
    return {name: folder for store in implementations(ModelStore) for name, folder in store.models(benchmark).items()}


def _own_name(model: str) -> str:
    """A stored option holds the folder that the model had on the host that stored it."""
    parts = PurePath(model).parts
    return parts[-1] if parts[-3:-2] == (TRAINED_FOLDER,) else model


def with_own_folders(benchmark: Benchmark, options: Mapping[str, Any]) -> dict[str, Any]:
    chosen = {key: _own_name(str(value)) for key, value in options.items() if key.endswith("model") and value}
    own = own_models(benchmark) if chosen else {}
    return dict(options) | {key: own[name]() for key, name in chosen.items() if name in own}


def check_chosen(benchmark: Benchmark, models: Iterable[str]) -> None:
    """For models that a web user chose."""
    own = own_models(benchmark)
    check_allowed(model for model in models if _own_name(model) not in own or model != own[_own_name(model)]())


def options_naming(options: Mapping[str, Any], model: str) -> list[str]:
    return [key for key, value in options.items() if key.endswith("model") and value and _own_name(str(value)) == model]


def renamed_pins(pins: Mapping[str, Any], options: Iterable[str], name: str) -> dict[str, Any]:
    """A pin is a name, an @ and a revision."""
    return dict(pins) | {option: f"{name}@{pins[option].rpartition('@')[2]}" for option in options if option in pins}
