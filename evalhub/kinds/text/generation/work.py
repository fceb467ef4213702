"""The generation job. Each output is stored as soon as it is written, and a later attempt skips it."""

import json
from functools import cache
from importlib.metadata import version
from typing import Any

from django.db import transaction

from evalhub.benchmarks.own_models import with_own_folders
from evalhub.benchmarks.storing import carry_out
from evalhub.generation.models import OUTPUT_FIELDS, Generated, Run
from evalhub.jobs.attempts import Attempt, Stopped
from evalhub.jobs.control import wake_worker
from evalhub.jobs.models import Job
from evalhub.jobs.sharing import share
from evalhub.kinds.text.add_outputs import digest_of, plan_systems
from evalhub.kinds.text.generation.runs import items_of
from evalhub.readers import SystemOutputs
from generators.base import Generator
from generators.failures import FailedItems, Failure, describe_failures
from generators.recipe import Recipe, Result
from generators.tasks import Item
from metrics.errors import InputError
from metrics.stats.floats import or_none

_MOST_PIECES = 2000
# After this many failures with no output, the fault is hardly the items', and each further one may cost money.
_HOPELESS_FAILURES = 50


class ItemWriter:
    """Writes the missing outputs in a range of items, for the job's own worker or for one that helps."""

    def __init__(self, attempt: Attempt) -> None:
        self.run = run = Run.objects.select_related("benchmark").get(job=attempt.job)
        self.recipe = Recipe(run.generator, with_own_folders(run.benchmark, run.settings))
        if self.recipe.generator.version != run.version:
            raise InputError(f"{run.generator} has changed since this run began. Start anew.")
        self.recipe.resolve_models(run.pins)
        self._attempt, self._load, self._done = attempt, cache(self.recipe.load), 0

    def report(self) -> None:
        count = self.run.item_count
        self._attempt.report(self._done / count, f"Item {min(self._done + 1, count):,} of {count:,}")

    def __call__(self, ends: list[int]) -> bytes:
        """Returns the failures as JSON, if there are any."""
        run, (start, stop) = self.run, ends
        items = [("1", Item(**run.trial))] if run.trial else list(items_of(run.benchmark, stop, start))
        done = set(run.outputs.filter(position__range=(start, stop)).values_list("position", flat=True))
        if pending := {key: position for position, (key, _) in enumerate(items, start) if position not in done}:
            self._load()
            self._done = run.outputs.count()
            problems = {key: self.recipe.make_problem(item, key) for key, item in items if key in pending}
            try:
                for key, result in self.recipe.write_all(problems, run.seed, self.report):
                    Generated.objects.bulk_create([_row(run, pending[key], result)], ignore_conflicts=True)
                    self._done += 1
            except FailedItems as error:
                return json.dumps(error.failures).encode()
        return b""


def generate(attempt: Attempt) -> None:
    if Run.objects.get(job=attempt.job).system_id:
        return
    attempt.report(0, "Loading the models")
    writer = ItemWriter(attempt)
    run, generator = writer.run, writer.recipe.generator
    if not run.trial:
        _adopt_outputs(run, generator)
    size = max(generator.piece_size, run.item_count // _MOST_PIECES)
    ranges = [[start, min(start + size, run.item_count)] for start in range(0, run.item_count, size)]
    # A piece that an earlier attempt finished may have failed items, which must be asked for again.
    attempt.job.pieces.filter(result__isnull=False).delete()
    failures: list[Failure] = []
    for _, result in share(attempt, ranges, writer, writer.report):
        failures += [Failure(*failure) for failure in json.loads(result or b"[]")]
        if len(failures) >= _HOPELESS_FAILURES and not generator.allows_missing and not run.outputs.exists():
            raise InputError(f"The run stopped, since its first items all failed. {describe_failures(failures)}")
    if failures:
        _report_failures(attempt, run, failures, generator.allows_missing)
    if not run.trial:
        run.libraries = {name: version(name) for name in ("torch", "transformers")} if run.pins else {}
        with transaction.atomic():
            if not attempt.update(step="Storing the outputs"):
                raise Stopped
            wake_worker(store_system(run))


def _report_failures(attempt: Attempt, run: Run, failures: list[Failure], allowed: bool) -> None:
    """Fail the job, unless the run may do without those items."""
    if not (written := run.outputs.count()):
        raise FailedItems(failures)
    if not allowed:
        raise InputError(
            f"{describe_failures(failures)} No system was stored. {written:,} of {run.item_count:,} outputs are kept, "
            "and a retry asks only for the others."
        )
    attempt.log("\n".join(f"Item {failure.key} is left out. {failure.cause}" for failure in failures))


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


def _adopt_outputs(run: Run, generator: Generator[Any]) -> None:
    """A run that differs only in its name, its limit or options that change no output has written some of the same."""
    ours = run.shown_settings
    for other in run.benchmark.runs.filter(generator=run.generator, trial__isnull=True).exclude(pk=run.pk):
        theirs = other.shown_settings
        alike = (other.version, other.pins, other.seed) == (run.version, run.pins, run.seed)
        differing = {key: value for key, value in theirs.items() if value != ours.get(key)}
        if alike and theirs.keys() == ours.keys() and generator.can_reuse(differing):
            rows = other.outputs.filter(position__lt=run.item_count).values(*OUTPUT_FIELDS)
            Generated.objects.bulk_create([Generated(run=run, **row) for row in rows], 500, ignore_conflicts=True)


def store_system(run: Run) -> list[Job]:
    """Returns the jobs that score it."""
    benchmark, written = run.benchmark, dict(run.outputs.values_list("position", "text"))
    outputs = SystemOutputs(run.name, "the run", {"": [written.get(at) for at in range(benchmark.item_count)]})
    description = f"Written by the generator {run.generator}, with the seed {run.seed}."
    outcome = carry_out(
        benchmark, lambda: plan_systems(benchmark, [outputs], description=description, new_version=True)
    )
    run.system = benchmark.systems.get(name=run.name, digest=digest_of(outputs))
    run.save(update_fields=["system", "libraries"])
    return outcome.jobs
