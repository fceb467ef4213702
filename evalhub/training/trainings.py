"""Training as a job. Whatever can be refused is refused before there is one."""

import json
import re
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.db import transaction

from evalhub.benchmarks.models import Benchmark
from evalhub.jobs.attempts import Attempt, Stopped
from evalhub.jobs.control import retry
from evalhub.jobs.models import Job
from evalhub.jobs.queues import MODEL_QUEUE
from evalhub.training import base_models
from evalhub.training.folders import remove_local_folder, store_files
from evalhub.training.kinds import find_kind
from evalhub.training.kinds.base import Observer, Use
from evalhub.training.models import Training
from generators.time_control.collection import ItemTask
from metrics.errors import InputError
from metrics.extras import require_extra
from metrics.model_policy import load_policy
from metrics.neural.checkpoints import resolve


def name_taken(name: str) -> InputError:
    """The refusal of a second model of this name."""
    return InputError(f"There is already a model {name!r}. Give this one another name.")


def check_model_name(name: str) -> None:
    """It must be fit for a folder, and must not hide one of the operator's models."""
    if not re.fullmatch(r"[A-Za-z0-9][\w-]{0,59}", name, re.ASCII):
        raise InputError(
            "A model's name may have up to 60 letters, digits, - and _, and starts with a letter or digit."
        )
    policy = load_policy()
    if name in policy.allowed or name in policy.folders:
        raise name_taken(name)


def delete_training(training: Training) -> None:
    """With its job, which then stops, and its files."""
    remove_local_folder(training)
    Job.objects.filter(training=training).delete()
    Training.objects.filter(pk=training.pk).delete()


def start_training(
    benchmark: Benchmark,
    name: str,
    kind_name: str,
    file: Path,
    settings: Mapping[str, Any],
    *,
    by_operator: bool = False,
) -> Training:
    """Queue a training. It takes the place of a namesake that failed or was cancelled.

    The operator may start from any model. Where that namesake has the same examples and options, the operator's
    training resumes it, as Retry does on a page.
    """
    require_extra("models", "Training")
    check_model_name(name)
    kind = find_kind(kind_name)
    options = kind.parse(settings)
    if by_operator:
        options = base_models.with_absolute_paths(benchmark, kind, options)
    else:
        base_models.check_offered(benchmark, kind, options)
    examples = [asdict(example) for example in kind.read(file, options)]
    base_models.check_usable(benchmark, kind, options)
    training = Training(
        benchmark=benchmark, name=name, kind=kind.name, settings=options.model_dump(), documents=examples
    )

    with transaction.atomic():
        Benchmark.objects.select_for_update().get(pk=benchmark.pk)
        namesake = benchmark.trainings.filter(name=name).first()
        if by_operator and namesake and _can_resume(namesake, training):
            if namesake.job and namesake.job.can_retry:
                retry(namesake.job)
            return namesake
        if namesake and (namesake.report or (namesake.job and namesake.job.is_active)):
            raise name_taken(name)
        if namesake:
            delete_training(namesake)
        training.job = Job.objects.create(benchmark=benchmark, kind="train", queue=MODEL_QUEUE, title=job_title(name))
        training.save()
        return training


def _can_resume(stored: Training, wanted: Training) -> bool:
    if stored.report or not stored.job:
        return False
    if stored.kind != wanted.kind or stored.settings != wanted.settings:
        return False
    # As JSON, where a tuple equals a list.
    return json.dumps(stored.documents) == json.dumps(wanted.documents)


def job_title(name: str) -> str:
    """Of the job that trains this model."""
    return f"Training {name}"


def train(attempt: Attempt) -> None:
    """The job: train into this host's folder for the model, and then store that folder in the database."""
    training = Training.objects.get(job=attempt.job)
    if training.report:
        return
    kind = training.training_kind
    row = Training.objects.filter(pk=training.pk)

    # An earlier attempt may have ended between writing the folder and the report.
    if not training.folder.exists():
        attempt.report(0, "Loading the models")
        options = base_models.with_local_folders(training.benchmark, kind, kind.parse(training.settings))
        observer = Observer(attempt.report, on_curves=lambda curves: row.update(curves=curves))
        kind.train(training.examples(), training.folder, options, observer)

    report = kind.report_of(resolve(str(training.folder)))
    curves = report.pop("curves", {})
    store_files(training)
    with transaction.atomic():
        if not attempt.update(step="Storing the model"):
            raise Stopped
        row.update(curves=curves, report=report)


def uses_of(training: Training) -> list[Use]:
    """The metrics and generators that a finished training's model can serve."""
    kind = training.training_kind
    return kind.uses(training.finished_report, kind.parse(training.shown_settings))


def held_out_items(training: Training, task: ItemTask) -> bytes:
    """The documents that the model has not seen, as JSON Lines with a benchmark's items."""
    items = training.training_kind.held_out_items(training.examples(), training.settings["held_out"], task)
    return "".join(json.dumps(item) + "\n" for item in items).encode()
