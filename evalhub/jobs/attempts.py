"""An attempt is one run of a job, from its claim until it ends or is queued again. A handler reports through it."""

import os
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from django.conf import settings
from django.db import Error, connection, transaction
from django.db.models import F, QuerySet, TextField, Value
from django.db.models.functions import Concat
from django.utils import timezone

from evalhub.jobs.models import Job, Piece, State

# Progress is written to the database at most so often.
_REPORT_SECONDS = 0.2
# Set when the worker is told to stop, so that its threads end what they are doing.
shutting_down = threading.Event()
# Is told the fraction done and the step in hand.
Watcher = Callable[[float, str], None]


class Stopped(BaseException):
    """The job was cancelled or must be given up. Not an Exception, so that no handler takes it for a failure."""


def worker_name() -> str:
    """Workers that have the same cores have the same name, since they gain nothing by sharing a job."""
    if name := os.environ.get("EVALHUB_WORKER_NAME"):
        return name
    cores = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else [0]
    return f"{socket.gethostname()}, {len(cores)} cores from {cores[0]}"


class Attempt:
    """A process's hold on a running job, or on one piece of it. Once the job has moved on, it can write nothing."""

    def __init__(self, job: Job, watcher: Watcher | None = None, piece: Piece | None = None) -> None:
        self.job = job
        self._watcher = watcher
        self._piece = piece
        self._reported_at = 0.0
        self._charged_until = time.monotonic()

    @property
    def row(self) -> QuerySet[Job]:
        """The job's row while this attempt lasts, and then no row."""
        return Job.objects.filter(pk=self.job.pk, state=State.RUNNING, attempt=self.job.attempt)

    def update(self, **fields: Any) -> bool:
        """Write to the job if it is still ours."""
        return bool(self.row.update(touched=timezone.now(), **fields))

    def update_or_stop(self, **fields: Any) -> None:
        """In a transaction, this also locks the row, so that the job stays ours until the commit."""
        if not self.update(**fields):
            raise Stopped

    def report(self, fraction: float, step: str) -> None:
        """Show progress. This is also where a cancelled job stops."""
        if self._watcher:
            self._watcher(fraction, step)
        if shutting_down.is_set():
            raise Stopped
        if time.monotonic() - self._reported_at >= _REPORT_SECONDS:
            self._reported_at = time.monotonic()
            self.update_or_stop(progress=fraction, step=step)

    def log(self, line: str) -> None:
        """Add a line to what the job's page shows."""
        self.update_or_stop(log=Concat("log", Value(line + "\n"), output_field=TextField()))

    def failures(self) -> dict[str, str]:
        """What `note_failure` has been told in this attempt, by any worker."""
        return self.row.values_list("failures", flat=True).first() or {}

    @transaction.atomic
    def note_failure(self, part: str, reason: str) -> None:
        """Record that a part of the job, such as one column, has failed, while the rest goes on."""
        self.update_or_stop()
        self.update(failures=self.failures() | {part: reason})

    @contextmanager
    def heartbeat(self) -> Iterator[None]:
        """Give signs of life from a thread, however long a batch takes, and charge the time to the job's quota."""
        ended = threading.Event()

        def keep_beating() -> None:
            while not ended.wait(settings.HEARTBEAT_SECONDS):
                # The database may be back in time for the next beat.
                with suppress(Error):
                    self._beat()
                connection.close()

        threading.Thread(target=keep_beating, daemon=True).start()
        try:
            yield
        finally:
            ended.set()
            # Most pieces end before their first beat.
            with suppress(Error):
                self._charge()

    def _beat(self) -> None:
        if self._piece:
            Piece.objects.filter(pk=self._piece.pk).update(touched=timezone.now())
        self.update()
        self._charge()

    def _charge(self) -> None:
        now = time.monotonic()
        seconds = now - self._charged_until
        self._charged_until = now
        Job.objects.filter(pk=self.job.pk).update(seconds=F("seconds") + seconds)
