"""What a worker's process keeps between the pieces of a job, so that it loads texts and models once."""

import threading
from contextlib import suppress
from typing import Any

from evalhub.jobs.attempts import Attempt, Stopped
from evalhub.jobs.pieces import SplitJob
from evalhub.jobs.queues import JOBS_AT_ONCE

# Those that no task is using, the least recently used first. A task takes its own out, so threads never share one.
_idle: list[SplitJob[Any]] = []
_lock = threading.Lock()


def take(job_class: type[SplitJob[Any]], attempt: Attempt) -> SplitJob[Any]:
    """The instance that last worked for this attempt, or else a new one."""
    with _lock:
        for work in _idle:
            earlier = work.attempt.job
            if (earlier.pk, earlier.attempt) == (attempt.job.pk, attempt.job.attempt):
                _idle.remove(work)
                work.attempt = attempt
                return work
    make_room(attempt.job.queue)
    return job_class(attempt)


def keep(work: SplitJob[Any]) -> None:
    """Put it aside for the job's next piece."""
    with _lock:
        _idle.append(work)


def make_room(queue: str) -> None:
    """Before another job is loaded: a process holds no more of them than it can run at once."""
    with _lock:
        excess = max(len(_idle) + 1 - JOBS_AT_ONCE[queue], 0)
        oldest = _idle[:excess]
    _release(oldest)


def release_unneeded() -> None:
    """Let go of the jobs from which no further piece can come."""
    with _lock:
        idle = list(_idle)
    _release([work for work in idle if not _has_pieces_to_come(work.attempt)])


def _has_pieces_to_come(attempt: Attempt) -> bool:
    return attempt.row.exists() and attempt.job.pieces.unfinished().filter(holder="").exists()


def _release(unneeded: list[SplitJob[Any]]) -> None:
    for work in unneeded:
        with _lock:
            if work not in _idle:
                # Another thread has taken it meanwhile.
                continue
            _idle.remove(work)
        # Its job may have ended, which is no reason to stop the one in hand.
        with suppress(Stopped):
            work.close()
