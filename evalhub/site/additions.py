"""How a package above evalhub adds to the home page and the demo."""

from abc import ABC, abstractmethod

from evalhub.benchmarks.models import Benchmark


class SiteAddition(ABC):
    """An extension through which people rate."""

    @abstractmethod
    def rating_links(self, benchmark: Benchmark) -> list[tuple[str, str]]:
        """The names and addresses of the benchmark's open campaigns."""

    @abstractmethod
    def add_to_demo(self, benchmark: Benchmark) -> None:
        """Called once the demo has its systems."""
