"""A trained model's files are kept in the database, and each host copies them out when it first needs them."""

import shutil
from functools import partial
from pathlib import Path

from django.db import transaction
from filelock import FileLock

from evalhub.benchmarks.models import Benchmark
from evalhub.training.models import ModelPart, Training

_PART_BYTES = 8_000_000


def keep(training: Training) -> None:
    """In short transactions: the parts count only once the training has its report."""
    training.parts.all().delete()
    for path in sorted(training.folder.iterdir()):
        with path.open("rb") as file:
            for data in iter(partial(file.read, _PART_BYTES), b""):
                ModelPart.objects.create(training=training, file=path.name, data=data)


def fetched(training: Training) -> str:
    if not training.folder.exists():
        training.folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(training.folder.parent / ".lock"):
            if not training.folder.exists():
                _copy_out(training, training.folder.with_name(".arriving"))
    return str(training.folder)


def _copy_out(training: Training, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for path in folder.iterdir():
        path.unlink()
    for part in training.parts.order_by("pk").values_list("pk", flat=True):
        name, data = training.parts.values_list("file", "data").get(pk=part)
        with (folder / name).open("ab") as file:
            file.write(data)
    folder.rename(training.folder)


def forget(training: Training) -> None:
    """Other hosts keep their copies, which nothing can use any more."""
    transaction.on_commit(partial(shutil.rmtree, training.folder.parent, ignore_errors=True))


def finished_models(benchmark: Benchmark) -> dict[str, "partial[str]"]:
    return {each.name: partial(fetched, each) for each in benchmark.trainings.filter(report__isnull=False)}
