import logging
import os
import threading
import warnings
from collections.abc import Callable
from importlib.metadata import version
from typing import Any

from celery import signals
from celery.exceptions import SecurityWarning
from django.conf import settings
from django.db import connection
from django.utils import timezone
from kombu.transport.sqlalchemy import Transport

from evalhub.jobs.attempts import place, shutting_down
from evalhub.jobs.celery_app import app
from evalhub.jobs.control import recover, silence
from evalhub.jobs.failures import damaged
from evalhub.jobs.models import Job, Worker
from evalhub.jobs.queues import JOBS_AT_ONCE, MODEL_QUEUE
from evalhub.jobs.runner import announce, give_jobs_back
from evalhub.jobs.sharing import help_out
from evalhub.jobs.tasks import arrived, helping, start_afresh
from metrics.warm_up import warm_up

logger = logging.getLogger(__name__)


def run_worker(queue: str) -> None:
    if queue == MODEL_QUEUE:
        # Pages and overlap scores come first when the cores are short.
        os.nice(max(10 - os.nice(0), 0))
    else:
        warm_up()
    # The embedded broker is polled. This transport hands its options to SQLAlchemy, so the interval cannot be one.
    Transport.polling_interval = 0.1
    signals.worker_ready.connect(lambda **_: _start_watching(queue), weak=False)
    signals.worker_shutting_down.connect(_stop)
    # Its advice for root, to pass --uid, names an option that this command does not have.
    warnings.simplefilter("ignore", SecurityWarning)
    options = (
        f"--pool threads --concurrency {JOBS_AT_ONCE[queue]} --without-gossip --without-mingle --without-heartbeat"
    )
    app.worker_main(["--quiet", "worker", "--queues", queue, *options.split()])


def _stop(**_: Any) -> None:
    give_jobs_back()


def _repeat(action: Callable[[], None], seconds: float) -> None:
    def repeat() -> None:
        while True:
            try:
                action()
            except Exception as error:
                # Whatever it was, these threads must outlive it.
                logger.warning("A worker's %s failed, and will be tried again: %s", action.__name__, error)
                connection.close()
            if shutting_down.wait(seconds):
                return

    threading.Thread(target=repeat, daemon=True).start()


def _start_watching(queue: str) -> None:
    first, given_up = True, set[tuple[int, int]]()

    def recovery() -> None:
        nonlocal first
        about = {"touched": timezone.now(), "version": version("evalhub")}
        Worker.objects.update_or_create(about, place=place(), queue=queue, process=os.getpid())
        Worker.objects.filter(touched__lt=timezone.now() - silence()).delete()
        recover(every_queued=first)
        first = False

    def help_for_others() -> None:
        with helping:
            if not arrived:
                help_out(queue, lambda: not arrived, given_up)
                if queue == MODEL_QUEUE and damaged.is_set():
                    start_afresh()

    def follow_up_on_commands() -> None:
        announce(Job.objects.all())

    if queue != MODEL_QUEUE:
        _repeat(follow_up_on_commands, settings.HEARTBEAT_SECONDS)
    _repeat(recovery, settings.HEARTBEAT_SECONDS)
    _repeat(help_for_others, settings.HEARTBEAT_SECONDS / 10)
