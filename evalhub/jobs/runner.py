"""Claims a job and runs it, in a Celery worker or in a command."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from django.db import DatabaseError, connection
from django.db.models import F, TextField, Value
from django.db.models.functions import Concat
from django.dispatch import Signal
from django.utils import timezone

from evalhub.jobs.models import Job, State
from metrics.errors import InputError

logger = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 5
_REPORT_SECONDS = 0.2
# Handlers must be idempotent, and skip the work that an earlier attempt stored.
handlers: dict[str, Callable[["Attempt"], None]] = {}
# Set when the worker is told to stop, so that its jobs go back to the queue.
shutting_down = threading.Event()
_under_way: set["Attempt"] = set()
# Sent with `job` when a worker has ended one, for work that nobody waits for.
job_ended = Signal()


class Stopped(BaseException):
    """The job was cancelled or must be given up. Not an Exception, so that no handler takes it for a failure."""


class Attempt:
    """A handler's line to its job."""

    def __init__(self, job: Job, watcher: Callable[[float, str], None]) -> None:
        self.job = job
        self._watcher = watcher
        self._reported = 0.0

    def update(self, **fields: Any) -> bool:
        """Write to the job if it is still ours."""
        ours = Job.objects.filter(pk=self.job.pk, state=State.RUNNING, attempt=self.job.attempt)
        return bool(ours.update(touched=timezone.now(), **fields))

    def report(self, fraction: float, step: str) -> None:
        """Show progress. This is also where a cancelled job stops."""
        self._watcher(fraction, step)
        if shutting_down.is_set():
            raise Stopped
        if time.monotonic() - self._reported >= _REPORT_SECONDS:
            self._reported = time.monotonic()
            if not self.update(progress=fraction, step=step):
                raise Stopped

    def log(self, line: str) -> None:
        if not self.update(log=Concat("log", Value(line + "\n"), output_field=TextField())):
            raise Stopped


def give_jobs_back() -> None:
    """Requeue this process's jobs at once: it may be killed before a slow batch reaches its next report."""
    shutting_down.set()
    for attempt in list(_under_way):
        attempt.update(state=State.QUEUED)


def explain(error: Exception) -> str:
    """What to tell the user about a failure. An unexpected one's traceback goes to the server's log."""
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, MemoryError):
        return "The worker ran out of memory."
    logger.error("A job met an unexpected error", exc_info=error)
    return f"An unexpected {type(error).__name__}: {error}"


def run_job(job_id: int, watcher: Callable[[float, str], None] = lambda fraction, step: None) -> Job | None:
    """Run a queued job to its end. Returns None if it was not there to be claimed."""
    job = Job.objects.select_related("benchmark").filter(pk=job_id, state=State.QUEUED).first()
    # A message can arrive twice. Both workers then read the same row, and only one's conditional UPDATE matches it.
    if not job or not Job.objects.filter(pk=job_id, state=State.QUEUED, attempt=job.attempt).update(
        state=State.RUNNING, attempt=F("attempt") + 1, touched=timezone.now()
    ):
        return None
    job.attempt += 1
    attempt, ended = Attempt(job, watcher), threading.Event()
    threading.Thread(target=_beat, args=[attempt, ended], daemon=True).start()
    _under_way.add(attempt)
    try:
        handlers[job.kind](attempt)
        attempt.update(state=State.DONE, progress=1, step="", finished=timezone.now())
    except Stopped:
        attempt.update(state=State.QUEUED)
    except KeyboardInterrupt:
        attempt.update(state=State.CANCELLED, finished=timezone.now())
        raise
    except Exception as error:
        attempt.update(state=State.FAILED, step="", error=explain(error), finished=timezone.now())
    finally:
        ended.set()
        _under_way.discard(attempt)
    job.refresh_from_db()
    return job


def _beat(attempt: Attempt, ended: threading.Event) -> None:
    while not ended.wait(HEARTBEAT_SECONDS):
        # The database may be back in time for the next beat.
        with suppress(DatabaseError):
            attempt.update()
        connection.close()
