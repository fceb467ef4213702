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
from evalhub.generation.runs import LONGEST_JOB_TITLE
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
        Job.objects.filter(run=run).update(title=f"Generating {name}"[:LONGEST_JOB_TITLE])

    correction.effects.append(Effect(f"The run {run} becomes {name}, as will the system that it makes.", rename))
    return correction


def _delete(run: Run) -> None:
    # Without its row, a job stops at its next report.
    Job.objects.filter(run=run).delete()
    Run.objects.filter(pk=run.pk).delete()


def plan_run_deletion(access: Access, run: Run) -> Correction:
    """A finished run goes with its system. One that is under way stops."""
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
    found = [run for run in runs if str(run) == name]
    if not found:
        found = [run for run in runs if str(run.pk) == name]
    if len(found) > 1:
        choices = [f"{run.pk} ({_state_of(run)})" for run in found]
        raise InputError(f"Several runs are named {name!r}. Give the number of one: {listed(choices)}.")
    if not found:
        names = listed([str(run) for run in runs]) or "none"
        raise InputError(f"There is no run {name!r}. The runs are: {names}.")
    return found[0]


def _state_of(run: Run) -> str:
    return run.job.state if run.job and not run.system else "done"


def effects_on_runs(access: Access, event: Event) -> Iterator[Effect]:
    """What a correction of something else does to the benchmark's runs."""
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
            yield from _without_model(access.benchmark, name)
        case ModelRenamed():
            yield from _with_renamed_model(access.benchmark, event)
        case FieldsChanged(names):
            yield from _with_other_inputs(access.benchmark, names)
        case FieldRenamed(old, new):
            yield from _with_other_inputs(access.benchmark, [old, new])
        case FieldDeleted(name):
            yield from _with_other_inputs(access.benchmark, [name])


def _without_model(benchmark: Benchmark, model: str) -> Iterator[Effect]:
    for run in benchmark.runs.all():
        if not options_naming(run.settings, model):
            continue
        if run.system:
            yield Effect(f"The system {run.system} stays, but cannot be generated again.")
        elif run.trial:
            yield Effect("Its trials in the playground.", partial(_delete, run))
        else:
            yield Effect(f"The unfinished run {run}, which uses it.", partial(_delete, run))


def _with_renamed_model(benchmark: Benchmark, renamed: ModelRenamed) -> Iterator[Effect]:
    for run in benchmark.runs.all():
        if options := options_naming(run.settings, renamed.old):
            settings = run.settings | dict.fromkeys(options, renamed.folder)
            pins = renamed_pins(run.pins, options, renamed.new)
            rename = partial(Run.objects.filter(pk=run.pk).update, settings=settings, pins=pins)
            yield Effect("The runs that used it show the new name.", rename)


def _fields_read(run: Run) -> set[str]:
    """With those that its task would prefer if the items had them."""
    task = TASKS.get(run.settings.get("task"))
    if not task:
        return set()
    fields: set[str] = set()
    for choices in task.inputs.values():
        for choice in choices:
            # A choice such as "a+b" joins two fields.
            fields.update(choice.split("+"))
    return fields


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
