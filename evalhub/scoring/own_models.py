"""The models that a benchmark's members have trained. They go by name, and only within that benchmark."""

from collections.abc import Iterable, Mapping
from typing import Any

from evalhub import extensions
from evalhub.benchmarks.models import Benchmark
from metrics.model_policy import check_allowed


def own_models(benchmark: Benchmark) -> dict[str, str]:
    """Each one's folder."""
    return {name: folder for source in extensions.model_sources for name, folder in source(benchmark).items()}


def with_own_folders(benchmark: Benchmark, options: Mapping[str, Any]) -> dict[str, Any]:
    own = own_models(benchmark)
    return {key: own.get(str(value), value) if key.endswith("model") else value for key, value in options.items()}


def check_chosen(benchmark: Benchmark, models: Iterable[str]) -> None:
    """For models that a web user chose."""
    own = own_models(benchmark).values()
    check_allowed(model for model in models if model not in own)
