"""Starts the Celery worker of one queue."""

import logging
import os
import socket
import threading
import warnings
from collections.abc import Callable
from importlib.metadata import version
from typing import Any
from uuid import uuid4

from celery import signals
from celery.exceptions import SecurityWarning
from django.conf import settings
from django.db import connection
from django.utils import timezone

from evalhub.common.extensions import implementations
from evalhub.jobs.attempts import shutting_down, worker_name
from evalhub.jobs.celery_app import app
from evalhub.jobs.handlers import JobProvider
from evalhub.jobs.models import Job, Worker, silent_since
from evalhub.jobs.queues import JOBS_AT_ONCE, MODEL_QUEUE
from evalhub.jobs.recovery import give_jobs_back, recover
from evalhub.jobs.runner import announce
from metrics.warm_up import warm_up

logger = logging.getLogger(__name__)

# Pages and overlap scores come first when the cores are short.
_MODEL_NICENESS = 10


def run_worker(queue: str) -> None:
    """Run until told to stop."""
    if queue == MODEL_QUEUE:
        # Models run in a child process, which Celery replaces when it dies or is damaged.
        pool = "prefork"
        os.nice(max(_MODEL_NICENESS - os.nice(0), 0))
        # It keeps the current folder off the child's import path.
        os.environ["PYTHONSAFEPATH"] = "1"
    else:
        pool = "threads"
        # Load the handlers and the kernels now, instead of in the first job.
        implementations(JobProvider)
        warm_up()
    node_name = f"{queue}-{uuid4().hex}@{socket.gethostname()}"

    def on_ready(**_: Any) -> None:
        _start_housekeeping(queue)

    def on_shutdown(**_: Any) -> None:
        shutting_down.set()
        give_jobs_back(node_name)

    signals.worker_ready.connect(on_ready, weak=False)
    signals.worker_shutting_down.connect(on_shutdown, weak=False)
    # Its advice for root, to pass --uid, names an option that this command does not have.
    warnings.simplefilter("ignore", SecurityWarning)
    app.worker_main(
        [
            "--quiet",
            "worker",
            f"--queues={queue}",
            f"--hostname={node_name}",
            f"--pool={pool}",
            f"--concurrency={JOBS_AT_ONCE[queue]}",
            "--without-gossip",
            "--without-mingle",
            "--without-heartbeat",
        ]
    )


def _start_housekeeping(queue: str) -> None:
    """What must go on while every task is busy, or the broker is away."""
    has_recovered = False

    def recovery() -> None:
        nonlocal has_recovered
        _register(queue)
        # Messages may have been lost while no worker ran.
        recover(resend_all=not has_recovered)
        has_recovered = True

    def follow_up_on_commands() -> None:
        announce(Job.objects.all())

    _repeat_at_each_heartbeat(recovery)
    if queue != MODEL_QUEUE:
        _repeat_at_each_heartbeat(follow_up_on_commands)


def _register(queue: str) -> None:
    Worker.objects.update_or_create(
        place=worker_name(),
        queue=queue,
        process=os.getpid(),
        defaults={"touched": timezone.now(), "version": version("evalhub")},
    )
    Worker.objects.filter(touched__lt=silent_since()).delete()


def _repeat_at_each_heartbeat(action: Callable[[], None]) -> None:
    def repeat() -> None:
        while True:
            try:
                action()
            except Exception as error:
                # Whatever it was, these threads must outlive it.
                logger.warning("A worker's %s failed, and will be tried again: %s", action.__name__, error)
                connection.close()
            if shutting_down.wait(settings.HEARTBEAT_SECONDS):
                return

    threading.Thread(target=repeat, daemon=True).start()
