"""The generation job. Each output is stored as soon as it is written, and a later attempt skips it."""

from importlib.metadata import version

from django.db import transaction

from evalhub.benchmarks.add_outputs import digest_of, plan_systems
from evalhub.benchmarks.plans import carry_out
from evalhub.benchmarks.readers import SystemOutputs
from evalhub.generation.models import OUTPUT_FIELDS, Generated, Run
from evalhub.generation.runs import items_of
from evalhub.jobs.control import wake_worker
from evalhub.jobs.models import Job
from evalhub.jobs.runner import Attempt, Stopped
from generators.recipe import Recipe, Result
from generators.tasks import Item
from metrics.errors import InputError
from metrics.stats.floats import or_none


def generate(attempt: Attempt) -> None:
    run = Run.objects.select_related("benchmark").get(job=attempt.job)
    if run.system_id:
        return
    attempt.report(0, "Loading the models")
    recipe = Recipe(run.generator, run.settings)
    if recipe.generator.version != run.version:
        raise InputError(f"{run.generator} has changed since this run began. Start anew.")
    recipe.settle(run.pins)
    items = [("1", Item(**run.trial))] if run.trial else list(items_of(run.benchmark, run.item_count))
    if not run.trial:
        _adopt_outputs(run)
    done = set(run.outputs.values_list("position", flat=True))
    pending = {key: position for position, (key, _) in enumerate(items) if position not in done}

    def report() -> None:
        attempt.report(len(done) / len(items), f"Item {min(len(done) + 1, len(items)):,} of {len(items):,}")

    if pending:
        recipe.load()
        problems = {key: recipe.pose(item, key) for key, item in items if key in pending}
        for key, result in recipe.write_all(problems, run.seed, report):
            Generated.objects.bulk_create([_row(run, pending[key], result)], ignore_conflicts=True)
            done.add(pending[key])
    if not run.trial:
        run.libraries = {name: version(name) for name in ("torch", "transformers")} if run.pins else {}
        with transaction.atomic():
            if not attempt.update(step="Storing the outputs"):
                raise Stopped
            wake_worker(store_system(run))


def _row(run: Run, position: int, result: Result) -> Generated:
    return Generated(
        run=run,
        position=position,
        text=result.text.replace("\0", ""),
        seconds=result.seconds,
        constraints={name: each | {"loss": or_none(each["loss"])} for name, each in result.constraints.items()},
        met=result.met,
        curves={name: list(map(or_none, values)) for name, values in result.curves.items() if run.trial},
    )


def _adopt_outputs(run: Run) -> None:
    """A run that differs only in its name or its limit has written some of the same."""
    for other in run.benchmark.runs.filter(generator=run.generator, trial__isnull=True).exclude(pk=run.pk):
        if other.identity == run.identity:
            rows = other.outputs.filter(position__lt=run.item_count).values(*OUTPUT_FIELDS)
            Generated.objects.bulk_create([Generated(run=run, **row) for row in rows], 500, ignore_conflicts=True)


def store_system(run: Run) -> list[Job]:
    """Returns the jobs that score it."""
    benchmark, written = run.benchmark, list(run.outputs.values_list("text", flat=True))
    outputs = SystemOutputs(run.name, "the run", {"": [*written, *[None] * (benchmark.item_count - len(written))]})
    description = f"Written by the generator {run.generator}, with the seed {run.seed}."
    outcome = carry_out(
        benchmark, lambda: plan_systems(benchmark, [outputs], description=description, new_version=True, generated=True)
    )
    run.system = benchmark.systems.get(name=run.name, digest=digest_of(outputs))
    run.save(update_fields=["system", "libraries"])
    return outcome.jobs
