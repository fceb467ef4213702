"""Training on a user's documents, as a job. Whatever can be refused is refused before there is one."""

import json
import re
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.db import transaction

from evalhub.benchmarks.models import Benchmark
from evalhub.jobs.attempts import Attempt, Stopped
from evalhub.jobs.models import Job
from evalhub.jobs.queues import MODEL_QUEUE
from evalhub.readers.long_texts import read_long_texts
from evalhub.training.folders import forget, keep
from evalhub.training.models import Training
from generators.time_control.collection import Collection, ItemTask
from generators.time_control.options import KINDS, DecoderOptions, default_models
from metrics.base import parse_options
from metrics.documents import Document
from metrics.errors import InputError
from metrics.model_policy import check_allowed, load_policy
from metrics.neural.checkpoints import resolve
from metrics.neural.trained import training_of


def _options(kind: str, settings: Mapping[str, Any]) -> DecoderOptions:
    if kind not in KINDS:
        raise InputError(f"There is no kind of model {kind!r}. The kinds are {', '.join(KINDS)}.")
    return parse_options(KINDS[kind], settings, kind)


def check_model_name(name: str) -> None:
    if not re.fullmatch(r"[A-Za-z0-9][\w-]{0,59}", name, re.ASCII):
        raise InputError(
            "A model's name may have up to 60 letters, digits, - and _, and starts with a letter or digit."
        )
    policy = load_policy()
    if name in (*policy.allowed, *policy.folders):
        raise InputError(f"There is already a model {name!r}. Give this one another name.")


def delete_training(training: Training) -> None:
    forget(training)
    Job.objects.filter(training=training).delete()
    Training.objects.filter(pk=training.pk).delete()


def start_training(benchmark: Benchmark, name: str, kind: str, file: Path, settings: Mapping[str, Any]) -> Training:
    """It takes the place of a namesake that failed or was cancelled."""
    check_model_name(name)
    options = _options(kind, settings)
    check_allowed(set(options.models().values()) - default_models())
    documents = read_long_texts(file)
    Collection(documents, options.held_out)
    with transaction.atomic():
        Benchmark.objects.select_for_update().get(pk=benchmark.pk)
        old = benchmark.trainings.filter(name=name).first()
        if old and (old.report or (old.job and old.job.is_active)):
            raise InputError(f"There is already a model {name!r}. Give this one another name.")
        if old:
            delete_training(old)
        job = Job.objects.create(benchmark=benchmark, kind="train", queue=MODEL_QUEUE, title=f"Training {name}")
        stored = list(map(asdict, documents))
        return benchmark.trainings.create(
            name=name, kind=kind, settings=options.model_dump(), documents=stored, job=job
        )


def _documents(training: Training) -> list[Document]:
    return [Document(**fields) for fields in training.documents]


def train(attempt: Attempt) -> None:
    from generators.time_control.training import train as train_model

    training = Training.objects.get(job=attempt.job)
    row = Training.objects.filter(pk=training.pk)
    if training.report:
        return
    # An earlier attempt may have ended between writing the folder and the report.
    if not training.folder.exists():
        attempt.report(0, "Loading the models")
        options = _options(training.kind, training.settings)
        train_model(
            training.kind,
            _documents(training),
            training.folder,
            options,
            attempt.report,
            lambda c: row.update(curves=c),
        )
    report = dict(training_of(resolve(str(training.folder)))["report"])
    keep(training)
    with transaction.atomic():
        if not attempt.update(step="Storing the model"):
            raise Stopped
        row.update(curves=report.pop("curves"), report=report)


def held_out_items(training: Training, task: ItemTask) -> bytes:
    items = Collection(_documents(training), training.settings["held_out"]).items(task)
    return "".join(json.dumps(item) + "\n" for item in items).encode()
