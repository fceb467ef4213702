"""Storing the demo."""

from functools import partial

from django.db import transaction

from evalhub.benchmarks.storing import carry_out
from evalhub.benchmarks.texts import item_sources
from evalhub.common.extensions import implementations
from evalhub.kinds.text.add_benchmark import plan_text_benchmark
from evalhub.kinds.text.add_outputs import plan_systems
from evalhub.kinds.text.generation.records import read_runs
from evalhub.readers import SystemOutputs
from evalhub.site.additions import SiteAddition
from evalhub.site.demo import ITEMS, RUNS

_DESCRIPTION = (
    "Rewrite informal English formally. A language model wrote the sources and references of this demo, "
    "so its scores show how evalhub works and nothing more."
)


@transaction.atomic
def load_demo() -> None:
    """Store its benchmark with a system that copies the sources, the generators' runs, and what extensions add."""
    planner = partial(
        plan_text_benchmark,
        "formality-demo",
        items=ITEMS,
        language="en",
        task="style-transfer",
        description=_DESCRIPTION,
        public=True,
    )
    benchmark = carry_out(None, planner).benchmark
    assert benchmark
    copied = SystemOutputs("copy-input", "the demo", {"": list(item_sources(benchmark))})
    carry_out(benchmark, lambda: plan_systems(benchmark, [copied], description="The source, unchanged."))
    read_runs(benchmark, RUNS)
    for addition in implementations(SiteAddition):
        addition.add_to_demo(benchmark)
