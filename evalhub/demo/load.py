from django.db import transaction

from evalhub import extensions
from evalhub.benchmarks.add_benchmark import plan_benchmark
from evalhub.benchmarks.add_outputs import plan_systems
from evalhub.benchmarks.plans import carry_out
from evalhub.benchmarks.readers import SystemOutputs
from evalhub.benchmarks.texts import item_sources
from evalhub.demo.systems import ITEMS, demo_systems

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
    systems = demo_systems(item_sources(benchmark))
    outputs = [SystemOutputs(system.name, "the demo", {"": list(system.outputs)}) for system in systems]
    carry_out(benchmark, lambda: plan_systems(benchmark, outputs))
    for system in systems:
        benchmark.systems.filter(name=system.name).update(description=system.description)
    for step in extensions.demo_steps:
        step(benchmark)
