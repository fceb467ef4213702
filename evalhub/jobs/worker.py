import logging
import os
import threading
import warnings
from typing import Any

from celery import signals
from celery.exceptions import SecurityWarning
from django.db import DatabaseError, connection
from kombu.transport.sqlalchemy import Transport

from evalhub.celery import app
from evalhub.jobs.control import recover
from evalhub.jobs.queues import JOBS_AT_ONCE, MODEL_QUEUE
from evalhub.jobs.runner import HEARTBEAT_SECONDS, give_jobs_back, shutting_down
from metrics.warm_up import warm_up

logger = logging.getLogger(__name__)


def run_worker(queue: str) -> None:
    if queue == MODEL_QUEUE:
        # Pages and overlap scores come first when the cores are short.
        os.nice(10)
    else:
        warm_up()
    # The embedded broker is polled. This transport hands its options to SQLAlchemy, so the interval cannot be one.
    Transport.polling_interval = 0.1
    signals.worker_ready.connect(_start_recovering)
    signals.worker_shutting_down.connect(_stop)
    # Its advice for root, to pass --uid, names an option that this command does not have.
    warnings.simplefilter("ignore", SecurityWarning)
    options = (
        f"--pool threads --concurrency {JOBS_AT_ONCE[queue]} --without-gossip --without-mingle --without-heartbeat"
    )
    app.worker_main(["--quiet", "worker", "--queues", queue, *options.split()])


def _start_recovering(**_: Any) -> None:
    threading.Thread(target=_keep_recovering, daemon=True).start()


def _stop(**_: Any) -> None:
    give_jobs_back()


def _keep_recovering() -> None:
    first = True
    while first or not shutting_down.wait(HEARTBEAT_SECONDS):
        try:
            recover(every_queued=first)
        except DatabaseError as error:
            logger.warning("Could not look for lost jobs: %s", error)
            connection.close()
        first = False
