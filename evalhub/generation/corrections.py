"""Renaming and deleting runs, and how they follow their systems, their models and the items' fields."""

from collections.abc import Iterator, Sequence
from functools import partial

from evalhub.benchmarks.access import Access
from evalhub.benchmarks.corrections.correctable import Correctable
from evalhub.benchmarks.corrections.events import (
    BenchmarkDeleted,
    Effect,
    Event,
    FieldDeleted,
    FieldRenamed,
    FieldsChanged,
    ModelDeleted,
    ModelRenamed,
    SystemDeleted,
    SystemsRelabelled,
)
from evalhub.benchmarks.corrections.plans import Correction
from evalhub.benchmarks.forms import RenameForm
from evalhub.benchmarks.models import Benchmark
from evalhub.benchmarks.names import check_system_name
from evalhub.benchmarks.own_models import options_naming, renamed_pins
from evalhub.benchmarks.system_corrections import plan_system_deletion, plan_system_edit
from evalhub.common.wording import counted, listed
from evalhub.generation.models import Run
from evalhub.jobs.models import Job
from generators.tasks import TASKS
from metrics.errors import InputError

# Only a run with the same pins counts as the same run, and lends its outputs to a later one.
_EARLIER_FIELDS = {"item fields": "as they were before a change"}


def _check_owner(access: Access) -> None:
    access.require("owner", "This run has become a system, which only the benchmark's owners may change.")


def plan_run_rename(access: Access, run: Run, *, name: str) -> Correction:
    """A finished run has its system's name."""
    if run.system:
        _check_owner(access)
        return plan_system_edit(access, run.system, name=name, only_this_version=True)
    name = name.strip()
    correction = Correction(f"the run {run}")
    if name == run.name:
        return correction
    if run.job and run.job.is_active:
        raise InputError(f"{run} is under way. Rename it when it has ended, or cancel it first.")
    check_system_name(name)
    if not name or access.benchmark.systems.filter(name=name).exists():
        raise InputError("Give the run a name that no system has.")

    def rename() -> None:
        Run.objects.filter(pk=run.pk).update(name=name)
        Job.objects.filter(run=run).update(title=f"Generating {name}"[:200])

    correction.effects.append(Effect(f"The run {run} becomes {name}, as will the system that it makes.", rename))
    return correction


def _delete(run: Run) -> None:
    # Without its row, a job stops at its next report.
    Job.objects.filter(run=run).delete()
    Run.objects.filter(pk=run.pk).delete()


def plan_run_deletion(access: Access, run: Run) -> Correction:
    if run.system:
        _check_owner(access)
        correction = plan_system_deletion(access, run.system)
        correction.effects.insert(0, Effect(f"The system {run.system}, which it made."))
        correction.subject = f"the run {run}"
        return correction
    # What a run under way has written changes by the second, and no confirmation would hold.
    active = run.job and run.job.is_active
    written = "whatever it has written. It stops" if active else counted(run.outputs.count(), "output")
    return Correction(f"the run {run}", [Effect(f"The run {run}, with {written}.", partial(_delete, run))])


def _find_run(benchmark: Benchmark, name: str) -> Run:
    """By its name; or, where runs share one, by its number."""
    runs = list(benchmark.runs.filter(trial__isnull=True).select_related("job", "system"))
    found = [run for run in runs if str(run) == name] or [run for run in runs if str(run.pk) == name]
    if len(found) > 1:
        choices = [f"{run.pk} ({'done' if run.system or not run.job else run.job.state})" for run in found]
        raise InputError(f"Several runs are named {name!r}. Give the number of one: {listed(choices)}.")
    if not found:
        raise InputError(f"There is no run {name!r}. The runs are: {listed(list(map(str, runs))) or 'none'}.")
    return found[0]


def effects_on_runs(access: Access, event: Event) -> Iterator[Effect]:
    runs = access.benchmark.runs
    match event:
        case BenchmarkDeleted() if count := runs.filter(trial__isnull=True).count():
            yield Effect(f"{counted(count, 'run')}.")
        case SystemDeleted(system):
            for run in system.runs.all():
                yield Effect("The record of the run that made it.", partial(_delete, run))
        case SystemsRelabelled(relabellings):
            for each in relabellings:
                yield Effect("", partial(each.system.runs.update, name=each.name))
        case ModelDeleted(name):
            for run in runs.all():
                if options_naming(run.settings, name) and run.system:
                    yield Effect(f"The system {run.system} stays, but cannot be generated again.")
                elif options_naming(run.settings, name):
                    what = "Its trials in the playground." if run.trial else f"The unfinished run {run}, which uses it."
                    yield Effect(what, partial(_delete, run))
        case ModelRenamed(old, new, folder):
            for run in runs.all():
                if options := options_naming(run.settings, old):
                    settings = run.settings | dict.fromkeys(options, folder)
                    pins = renamed_pins(run.pins, options, new)
                    rename = partial(runs.filter(pk=run.pk).update, settings=settings, pins=pins)
                    yield Effect("The runs that used it show the new name.", rename)
        case FieldsChanged(names):
            yield from _with_other_inputs(access.benchmark, names)
        case FieldRenamed(old, new):
            yield from _with_other_inputs(access.benchmark, [old, new])
        case FieldDeleted(name):
            yield from _with_other_inputs(access.benchmark, [name])


def _fields_read(run: Run) -> set[str]:
    """With those that its task would prefer if the items had them."""
    task = TASKS.get(run.settings.get("task"))
    choices = [choice for choices in task.inputs.values() for choice in choices] if task else []
    return {name for choice in choices for name in choice.split("+")}


def _with_other_inputs(benchmark: Benchmark, fields: Sequence[str]) -> Iterator[Effect]:
    for run in benchmark.runs.filter(trial__isnull=True).select_related("job", "system"):
        read = listed(sorted(_fields_read(run).intersection(fields)))
        if not read:
            continue
        if run.system:
            mark = partial(Run.objects.filter(pk=run.pk).update, pins=run.pins | _EARLIER_FIELDS)
            yield Effect(f"The system {run.system} stays, though it was written before {read} changed.", mark)
        elif run.job and run.job.is_active:
            raise InputError(f"The run {run} reads {read}, and is under way. Wait for it, or cancel it first.")
        elif count := run.outputs.count():
            sentence = f"The unfinished run {run} reads {read}, and loses its {counted(count, 'output')}."
            yield Effect(sentence, run.outputs.all().delete)


RUNS = Correctable(
    noun="run",
    rows=lambda benchmark: benchmark.runs.filter(trial__isnull=True),
    find=_find_run,
    list_page="runs",
    plan_deletion=plan_run_deletion,
    plan_edit=plan_run_rename,
    edit_form=lambda run, data: RenameForm(data, initial={"name": run.name}),
    deleted_by="member",
    benchmarks="any",
)
