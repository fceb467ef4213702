"""The generation job. Each output is stored as soon as it is written, and a later attempt skips it."""

import json
from functools import cached_property
from importlib.metadata import version
from typing import Any

from django.db import transaction

from evalhub.benchmarks.item_storage import digest_of
from evalhub.benchmarks.own_models import with_own_folders
from evalhub.benchmarks.storing import carry_out
from evalhub.generation.models import OUTPUT_FIELDS, Generated, Run
from evalhub.jobs.attempts import Attempt
from evalhub.jobs.control import wake_worker
from evalhub.jobs.models import Job
from evalhub.jobs.pieces import SplitJob
from evalhub.kinds.text.add_outputs import plan_systems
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
_ROWS_AT_ONCE = 500
# The position of the first item, and the position after the last.
ItemRange = list[int]


class GenerationJob(SplitJob[ItemRange]):
    """Writes a run's missing outputs, a range of items at a time, and then stores them as a system."""

    def __init__(self, attempt: Attempt) -> None:
        super().__init__(attempt)
        self._run = Run.objects.select_related("benchmark").get(job=attempt.job)
        self._has_loaded_models = False
        self._written = 0

    @cached_property
    def _recipe(self) -> Recipe:
        run = self._run
        recipe = Recipe(run.generator, with_own_folders(run.benchmark, run.settings))
        if recipe.generator.version != run.version:
            raise InputError(f"{run.generator} has changed since this run began. Start anew.")
        recipe.resolve_models(run.pins)
        return recipe

    def plan(self) -> list[ItemRange]:
        run = self._run
        if run.system_id:
            return []
        self.attempt.report(0, "Loading the models")
        generator = self._recipe.generator
        if not run.trial:
            _adopt_outputs(run, generator)
        with transaction.atomic():
            self.attempt.update_or_stop()
            # A piece that an earlier attempt finished may have failed items, which must be asked for again.
            self.attempt.job.pieces.with_data().delete()

        written = set(run.outputs.values_list("position", flat=True))
        size = max(generator.piece_size, run.item_count // _MOST_PIECES)
        ranges = []
        for start in range(0, run.item_count, size):
            stop = min(start + size, run.item_count)
            if not written.issuperset(range(start, stop)):
                ranges.append([start, stop])
        return ranges

    def do(self, spec: ItemRange) -> bytes:
        """Returns the failures as JSON, if there are any."""
        try:
            self._write_missing(*spec)
        except FailedItems as error:
            self._stop_if_hopeless(list(error.failures))
            return json.dumps(error.failures).encode()
        return b""

    def _write_missing(self, start: int, stop: int) -> None:
        run = self._run
        items = [("1", Item(**run.trial))] if run.trial else list(items_of(run.benchmark, stop, start))
        written = set(run.outputs.filter(position__range=(start, stop)).values_list("position", flat=True))
        missing = {key: position for position, (key, _) in enumerate(items, start) if position not in written}
        if not missing:
            return
        if not self._has_loaded_models:
            self._recipe.load()
            self._has_loaded_models = True
        self._written = run.outputs.count()
        problems = {key: self._recipe.make_problem(item, key) for key, item in items if key in missing}
        for key, result in self._recipe.write_all(problems, run.seed, self._report):
            Generated.objects.bulk_create([_row(run, missing[key], result)], ignore_conflicts=True)
            self._written += 1

    def _report(self) -> None:
        count = self._run.item_count
        in_hand = min(self._written + 1, count)
        self.attempt.report(self._written / count, f"Item {in_hand:,} of {count:,}")

    def _stop_if_hopeless(self, new_failures: list[Failure]) -> None:
        if self._recipe.generator.allows_missing or self._run.outputs.exists():
            return
        failures = self._stored_failures() + new_failures
        if len(failures) >= _HOPELESS_FAILURES:
            raise InputError(f"The run stopped, since its first items all failed. {describe_failures(failures)}")

    def _stored_failures(self) -> list[Failure]:
        failures = []
        for piece in self.attempt.job.pieces.with_data():
            failures += [Failure(*failure) for failure in json.loads(bytes(piece.result or b""))]
        return failures

    def finish(self) -> None:
        run = self._run
        if run.system_id:
            return
        if failures := self._stored_failures():
            self._report_failures(failures)
        if run.trial:
            return
        run.libraries = {name: version(name) for name in ("torch", "transformers")} if run.pins else {}
        with transaction.atomic():
            self.attempt.update_or_stop(step="Storing the outputs")
            wake_worker(store_system(run))

    def _report_failures(self, failures: list[Failure]) -> None:
        """Fail the job, unless the run may do without those items."""
        written = self._run.outputs.count()
        if not written:
            raise FailedItems(failures)
        if not self._recipe.generator.allows_missing:
            raise InputError(
                f"{describe_failures(failures)} No system was stored. {written:,} of {self._run.item_count:,} outputs "
                "are kept, and a retry asks only for the others."
            )
        self.attempt.log("\n".join(f"Item {failure.key} is left out. {failure.cause}" for failure in failures))


def _row(run: Run, position: int, result: Result) -> Generated:
    constraints = {name: verdict | {"loss": or_none(verdict["loss"])} for name, verdict in result.constraints.items()}
    curves = {}
    if run.trial:
        curves = {name: [or_none(value) for value in values] for name, values in result.curves.items()}
    return Generated(
        run=run,
        position=position,
        text=result.text.replace("\0", ""),
        seconds=result.seconds,
        constraints=constraints,
        met=result.met,
        curves=curves,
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
            copies = [Generated(run=run, **row) for row in rows]
            Generated.objects.bulk_create(copies, batch_size=_ROWS_AT_ONCE, ignore_conflicts=True)


def store_system(run: Run) -> list[Job]:
    """Make a system of the run's outputs. Returns the jobs that score it."""
    benchmark = run.benchmark
    written = dict(run.outputs.values_list("position", "text"))
    texts = [written.get(position) for position in range(benchmark.item_count)]
    outputs = SystemOutputs(run.name, "the run", {"": texts})
    description = f"Written by the generator {run.generator}, with the seed {run.seed}."
    outcome = carry_out(
        benchmark, lambda: plan_systems(benchmark, [outputs], description=description, new_version=True)
    )
    run.system = benchmark.systems.get(name=run.name, digest=digest_of(outputs))
    run.save(update_fields=["system", "libraries"])
    return outcome.jobs
