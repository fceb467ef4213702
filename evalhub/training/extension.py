"""What training supplies to the layers below it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from evalhub.benchmarks.access import Access
from evalhub.benchmarks.corrections.correctable import Correctable, CorrectableSource
from evalhub.benchmarks.corrections.events import Dependant, Effect, Event
from evalhub.benchmarks.models import Benchmark
from evalhub.benchmarks.own_models import ModelStore
from evalhub.training.corrections import MODELS, effects_on_models
from evalhub.training.folders import finished_models


class Trainings(CorrectableSource, Dependant, ModelStore):
    """Trained models can be corrected, and serve their benchmark's columns and runs."""

    def correctables(self) -> Sequence[Correctable[Any]]:
        return [MODELS]

    def effects(self, access: Access, event: Event) -> Iterable[Effect]:
        return effects_on_models(access, event)

    def models(self, benchmark: Benchmark) -> Mapping[str, Callable[[], str]]:
        return finished_models(benchmark)
