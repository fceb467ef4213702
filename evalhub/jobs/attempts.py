"""A handler's line to its job."""

import os
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from django.conf import settings
from django.db import Error, connection
from django.db.models import F, TextField, Value
from django.db.models.functions import Concat
from django.utils import timezone

from evalhub.jobs.models import Job, State

_REPORT_SECONDS = 0.2
# Set when the worker is told to stop, so that its jobs go back to the queue.
shutting_down = threading.Event()
Watcher = Callable[[float, str], None]


class Stopped(BaseException):
    """The job was cancelled or must be given up. Not an Exception, so that no handler takes it for a failure."""


def place() -> str:
    """Processes that have the same cores gain nothing by sharing a job."""
    cores = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else [0]
    return os.environ.get("EVALHUB_WORKER_NAME") or f"{socket.gethostname()}, {len(cores)} cores from {cores[0]}"


class Attempt:
    def __init__(self, job: Job, watcher: Watcher = lambda fraction, step: None) -> None:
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

    def beat(self) -> None:
        self.update(seconds=F("seconds") + settings.HEARTBEAT_SECONDS)

    @contextmanager
    def beating(self) -> Iterator[None]:
        def keep_beating() -> None:
            while not ended.wait(settings.HEARTBEAT_SECONDS):
                # The database may be back in time for the next beat.
                with suppress(Error):
                    self.beat()
                connection.close()

        ended = threading.Event()
        threading.Thread(target=keep_beating, daemon=True).start()
        try:
            yield
        finally:
            ended.set()
