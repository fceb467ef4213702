"""The systems and items that a design asks for, checked against its benchmark."""

from dataclasses import dataclass

from django.db import transaction

from annotation.campaigns.schedule import draw_positions
from annotation.design import Design
from annotation.results.pools import check_new_pool_name
from annotation.screens.content import contexts_of
from evalhub.benchmarks.models import Benchmark, System
from evalhub.benchmarks.storing import carry_out
from evalhub.benchmarks.texts import SystemFinder
from evalhub.common.wording import listed
from evalhub.jobs.control import wake_worker
from evalhub.kinds.text.add_outputs import plan_reference_system
from metrics.errors import InputError
from metrics.stats.race import FIRST_ITEMS

# A part of the context counts as missing if so many items lack it.
_PROBED_ITEMS = 200


@dataclass
class Selection:
    """What a campaign rates."""

    systems: list[System]
    # Of the items, in the order in which they are rated.
    positions: list[int]


def select(benchmark: Benchmark, design: Design) -> Selection:
    """Refuses a design that does not fit the benchmark. It may store the references as a system."""
    check_new_pool_name(benchmark, design.name)
    systems = _systems(benchmark, design)
    if design.is_race and len(systems) < 2:
        raise InputError("Choose at least 2 systems.")
    if problem := design.rating_protocol.systems_problem(len(systems)):
        raise InputError(problem)
    for system in systems:
        check_system(design, system)
    _check_race(benchmark, design, len(systems))
    positions = draw_positions(design, systems)
    check_contexts(benchmark, design, positions)
    return Selection(systems, positions)


def _systems(benchmark: Benchmark, design: Design) -> list[System]:
    if design.systems is None:
        systems = set(benchmark.systems.filter(withdrawn=False))
    else:
        finder = SystemFinder(benchmark)
        systems = {finder.labelled(label) for label in design.systems}
    if design.include_reference:
        systems.add(_reference_system(benchmark))
    return sorted(systems, key=lambda system: system.pk)


def _reference_system(benchmark: Benchmark) -> System:
    set_names = benchmark.current_references().set_names
    if not set_names:
        raise InputError("This benchmark has no references to include.")
    jobs = carry_out(benchmark, lambda: plan_reference_system(benchmark, set_names[0])).jobs
    transaction.on_commit(lambda: wake_worker(jobs))
    return benchmark.systems.filter(name=set_names[0], is_reference=True).latest("version")


def _check_race(benchmark: Benchmark, design: Design, system_count: int) -> None:
    if design.covariate and not benchmark.columns.filter(name=design.covariate).exists():
        known = listed([column.name for column in benchmark.columns.all()])
        raise InputError(f"There is no metric column {design.covariate!r}. The columns are: {known}.")
    first_round = FIRST_ITEMS * system_count * design.raters_per_output
    if design.budget and design.budget < first_round:
        raise InputError(f"The budget must cover a first look at every system, which takes {first_round:,} ratings.")


def check_system(design: Design, system: System) -> None:
    """Refuse a system that cannot be rated under this design."""
    if system.withdrawn:
        raise InputError(f"{system.label} is withdrawn. Restore it first.")
    if system.is_reference and "reference" in design.contexts:
        raise InputError(f"{system.label} cannot be rated blind while the reference is shown as context.")


def check_contexts(benchmark: Benchmark, design: Design, positions: list[int]) -> None:
    """Refuse a design whose criteria show a text that these items do not have."""
    contexts = contexts_of(benchmark.pk, design, positions[:_PROBED_ITEMS]).values()
    for part in design.contexts:
        if any(context[part] for context in contexts):
            continue
        if part in ("left", "right"):
            fields = listed(list(benchmark.items.get(position=positions[0]).fields)) or "none"
            remedy = f"Set {part}_field to the field that has it. The fields are: {fields}."
        else:
            remedy = "Choose criteria that do without it."
        raise InputError(f"A criterion shows the context {part!r}, but the items have no such text. {remedy}")
