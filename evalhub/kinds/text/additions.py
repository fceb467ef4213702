"""How a package above evalhub adds to text benchmarks."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from evalhub.benchmarks.columns import Column
from evalhub.benchmarks.models import Benchmark, System
from evalhub.benchmarks.navigation import Tab
from metrics.arrays import Floats


class TextAddition(ABC):
    """An extension with columns and pages for every text benchmark. Its methods are those of a `BenchmarkKind`."""

    @abstractmethod
    def columns(self, benchmark: Benchmark, systems: list[System]) -> list[Column]:
        """With one row for each of the systems."""

    @abstractmethod
    def sample_scores(self, benchmark: Benchmark, column_name: str, systems: Sequence[System]) -> dict[int, Floats]:
        """Empty where the column is another's."""

    @abstractmethod
    def tabs(self) -> list[Tab]:
        """After Generate."""

    @abstractmethod
    def upload_tabs(self) -> list[Tab]:
        """After Outputs."""
