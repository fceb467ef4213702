"""The Celery app, and how to send it a task."""

import gc
import logging
from importlib import import_module
from types import ModuleType

import django
from celery import Celery
from celery.loaders.app import AppLoader

logger = logging.getLogger(__name__)

# The names of the tasks in tasks.py. Messages in a broker outlive an upgrade, so these stay as they are.
JOB_TASK = "evalhub.work"
PIECE_TASK = "evalhub.piece"


class _Loader(AppLoader):
    """Starts Django in a worker, and in each new process of its pool.

    Celery's own Django fixup and loader put the current folder on the import path, where a researcher's metrics.py
    would hide ours.
    """

    def import_default_modules(self) -> list[ModuleType]:
        # As in the command: loading numba and torch creates many objects and little garbage.
        gc.set_threshold(100_000)
        django.setup()
        return [import_module("evalhub.jobs.tasks")]


app = Celery("evalhub", loader=_Loader, fixups=[])
app.config_from_object("django.conf:settings", namespace="CELERY")


def send(task: str, row_id: int, queue: str) -> None:
    """Ask a worker of that queue to do a job or a piece. `recovery` asks again if the message does not arrive."""
    try:
        app.send_task(task, [row_id], queue=queue, ignore_result=True)
    except Exception as error:
        logger.warning("%s(%s) waits until the broker can be reached: %s", task, row_id, error)
