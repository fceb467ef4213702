"""Starting runs. Whatever can be refused is refused here, before there is a job."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from itertools import product
from pathlib import Path
from typing import Any

from django.db import transaction

from evalhub.benchmarks.add_outputs import check_system_name
from evalhub.benchmarks.models import Benchmark
from evalhub.generation.models import Run
from evalhub.jobs.control import retry
from evalhub.jobs.models import Job
from evalhub.jobs.queues import MODEL_QUEUE
from evalhub.scoring.own_models import check_chosen, with_own_folders
from generators.graphs.generators import graph_generator
from generators.recipe import Recipe, Settings
from generators.tasks import Item, task_for
from metrics.errors import InputError
from metrics.model_policy import load_policy

MOST_SYSTEMS, _TRIALS_KEPT, _LARGEST_SEED = 50, 20, 2**31 - 1


def items_of(benchmark: Benchmark, count: int, start: int = 0) -> Iterator[tuple[str, Item]]:
    """The first items and their ids. No reference is among what they hold."""
    rows = benchmark.items.filter(position__range=(start, count - 1))
    for key, source, keywords, fields in rows.values_list("key", "source", "keywords", "fields"):
        yield key, Item(source, keywords, fields)


def usual_task(benchmark: Benchmark) -> str:
    return task_for(next(items_of(benchmark, 1))[1])


def swept(sweep: Mapping[str, Sequence[Any]]) -> dict[str, Settings]:
    """Each combination of the options' values, by the end of its system's name."""
    count = 1
    for option, values in sweep.items():
        if not values:
            raise InputError(f"The sweep has no values for {option}.")
        if (count := count * len(values)) > MOST_SYSTEMS:
            raise InputError(f"A sweep may make {MOST_SYSTEMS} systems at most.")
    combinations = (dict(zip(sweep, values, strict=True)) for values in product(*sweep.values()))
    # A model's folder goes by its own name.
    variants = {" ".join(f"{k}={Path(str(v)).name}" for k, v in each.items()): each for each in combinations}
    if len(variants) < count:
        raise InputError("Two values of the sweep would give their systems the same name.")
    return variants


def _prepared(
    benchmark: Benchmark, generator: str, settings: Settings, seed: int, by_operator: bool
) -> tuple[Run, Recipe | None]:
    if not 0 <= seed <= _LARGEST_SEED:
        raise InputError(f"The seed must be from 0 to {_LARGEST_SEED}.")
    if any("\0" in str(value) for value in settings.values()):
        raise InputError("An option may not hold a NUL character.")
    if benchmark.is_graph:
        chosen = graph_generator(generator, settings, benchmark.network.node_count)
        options = chosen.options.model_dump()
        return Run(
            benchmark=benchmark, generator=generator, version=chosen.version, settings=options, pins={}, seed=seed
        ), None
    recipe = Recipe(generator, {"task": usual_task(benchmark)} | with_own_folders(benchmark, settings))
    if not by_operator:
        check_chosen(benchmark, recipe.chosen_models())
    pins, listed = recipe.settle(), load_policy().folders
    # A worker does not run in the folder where a command named a model.
    folders = {key: name for key, name in recipe.models().items() if name not in listed and Path(name).is_dir()}
    stored = recipe.settings | {
        key: str(Path(name).resolve()) for key, name in folders.items() if key in recipe.settings
    }
    version = recipe.generator.version
    return Run(benchmark=benchmark, generator=generator, version=version, settings=stored, pins=pins, seed=seed), recipe


def _queue(run: Run, title: str) -> Run:
    kind = "generate-graphs" if run.benchmark.is_graph else "generate"
    run.job = Job.objects.create(benchmark=run.benchmark, kind=kind, queue=MODEL_QUEUE, title=title[:200])
    run.save()
    return run


def start_runs(
    benchmark: Benchmark,
    generator: str,
    settings: Settings,
    *,
    system: str = "",
    variants: Mapping[str, Settings] | None = None,
    limit: int | None = None,
    seed: int = 0,
    new_version: bool = False,
    by_operator: bool = False,
) -> list[Run]:
    """A run for each variant, or none. A request that was made before gets its run again, resumed if it had stopped."""
    if limit is not None and (limit < 1 or benchmark.is_graph):
        raise InputError("A graph has no items to limit." if benchmark.is_graph else "The limit must be at least 1.")
    wanted, count = [], min(limit or benchmark.item_count, benchmark.item_count)
    for ending, changes in (variants or {"": {}}).items():
        own = settings | changes
        try:
            own_seed = int(own.pop("seed", seed))
        except (TypeError, ValueError):
            raise InputError("The seed must be a whole number.") from None
        run, recipe = _prepared(benchmark, generator, own, own_seed, by_operator)
        run.name, run.item_count = f"{system.strip() or generator} {ending}".strip(), count
        check_system_name(run.name)
        if recipe:
            for key, item in items_of(benchmark, count):
                recipe.pose(item, key)
        wanted.append(run)
    with transaction.atomic():
        Benchmark.objects.select_for_update().get(pk=benchmark.pk)
        return [_resumed(run, new_version) or _queue(run, f"Generating {run.name}") for run in wanted]


def _resumed(run: Run, new_version: bool) -> Run | None:
    namesakes = list(run.benchmark.runs.filter(name=run.name, trial__isnull=True).select_related("job"))
    for other in namesakes:
        if (other.identity, other.item_count) == (run.identity, run.item_count):
            if other.job and other.job.can_retry:
                # The same models may have moved to another folder.
                Run.objects.filter(pk=other.pk).update(settings=run.settings)
                retry(other.job)
            return other
    taken = run.benchmark.systems.filter(name=run.name).exists() or any(r.job and r.job.is_active for r in namesakes)
    if taken and not new_version:
        raise InputError(
            f"There is already a system {run.name!r}, made in another way. "
            "Give this one another name, or ask for a new version (--new-version)."
        )
    return None


def start_trial(benchmark: Benchmark, generator: str, settings: Settings, item: Item, seed: int = 0) -> Run:
    run, recipe = _prepared(benchmark, generator, settings, seed, by_operator=False)
    assert recipe
    recipe.pose(item, "in the playground")
    run.name, run.item_count, run.trial = generator, 1, asdict(item)
    with transaction.atomic():
        for old in benchmark.runs.filter(trial__isnull=False).select_related("job")[_TRIALS_KEPT - 1 :]:
            if old.job and not old.job.is_active:
                old.job.delete()
                old.delete()
        return _queue(run, f"Trying {generator}")


def waiting_jobs(runs: Sequence[Run]) -> list[Job]:
    return [run.job for run in runs if run.job and run.job.is_active]
