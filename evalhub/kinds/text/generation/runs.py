"""Runs of text generators. Whatever can be refused is refused here, before there is a job."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from django.db import transaction

from evalhub.benchmarks.models import Benchmark
from evalhub.benchmarks.own_models import check_chosen, with_own_folders
from evalhub.generation.models import Run
from evalhub.generation.runs import check_request, queue_run
from generators.recipe import Recipe, Settings
from generators.tasks import Item, task_for
from metrics.errors import InputError
from metrics.model_policy import load_policy

_TRIALS_KEPT = 20


def items_of(benchmark: Benchmark, count: int, start: int = 0) -> Iterator[tuple[str, Item]]:
    """The first items and their ids. No reference is among what they hold."""
    rows = benchmark.items.filter(position__range=(start, count - 1))
    for key, source, keywords, fields in rows.values_list("key", "source", "keywords", "fields"):
        yield key, Item(source, keywords, fields)


def first_item(benchmark: Benchmark) -> Item:
    """It stands for all, where a form needs an example."""
    _, item = next(items_of(benchmark, count=1))
    return item


def usual_task(benchmark: Benchmark) -> str:
    """The generators' task that suits the items, such as infilling for those with a text before and after."""
    return task_for(first_item(benchmark))


def _run_of(benchmark: Benchmark, generator: str, settings: Settings, *, by_operator: bool) -> tuple[Run, Recipe]:
    recipe = Recipe(generator, {"task": usual_task(benchmark)} | with_own_folders(benchmark, settings))
    if not by_operator:
        check_chosen(benchmark, recipe.chosen_models())
    pins = recipe.resolve_models()

    # A worker does not run in the folder where a command named a model.
    stored = dict(recipe.settings)
    operators_folders = load_policy().folders
    for option, model in recipe.models().items():
        if option in stored and model not in operators_folders and Path(model).is_dir():
            stored[option] = str(Path(model).resolve())
    run = Run(benchmark=benchmark, generator=generator, version=recipe.generator.version, settings=stored, pins=pins)
    return run, recipe


def make_run(benchmark: Benchmark, generator: str, settings: Settings, *, limit: int | None, by_operator: bool) -> Run:
    """Over the first `limit` items, each of which must suit the generator."""
    if limit is not None and limit < 1:
        raise InputError("The limit must be at least 1.")
    run, recipe = _run_of(benchmark, generator, settings, by_operator=by_operator)
    run.item_count = min(limit or benchmark.item_count, benchmark.item_count)
    for key, item in items_of(benchmark, run.item_count):
        recipe.make_problem(item, key)
    return run


def start_trial(benchmark: Benchmark, generator: str, settings: Settings, item: Item, seed: int = 0) -> Run:
    """A run on one item from the playground. Only the latest few are kept."""
    check_request(settings, seed)
    run, recipe = _run_of(benchmark, generator, settings, by_operator=False)
    recipe.make_problem(item, "in the playground")
    run.name = generator
    run.seed = seed
    run.item_count = 1
    run.trial = asdict(item)
    with transaction.atomic():
        newest_first = benchmark.runs.filter(trial__isnull=False).select_related("job")
        for old in newest_first[_TRIALS_KEPT - 1 :]:
            if old.job and not old.job.is_active:
                old.job.delete()
                old.delete()
        return queue_run(run, f"Trying {generator}")
