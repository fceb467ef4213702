"""The benchmarks behind the tables."""

from collections.abc import Callable

from evalhub.benchmarks.models import Benchmark
from evalhub.benchmarks.plans import Plan
from evalhub.benchmarks.storing import carry_out


def find_or_store(name: str, planner: Callable[[], Plan]) -> Benchmark:
    """The one that an earlier run of the command left, or else a new one."""
    benchmark = Benchmark.objects.filter(name=name).first() or carry_out(None, planner).benchmark
    assert benchmark
    return benchmark
