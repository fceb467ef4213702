import logging
import threading
import warnings
from typing import Any

from celery import signals
from celery.exceptions import SecurityWarning
from django.db import DatabaseError, connection
from kombu.transport.sqlalchemy import Transport

from evalhub.celery import app
from evalhub.jobs.control import recover
from evalhub.jobs.runner import HEARTBEAT_SECONDS, shutting_down
from metrics.warm_up import warm_up

logger = logging.getLogger(__name__)

# The kernels run outside the GIL, so threads share one warm process, and a long job leaves room for short ones.
_JOBS_AT_ONCE = 4


def run_worker(queues: list[str]) -> None:
    warm_up()
    # The embedded broker is polled. This transport hands its options to SQLAlchemy, so the interval cannot be one.
    Transport.polling_interval = 0.1
    signals.worker_ready.connect(_start_recovering)
    signals.worker_shutting_down.connect(_give_jobs_back)
    # Its advice for root, to pass --uid, names an option that this command does not have.
    warnings.simplefilter("ignore", SecurityWarning)
    options = f"--pool threads --concurrency {_JOBS_AT_ONCE} --without-gossip --without-mingle --without-heartbeat"
    app.worker_main(["--quiet", "worker", "--queues", ",".join(queues), *options.split()])


def _start_recovering(**_: Any) -> None:
    threading.Thread(target=_keep_recovering, daemon=True).start()


def _give_jobs_back(**_: Any) -> None:
    shutting_down.set()


def _keep_recovering() -> None:
    first = True
    while first or not shutting_down.wait(HEARTBEAT_SECONDS):
        try:
            recover(every_queued=first)
        except DatabaseError as error:
            logger.warning("Could not look for lost jobs: %s", error)
            connection.close()
        first = False
