"""What a kind of benchmark supplies if it has generators."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from django.http import HttpRequest, HttpResponseBase

from evalhub.benchmarks.access import Access
from evalhub.benchmarks.kinds import kind_of
from evalhub.benchmarks.models import Benchmark
from evalhub.benchmarks.navigation import Tab
from evalhub.common.plots import Plot
from evalhub.generation.models import Run
from generators.recipe import Settings
from metrics.errors import InputError


class GeneratingKind(ABC):
    """A second base class for a `BenchmarkKind`. Naming, resuming, listing and correcting runs is the same for all."""

    # The key of the kind's `jobs` that does a run.
    generation_job: str
    # It completes "A generator".
    generator_does: str
    # After Runs and New run.
    generation_tabs: Sequence[Tab] = ()

    @abstractmethod
    def full_settings(self, benchmark: Benchmark, generator: str, settings: Settings) -> Settings:
        """Every option, with the defaults of those that were not given."""

    @abstractmethod
    def make_run(
        self, benchmark: Benchmark, generator: str, settings: Settings, *, limit: int | None, by_operator: bool
    ) -> Run:
        """A run that is not stored yet, and has no name or seed. Whatever can be refused is refused here."""

    @abstractmethod
    def run_plots(self, run: Run) -> list[Plot]:
        """The curves that the run recorded."""

    @abstractmethod
    def new_run_page(self, request: HttpRequest, access: Access) -> HttpResponseBase:
        """The form that starts runs. The viewer is a member."""

    @abstractmethod
    def run_page(self, request: HttpRequest, access: Access, run: Run) -> HttpResponseBase:
        """What one run has made so far. The viewer is a member."""


def generating_kind(benchmark: Benchmark) -> GeneratingKind:
    """The benchmark's kind, which must have generators."""
    kind = kind_of(benchmark)
    if not isinstance(kind, GeneratingKind):
        raise InputError(f"A {kind.name} benchmark has no generators.")
    return kind
