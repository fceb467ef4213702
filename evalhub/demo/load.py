from django.db import transaction

from evalhub import extensions
from evalhub.benchmarks.add_benchmark import plan_benchmark
from evalhub.benchmarks.add_outputs import plan_systems
from evalhub.benchmarks.plans import carry_out
from evalhub.benchmarks.readers import SystemOutputs
from evalhub.benchmarks.texts import item_sources
from evalhub.demo import ITEMS, RUNS
from evalhub.generation.records import read_runs

_DESCRIPTION = (
    "Rewrite informal English formally. A language model wrote the sources and references of this demo, "
    "so its scores show how evalhub works and nothing more."
)


@transaction.atomic
def load_demo() -> None:
    benchmark = carry_out(
        None,
        lambda: plan_benchmark(
            "formality-demo",
            items=ITEMS,
            language="en",
            task="style-transfer",
            description=_DESCRIPTION,
            public=True,
        ),
    ).benchmark
    assert benchmark
    copied = SystemOutputs("copy-input", "the demo", {"": list(item_sources(benchmark))})
    carry_out(benchmark, lambda: plan_systems(benchmark, [copied], description="The source, unchanged."))
    read_runs(benchmark, RUNS)
    for step in extensions.demo_steps:
        step(benchmark)
