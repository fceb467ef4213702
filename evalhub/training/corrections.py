"""Renaming and deleting trained models."""

from collections.abc import Iterator
from functools import partial

from evalhub.benchmarks.access import Access
from evalhub.benchmarks.corrections.correctable import Correctable
from evalhub.benchmarks.corrections.events import (
    BenchmarkDeleted,
    Effect,
    Event,
    ModelDeleted,
    ModelRenamed,
    consequences,
)
from evalhub.benchmarks.corrections.plans import Correction
from evalhub.benchmarks.forms import RenameForm
from evalhub.benchmarks.models import Benchmark
from evalhub.benchmarks.own_models import renamed_pins
from evalhub.common.wording import counted, listed
from evalhub.jobs.models import ACTIVE, Job
from evalhub.jobs.queues import MODEL_QUEUE
from evalhub.training.folders import remove_local_folder
from evalhub.training.models import Training
from evalhub.training.trainings import check_model_name, delete_training, job_title, name_taken
from metrics.errors import InputError


def _check_may_change(access: Access, training: Training) -> None:
    if training.report:
        access.require("owner", "Only this benchmark's owners may change a model whose training has finished.")


def _built_on(model: Training) -> list[Training]:
    """The trainings that name this model in their options."""
    return [other for other in model.benchmark.trainings.all() if other.options_naming(model)]


def _follow_rename(training: Training, model: Training, name: str) -> None:
    training.settings |= dict.fromkeys(training.options_naming(model), name)
    if training.report and training.report["base"].startswith(f"{model.name}@"):
        training.report = renamed_pins(training.report, ["base"], name)
    training.save(update_fields=["settings", "report"])


def plan_model_rename(access: Access, training: Training, *, name: str) -> Correction:
    """The columns, runs, trajectories and other models that use it follow."""
    _check_may_change(access, training)
    benchmark = access.benchmark
    correction = Correction(f"the model {training}")
    if name == training.name:
        return correction
    check_model_name(name)
    if benchmark.trainings.filter(name=name).exists():
        raise name_taken(name)
    if benchmark.jobs.filter(queue=MODEL_QUEUE, state__in=ACTIVE).exists():
        raise InputError("A model cannot be renamed while jobs may be using it. Let them end, or cancel them.")

    def rename() -> None:
        # Its folder has its name, and is copied out of the database anew.
        if training.report:
            remove_local_folder(training)
        for other in _built_on(training):
            _follow_rename(other, training, name)
        benchmark.trainings.filter(pk=training.pk).update(name=name)
        benchmark.trajectories.filter(model=training.name).update(model=name)
        Job.objects.filter(training=training).update(title=job_title(name))

    event = ModelRenamed(training.name, name, str(training.folder.with_name(name)))
    correction.effects = [Effect(f"The model {training} becomes {name}.", rename), *consequences(access, event)]
    return correction


def plan_model_deletion(access: Access, training: Training) -> Correction:
    """What cannot do without the model goes with it."""
    _check_may_change(access, training)
    examples = training.training_kind.examples_title.lower()
    effects = [Effect(f"The model {training}, with the {examples} that it was given.")]
    for other in _built_on(training):
        if other.report:
            effects.append(Effect(f"The model {other} stays, but can no longer be used together with it."))
        else:
            effects.append(
                Effect(f"The unfinished training of {other}, which needs it.", partial(delete_training, other))
            )
    trajectories = Job.objects.filter(benchmark=access.benchmark, trajectory__model=training.name)
    if trajectories.exists():
        effects.append(Effect("The trajectories that were drawn with it.", trajectories.delete))
    effects += consequences(access, ModelDeleted(training.name))
    return Correction(f"the model {training}", effects, partial(delete_training, training))


def _find_model(benchmark: Benchmark, name: str) -> Training:
    known = {training.name: training for training in benchmark.trainings.all()}
    if name not in known:
        raise InputError(f"There is no trained model {name!r}. The models are: {listed(list(known)) or 'none'}.")
    return known[name]


def effects_on_models(access: Access, event: Event) -> Iterator[Effect]:
    """A benchmark's models go with it."""
    if not isinstance(event, BenchmarkDeleted):
        return
    trainings = list(access.benchmark.trainings.all())
    if trainings:
        yield Effect(f"{counted(len(trainings), 'trained model')}.")
    for training in trainings:
        yield Effect("", partial(remove_local_folder, training))


MODELS = Correctable(
    noun="model",
    rows=lambda benchmark: benchmark.trainings.all(),
    find=_find_model,
    list_page="trainings",
    plan_deletion=plan_model_deletion,
    plan_edit=plan_model_rename,
    edit_form=lambda training, data: RenameForm(data, initial={"name": training.name}),
    deleted_by="member",
)
