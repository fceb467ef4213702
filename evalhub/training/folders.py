"""A trained model's files are kept in the database, and each host copies them out when it first needs them."""

import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

from django.db import transaction
from filelock import FileLock

from evalhub.benchmarks.models import Benchmark
from evalhub.training.models import ModelPart, Training

_PART_BYTES = 8_000_000


def store_files(training: Training) -> None:
    """In short transactions: the parts count only once the training has its report."""
    training.parts.all().delete()
    for path in sorted(training.folder.rglob("*")):
        if path.is_file():
            _store_file(training, path)


def _store_file(training: Training, path: Path) -> None:
    name = path.relative_to(training.folder).as_posix()
    # An empty file needs a part too.
    size = max(path.stat().st_size, 1)
    with path.open("rb") as file:
        for _ in range(0, size, _PART_BYTES):
            ModelPart.objects.create(training=training, file=name, data=file.read(_PART_BYTES))


def local_folder(training: Training) -> str:
    """The model's folder on this host, which is copied out of the database if it is not here."""
    if not training.folder.exists():
        training.folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(training.folder.parent / ".lock"):
            # Another process may have done it while this one waited.
            if not training.folder.exists():
                _copy_out(training)
    return str(training.folder)


def _copy_out(training: Training) -> None:
    """Into another folder at first, so that nobody finds half a model."""
    arriving = training.folder.with_name(".arriving")
    if arriving.exists():
        shutil.rmtree(arriving)
    arriving.mkdir()
    # One part at a time, since a whole model may not fit in memory.
    for part in training.parts.order_by("pk").values_list("pk", flat=True):
        name, data = training.parts.values_list("file", "data").get(pk=part)
        path = arriving / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab") as file:
            file.write(data)
    arriving.rename(training.folder)


def remove_local_folder(training: Training) -> None:
    """Once the transaction is committed. Other hosts keep their copies, which nothing can use any more."""
    transaction.on_commit(partial(shutil.rmtree, training.folder.parent, ignore_errors=True))


def finished_models(benchmark: Benchmark) -> dict[str, Callable[[], str]]:
    """For each name, what gives the model's folder on this host."""
    finished = benchmark.trainings.filter(report__isnull=False)
    return {training.name: partial(local_folder, training) for training in finished}
